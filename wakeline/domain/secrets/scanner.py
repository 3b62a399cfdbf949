"""The scanner: the known forms, random tokens and the config's patterns, over text, nested values and documents."""

import re
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from wakeline.domain.names import short_hash
from wakeline.domain.secrets.kinds import known_secrets
from wakeline.domain.secrets.patterns import Pattern
from wakeline.domain.secrets.randomness import SHORTEST, random_tokens
from wakeline.domain.values import Values, to_json

VERSION = 1
"""Raise it when the built-in rules change, so that sources which redact are gone through again."""
AN_ID = "id"
"""The label of text in which randomness alone is no sign of a secret."""
KIND = r"[\w -]{1,60}"
_MARK = re.compile(rf"\[redacted: {KIND}\]")
_WORTH_A_LOOK = Pattern(f"[A-Za-z0-9+/_~.-]{{{SHORTEST}}}|://[^/ ]*@")

Place = tuple[str | int, ...]


class Span(NamedTuple):
    start: int
    end: int
    kind: str


class Finding(NamedTuple):
    kind: str
    secret: str
    place: Place
    """The names and indexes that lead to its text."""
    line: int
    """In that text, or 0 if it has only one."""
    is_name: bool = False
    """It is in the name of one of the members there."""


Report = Callable[[Finding], None]


def mark(kind: str) -> str:
    return f"[redacted: {kind}]"


def _unheard(_: Finding) -> None:
    """For a caller who only wants the result."""


class Scanner:
    """What it has redacted, it leaves alone."""

    def __init__(self, patterns: Mapping[str, str], allow: Sequence[str]) -> None:
        self._patterns = {kind: Pattern(source) for kind, source in patterns.items()}
        self._allowed = [Pattern(source) for source in allow]
        self._is_plain_name = lru_cache(4096)(lambda name: not self.spans(name, AN_ID))
        self.fingerprint = f"{short_hash(to_json([VERSION, sorted(patterns.items()), sorted(allow)])):x}"

    def spans(self, text: str, label: str = "") -> list[Span]:
        """In order, and apart. Those that overlap become one, of the kind that says most."""
        found = [(*span, kind) for kind, pattern in self._patterns.items() for span in pattern.spans(text)]
        if len(text) >= SHORTEST and _WORTH_A_LOOK.is_in(text):
            found += [*known_secrets(text), *random_tokens(text, label)]
        if not found:
            return []
        marks = [each.span() for each in _MARK.finditer(text)]
        groups: list[tuple[int, int, tuple[int, str]]] = []
        for rank, (start, end, kind) in sorted(enumerate(found), key=lambda each: each[1]):
            if (at := bisect_right(marks, (start, len(text)))) and end <= marks[at - 1][1]:
                continue
            if groups and start < groups[-1][1]:
                groups[-1] = groups[-1][0], max(end, groups[-1][1]), min((rank, kind), groups[-1][2])
            else:
                groups.append((start, end, (rank, kind)))
        return [
            Span(start, end, kind)
            for start, end, (_, kind) in groups
            if not any(allowed.is_in(text[start:end]) for allowed in self._allowed)
        ]

    def redacted(self, value: Any, label: str = "", report: Report = _unheard, place: Place = ()) -> Any:
        """Of any JSON value. A name is reported before anything that it leads to."""
        if isinstance(value, str):
            return _replaced(value, spans, report, place) if (spans := self.spans(value, label)) else value
        if isinstance(value, list | tuple):
            return type(value)(self.redacted(item, label, report, (*place, at)) for at, item in enumerate(value))
        if not isinstance(value, dict):
            return value
        members: Values = {}
        for given, item in value.items():
            name = given
            if not self._is_plain_name(given):
                name = self.redacted(given, AN_ID, lambda found: report(found._replace(is_name=True)), place)
                name += f" {len(members) + 1}" if name in members or name in value else ""
            members[name] = self.redacted(item, given, report, (*place, name))
        return members

    def redacted_document(self, values: Values, report: Report = _unheard) -> Values:
        """Its outline follows its text. Its path is left as it is, also where it serves as its title."""
        named = [name for name in ("title", "category") if (values.get(name) or "") not in values["path"]]
        rest = {name: values[name] for name in (*named, "outline", "notes", "outdated") if name in values}
        spans = self.spans(values.get("text") or "")
        text = {"text": _replaced(values["text"], spans, report, ("text",))} if spans else {}
        values = {**values, **text, **self.redacted(rest, "", report)}
        return values | {"outline": _moved(values["outline"], spans)} if spans and values.get("outline") else values


def _replaced(text: str, spans: list[Span], report: Report, place: Place) -> str:
    pieces, at, line = [], 0, int("\n" in text)
    for start, end, kind in spans:
        line += text.count("\n", at, start)
        report(Finding(kind, text[start:end], place, line))
        line += text.count("\n", start, end)
        pieces += [text[at:start], mark(kind)]
        at = end
    return "".join([*pieces, text[at:]])


def _moved(outline: list[Values], spans: list[Span]) -> list[Values]:
    """A chunk that began within a secret joins the one before it."""
    starts = [span.start for span in spans]
    shifts = [0, *accumulate(len(mark(kind)) - (end - start) for start, end, kind in spans)]
    moved = []
    for landmark in outline:
        passed = bisect_right(starts, landmark["at"] - 1)
        at = max(landmark["at"], spans[passed - 1].end if passed else 0)
        if at == landmark["at"] or not landmark.get("chunk"):
            moved.append(landmark | {"at": at + shifts[passed]})
    return moved

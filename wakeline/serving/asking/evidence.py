"""The records that the tools have returned, and an answer's citations held against them."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import unquote

from wakeline.domain.names import is_named, split_id
from wakeline.shapes.assisted import Citation
from wakeline.shapes.common import Reply

# One level of brackets may be inside, as in a file's name.
_BRACKETED = re.compile(r"\[((?:[^\[\]\n]|\[[^\[\]\n]*\])+)\](\()?")
_BETWEEN_IDS = re.compile(r"[,;]\s*(?=[^\s,;/]+/)")
_DOTTED = re.compile(r"[^\W\d][^\s.]*(?:\.[^\s.]+)+")


class Checked(NamedTuple):
    answer: str
    citations: list[Citation]
    unverified: list[str]


class Evidence:
    def __init__(self, collections: Iterable[str]) -> None:
        self._collections = list(collections)
        self._titles: dict[str, str | None] = {}

    def note(self, reply: Reply[Any]) -> None:
        """Only a reply's own ids count. One in a record's text or values does not."""
        for result in (*reply.results, *getattr(reply, "candidates", ())):
            for record in (result, *(getattr(result, "linked", None) or ())):
                if found := getattr(record, "id", None):
                    self._titles[found] = getattr(record, "title", None) or self._titles.get(found)

    def checked(self, answer: str) -> Checked:
        """In its text, a citation has the whole id, or is marked as unverified."""
        cited: dict[str, Citation] = {}
        unverified: dict[str, None] = {}

        def spelled(given: str) -> str:
            if found := self._returned(given):
                cited[found] = Citation(id=found, title=self._titles[found])
                return f"[{found}]"
            if not self._is_an_id(given):
                return f"[{given}]"
            unverified[given] = None
            return f"[unverified: {given}]"

        def rewritten(brackets: re.Match[str]) -> str:
            inside = _bare(brackets[1])
            parts = [inside] if self._returned(inside) else list(map(_bare, _BETWEEN_IDS.split(inside)))
            is_link = brackets[2] and answer.startswith("http", brackets.end())
            if not any(self._returned(part) or (self._is_an_id(part) and not is_link) for part in parts):
                return brackets[0]
            return "".join(map(spelled, parts)) + (brackets[2] or "")

        return Checked(_BRACKETED.sub(rewritten, answer), list(cited.values()), list(unverified))

    def _returned(self, given: str) -> str | None:
        """Models shorten an id as the tools allow: `products/7`."""
        if given in self._titles:
            return given
        name, key = split_id(given)
        alike = [
            found
            for found in (self._titles if key else ())
            if unquote(split_id(found)[1]) == unquote(key) and is_named(split_id(found)[0], name)
        ]
        return alike[0] if len(alike) == 1 else None

    def _is_an_id(self, given: str) -> bool:
        """Not `[and/or]` or `[1/2]`."""
        name, key = split_id(given)
        return bool(key and (_DOTTED.fullmatch(name) or any(is_named(known, name) for known in self._collections)))


def _bare(text: str) -> str:
    text = text.strip(" `")
    return (text[1:-1] if text.startswith("[") and text.endswith("]") else text).removeprefix("id:").strip(" `")

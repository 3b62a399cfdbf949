"""Whether two statements say the same, or say otherwise about one thing. In doubt they are just two statements."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

from wakeline.ranking import stop_words
from wakeline.text.terms import folded, plain

Likeness = Literal["same", "conflict"] | None

_TOKEN = re.compile(r"[^\W_]+|[-+<>=#%$€₩]")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|without|avoid)\b|n't|(?<!\w)[안못] |않|없|아니|말 것|[지] 마|금지")
_NAME = re.compile(r"(?<=[\w,] )[A-Z][\w.+#-]*")
_NEAR = 0.9
_MOST_OF_IT, _HALF = 0.8, 0.5


@dataclass(frozen=True)
class Statement:
    tokens: tuple[str, ...]
    words: tuple[str, ...]
    """Stems and morphemes that say something, in order."""
    values: frozenset[str]
    """Numbers and names, which a paraphrase keeps."""
    is_negative: bool


def wording(text: str) -> tuple[str, ...]:
    """Without case, spacing and punctuation."""
    return tuple(_TOKEN.findall(folded(text))) or (text,)


def statement(text: str, terms: str) -> Statement:
    words = [t for t in plain(terms.split()) if t not in stop_words.ENGLISH and t not in stop_words.KOREAN]
    values = {*_NUMBER.findall(text), *(name.rstrip(".").lower() for name in _NAME.findall(text) if name != "I")}
    return Statement(wording(text), tuple(words), frozenset(values), len(_NEGATION.findall(folded(text))) % 2 == 1)


def likeness(old: Statement, new: Statement, cosine: float | None = None) -> Likeness:
    if old.tokens == new.tokens:
        return "same"
    before, now = set(old.words), set(new.words)
    if not (before and now):
        return None
    shared = len(before & now) / max(len(before), len(now))
    differs = old.is_negative != new.is_negative or _lacks(old, new) or _lacks(new, old)
    if differs or _is_exchange(old.words, new.words):
        return "conflict" if shared >= _HALF and old.words[0] == new.words[0] else None
    if (now <= before and shared >= _MOST_OF_IT) or (cosine is not None and cosine >= _NEAR):
        return "same"
    return "conflict" if shared >= _HALF and old.words[0] == new.words[0] and before - now and now - before else None


def _lacks(one: Statement, other: Statement) -> bool:
    return any(not set(_TOKEN.findall(value)) <= {*one.tokens, *one.values} for value in other.values - one.values)


def _is_exchange(old: Sequence[str], new: Sequence[str]) -> bool:
    """One frame with another word in it, or with two of its words changing places: "tabs over spaces"."""
    if len(old) == len(new) and sorted(old) == sorted(new):
        return sum(a != b for a, b in zip(old, new, strict=True)) == 2
    edits = [tag for tag, *_ in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if tag != "equal"]
    return edits == ["replace"]

"""Long text cut into pieces that fit an embedding model's window, at the strongest boundaries that will do.

Filling each piece in turn would let one edit move every cut after it. Instead sentences are joined across their
weakest boundaries first, and equal ones in an order that their own words give, so an edit moves only nearby cuts.
"""

import re
import string
from collections.abc import Iterator
from itertools import accumulate, pairwise
from zlib import crc32

_LETTER, _WORD, _CLAUSE, _LINE, _SENTENCE, _SENTENCE_AND_LINE, _PARAGRAPH = range(7)
_CLOSERS = "\"'\u2019\u201d)\\]\u300d\u300f"
_ENDS = re.compile(
    rf"(?P<stop>[.!?\u2026][{_CLOSERS}]*\s+|[\u3002\uff01\uff1f][{_CLOSERS}]*\s*|(?<=[다요까죠])[.!?](?=[가-힣]))|\n\s*"
)
# An initial, a usual abbreviation, or a number that opens an item or is part of a date such as 2024. 3. 1.
_NO_END = re.compile(
    r"(?:(?:^|[\s(.])(?:[A-Za-z]|Mrs?|Ms|Dr|Prof|St|No|Nos|Fig|Sec|Art|Vol|vs|cf|pp|al|approx|Inc|Ltd|Co)"
    r"|(?:^|\n|\.\s|\s\s)\s*(?:\d{1,3}|[가나다라마바사아자차카타파하]))\Z"
)
_GAPS = re.compile(r"(?P<clause>[,;:\u3001\uff0c]\s+|[\u3001\uff0c])|\s+")
_SIXTEENTHS = {string.ascii_lowercase + string.whitespace: 4, string.ascii_uppercase: 10, string.punctuation: 16}
_WEIGHTS = bytes(
    next((n for kind, n in _SIXTEENTHS.items() if chr(code) in kind and chr(code) != "?"), 12) for code in range(256)
)
"""Of a token, for each byte. Hangul and all else beyond ASCII count as "?", and like digits are nearly a token each."""


def estimate_tokens(text: str) -> float:
    """A cautious count that needs no tokenizer, so that text is searchable even when the model will not load."""
    return sum(text.encode("ascii", "replace").translate(_WEIGHTS)) / 16


def chunk(text: str, budget: float) -> list[str]:
    """Pieces of at most `budget` tokens that together hold all of the text, in order."""
    if len(text) <= budget or estimate_tokens(text) <= budget:
        return [text] if text else []
    return [piece for start, end in spans(text, budget) if (piece := text[start:end].strip())]


def spans(text: str, budget: float, *, lead: int = 0) -> list[tuple[int, int]]:
    """As `chunk`, by offsets. The first `lead` characters are a heading, which keeps to what follows it."""
    starts, strengths = map(list, zip(*_boundaries(text, budget), strict=True))
    bounds = [*starts, len(text)]
    before = list(accumulate((estimate_tokens(text[a:b]) for a, b in pairwise(bounds)), initial=0.0))

    def weakness(at: int) -> tuple[float, int]:
        strength = _LINE + 0.5 if starts[at - 1] < lead else strengths[at]
        return strength, crc32(text[starts[at] : bounds[at + 1]].encode(errors="replace"))

    # Of each run of parts that are joined, its first part knows its end, and its end knows its first part.
    end_of, first_of = list(range(1, len(bounds))), list(range(-1, len(starts)))
    for at in sorted(range(1, len(starts)), key=weakness):
        first, end = first_of[at], end_of[at]
        if before[end] - before[first] <= budget:
            end_of[first], first_of[end] = end, first
    found, at = [], 0
    while at < len(starts):
        found.append((bounds[at], bounds[end_of[at]]))
        at = end_of[at]
    return found


def sentences(text: str) -> list[str]:
    """A line break ends one too."""
    bounds = [0, *(start for start, _ in _sentences(text, 0, len(text))), len(text)]
    return [sentence for start, end in pairwise(bounds) if (sentence := text[start:end].strip())]


def sentence_start(text: str, at: int, limit: int) -> int:
    """The first one from `at` on, or `at` itself if there is none before `limit`."""
    ends = (start for start, strength in _sentences(text, max(0, at - 8), limit) if strength >= _SENTENCE)
    return next((start for start in ends if start >= at), at)


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for found in _ENDS.finditer(text, start, end):
        at, lines = found.end(), found[0].count("\n")
        stops = bool(found["stop"]) and not (
            text[at : at + 1].islower()
            or (found[0][0] == "." and _NO_END.search(text[max(0, found.start() - 9) : found.start()]))
        )
        if at < end and (stops or lines):
            yield at, _PARAGRAPH if lines > 1 else (_SENTENCE + lines) if stops else _LINE


def _boundaries(text: str, budget: float) -> Iterator[tuple[int, int]]:
    """Where each part starts, and how strong a boundary that is. Only a sentence that is too long is taken apart."""
    for (start, strength), (end, _) in pairwise([(0, _PARAGRAPH), *_sentences(text, 0, len(text)), (len(text), 0)]):
        if estimate_tokens(text[start:end]) <= budget:
            yield start, strength
            continue
        gaps = [(gap.end(), _CLAUSE if gap["clause"] else _WORD) for gap in _GAPS.finditer(text, start, end)]
        for (word, kind), (following, _) in pairwise([(start, strength), *(g for g in gaps if g[0] < end), (end, 0)]):
            yield word, kind
            if estimate_tokens(text[word:following]) > budget:
                yield from ((at, _LETTER) for at in range(word + int(budget), following, int(budget)))

"""The known word that an unknown one is a slip for."""

import re
import string
import unicodedata
from collections.abc import Iterator, Sequence

from wakeline.index.text.view import TextSnapshot
from wakeline.ranking.query import Word
from wakeline.text.terms import SPELLING, folded, unaccented

_JAMO = "".join(map(chr, [*range(0x1100, 0x1113), *range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]))
_SHORTEST, _LONGEST, _MOST_WORDS = 4, 24, 4


def respelled(text: str, unknown: Sequence[Word], view: TextSnapshot) -> str:
    for word in unknown[:_MOST_WORDS]:
        if nearest := _nearest(word.text, view):
            text = re.sub(rf"(?<!\w){re.escape(word.text)}(?!\w)", nearest, text)
    return text


def _nearest(word: str, view: TextSnapshot) -> str | None:
    """The commonest of those that are one letter away. Korean is compared by its letters, not its syllables."""
    letters = unaccented(folded(word))
    alphabet = next((each for each in (string.ascii_lowercase, _JAMO) if set(letters) <= set(each)), None)
    if alphabet is None or not _SHORTEST <= len(letters) <= _LONGEST:
        return None
    if not view.has_near([mark + unicodedata.normalize("NFC", letters) for mark in (SPELLING, "")]):
        return None  # One lookup spares a thousand.
    near = sorted({unicodedata.normalize("NFC", edit) for edit in _edits(letters, alphabet)})
    for mark in (SPELLING, ""):  # A plain term may be only a stem.
        if known := [each for each in near if view.frequency(mark + each)]:
            return max(known, key=lambda each: view.frequency(mark + each))
    return None


def _edits(letters: str, alphabet: str) -> Iterator[str]:
    for at in range(len(letters) + 1):
        before, after = letters[:at], letters[at:]
        yield from (before + after[1:], before + after[1:2] + after[:1] + after[2:])
        yield from (before + letter + rest for letter in alphabet for rest in (after, after[1:]))

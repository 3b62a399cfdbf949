"""Text that must occur as it is written, whatever its case, width and spacing."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from wakeline.text.terms import FRAGMENT, LONGEST_TERM, RUN, SPELLING, bigrams, folded, unaccented

_MOST_CLUES = 12
_LONGEST_PART = 40
_LETTER = "[0-9a-z\u00c0-\u024f\u0370-\u052f]"
"""Of the scripts that put spaces between words. A Korean word goes on into its particle."""
_UNSPACED_CUT = re.compile("(?<=[\u3001-\u30ff\u3400-\u9fff\uff01\uff0c\uff1f])\1")


class Clue(NamedTuple):
    """Whatever holds a literal has one of these terms, or a term of which this is a part."""

    terms: tuple[str, ...]
    is_part: bool = False


@dataclass(frozen=True)
class Literal:
    text: str
    whole_words: bool
    is_identifier: bool = False

    def is_in(self, text: str) -> bool:
        wanted, text = _spaced(self.text), _spaced(text)
        if wanted not in text or not self.whole_words:
            return wanted in text
        return re.search(self._pattern(wanted), text) is not None

    def places(self, folded_text: str) -> list[tuple[int, int]]:
        found = re.finditer(self._pattern(_spaced(self.text)), folded_text)
        return [place.span() for place in found if place[0]]

    def _pattern(self, wanted: str) -> str:
        before = f"(?<!{_LETTER})" if self.whole_words and re.match(_LETTER, wanted) else ""
        after = f"(?!{_LETTER})" if self.whole_words and re.match(_LETTER, wanted[-1:]) else ""
        return before + r"\s+".join(map(re.escape, wanted.split())) + after

    def clues(self) -> list[Clue]:
        wanted = _spaced(self.text)
        clues = []
        for run in RUN.finditer(wanted):
            is_cut = not self.whole_words and (run.start() == 0 or run.end() == len(wanted))
            if run.lastgroup == "ideographic":
                clues += [Clue((FRAGMENT + letter,)) for letter in run[0]]
            elif run.lastgroup == "korean":
                clues += [Clue((FRAGMENT + pair,)) for pair in bigrams(run[0])] or [Clue((run[0],), True)]
            elif len(word := unaccented(run[0])) > 1 and len(word) <= LONGEST_TERM:  # The s of a possessive is no term.
                clues.append(Clue((word[:_LONGEST_PART],), True) if is_cut else Clue((word, SPELLING + word)))
        exact = [clue for clue in clues if not clue.is_part]
        # Finding a part reads the whole dictionary, which a few exact terms make needless.
        return list(dict.fromkeys(exact if len(exact) > 2 else clues))[:_MOST_CLUES]


def rejoined(passages: list[str]) -> str:
    """As before the text was cut. Chinese and Japanese put no space between sentences."""
    return _UNSPACED_CUT.sub("", "\1".join(passages)).replace("\1", " ")


def _spaced(text: str) -> str:
    return " ".join(folded(text).split())

"""The phrases that many passages share, spelled as they are written."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from wakeline.index.text.sections import Passage, Section
from wakeline.ranking import stop_words
from wakeline.text.terms import HANGUL

_TOKEN = re.compile(r"\w+(?:[-'\u2019./@:]+\w+)*|[^\w ]|  +")
_KOREAN = re.compile(f"[{HANGUL}]+")
_WORD = re.compile(r"[^\W\d_]{2,30}(?:-[^\W\d_]{1,30})?")
_AFTER_A_NOUN = re.compile(
    r"(?P<suffix>[자적성화서일비권율부처청장원법값]?)"
    r"(?P<particle>(?:[이가을를의와과]|에서?|에게|으?로(?:서|써|부터)?|부터|까지|보다|처럼|이나|이며|이다|입니다)?[은는도만의]?)"
)
_FILLERS = frozenset(
    """all may more most many much only very just out up down off one two own same per via upon within without after
    before because until unless whether its every another however
    경우 다음 해당 대한 관련 통해 위해 대해 따라 가장 모든 매우
    있음 없음 여부 기타 이상 이하 이내 때문 정도 함께 다시 바로 다만 너무 정말""".split()  # noqa: SIM905
)
_LONGEST_PHRASE = 3
_LEAST_COMPOUND = 4
"""A Korean word of this many letters is a phrase by itself."""


def frequent_phrases(sections: Iterable[Section], most: int) -> list[str]:
    holders: dict[str, Counter[str]] = defaultdict(Counter)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for record, passage in ((section.id, passage) for section in sections for passage in section.passages):
        for phrase in dict.fromkeys(phrase for run in _runs(passage) for phrase in _phrases(run)):
            holders[phrase.casefold()][record] += 1
            spellings[phrase.casefold()][phrase] += 1

    def weight(phrase: str) -> float:
        """Many records count for more than many passages of one, and a longer phrase for more than its parts."""
        return math.fsum(map(math.log1p, holders[phrase].values())) * (4 + phrase.count(" "))

    ranked = sorted((phrase for phrase, own in holders.items() if own.total() > 1), key=lambda p: (-weight(p), p))
    kept: list[str] = []
    for phrase in ranked:
        if len(kept) < most and not any(_overlap(phrase, other) for other in kept):
            kept.append(phrase)
    return [spellings[phrase].most_common(1)[0][0] for phrase in kept]


def _runs(passage: Passage) -> Iterator[list[str]]:
    """Neighbouring words that tell something. A stop word, a particle or any mark ends a run."""
    terms, run = set(passage.terms.split()), list[str]()
    for token in [*_TOKEN.findall(passage.words), "."]:
        word, goes_on = _noun(token, terms) if _KOREAN.fullmatch(token) else (token, True)
        folded = word.casefold()
        is_stop = folded in stop_words.ENGLISH or folded in stop_words.KOREAN or folded in _FILLERS
        if tells := _WORD.fullmatch(word) is not None and not is_stop:
            run.append(word)
        if run and not (tells and goes_on):
            yield run
            run = []


def _noun(word: str, terms: set[str]) -> tuple[str, bool]:
    """A Korean word without its particle, going by the passage's morphemes, and whether it had none."""
    ends = {0}
    for start in range(len(word := word[:30])):
        ends |= {end for end in range(start + 2, len(word) + 1) if start in ends and word[start:end] in terms}
    if (stem := max(ends)) and (rest := _AFTER_A_NOUN.fullmatch(word, stem)) and word[stem - 1] not in "하되":
        return word[:stem] + rest["suffix"], not rest["particle"]
    return "", False


def _phrases(run: list[str]) -> Iterator[str]:
    yield from (word for word in run if len(word) >= _LEAST_COMPOUND and _KOREAN.fullmatch(word))
    for length in range(2, _LONGEST_PHRASE + 1):
        groups = (run[start : start + length] for start in range(len(run) - length + 1))
        yield from (" ".join(words) for words in groups if len(set(words)) == length)


def _overlap(one: str, other: str) -> bool:
    words = [set(phrase.split()) for phrase in (one, other)]
    return len(words[0] & words[1]) >= min(2, *map(len, words))

"""What a question is about, apart from the words that only frame it, and how much of that a statement holds."""

import re
from dataclasses import dataclass
from itertools import pairwise

from wakeline.ranking import stop_words
from wakeline.ranking.query import PUNCTUATION, Query, Word
from wakeline.ranking.vector_chance import script_of
from wakeline.serving.memory.meaning.statements import Statement, telling
from wakeline.text.terms import folded

_FRAMING = frozenset(
    telling(
        """use go put need make made take give keep store run work happen look like see know think say said mean find
        add set pick choos decid consid handl manag live follow want let allow support suppos mani much long often
        big larg far ever still current now today usual realli actual just again alreadi anyth someth someon
        sometim thing way kind sort type reason rule convent polici procedur process step format style standard
        approach tool librari framework version name day time number size amount valu info inform detail ok okay
        safe fine right wrong good bad best new old out up off didn wasn won shouldn can s ve re ll watch awar
        care remind instead rather befor after ask talk check help tri seem came come goe went gone settl agre
        deal treat done appli contact expect idea problem issu troubl gotcha pitfal caveat catch tip advic known
        stanc plan practic guidelin option choic system flow logic code stuff setup part piec area side place
        provid vendor platform languag technolog proper correct normal general typic exact anymor everyth special
        specif main recommend possibl necessari
        식 점 곳 편 건 뭘 어때 어떡 돌아가 찾 확인 잡 남 생기 따르 삼 해주 정도 자주 보통 원래 대체
        도대체 그럼 아직 계속 바로 관련 대하 위하 경우 상황 부분 내용 정보 사항 팁 주의점 원칙 지침 가이드
        방침 시스템 로직 코드 구조 업체 언어 기술 쓰 있 없 않 안 수 때 쪽 걸 거 게 데 중 더 또 잘
        다시 따로 오늘 내일 올해 내년 지금 현재 요즘 이제 혹시 그냥 우리 저희 이번 새 새로 알 묻 보 나
        나오 가 오 주 두 넣 들 돌 돌리 만들 지키 정하 결정 필요 가능 괜찮 맞 좋 같 이렇 그렇 이상 문제
        주의 조심 이유 원인 방법 방식 절차 규칙 규약 컨벤션 기준 정책 형식 포맷 종류 도구 툴 라이브러리
        프레임워크 버전 이름 명 개 번 시 시간 요일 며칠 크기""".split()  # noqa: SIM905
    )
)
"""Light verbs, and nouns for the kind of answer that is wanted. An answer seldom repeats them."""
_MOST_WORDS = 8
_MISSING_PART, _VERB = 1.5, 0.5
_PARTICLE = re.compile(r"(?:[은는이가을를에로와과도만]|에서|부터|까지|마다|한테)$")
_PREDICATE = re.compile(r"(?:[a-z]{2}ed|^(?:written|built|sent|held|shown|taken)|[해돼나지까어아내려겨줘]요?|니)$")
_CLAUSE_BREAK = re.compile(r"[,.;:] \w|[는은인]데 ")
_DOER = frozenset(["who", "we", "i", "you"])
_BEFORE_GERUND = frozenset(["when", "while", "before", "after"])
_ARTICLES = frozenset(["the", "a", "an", "our", "each", "every"])
_INSIDE = 5
"""Letters from which a word is looked for across spaces and inside others: rollback, "roll back"."""


@dataclass(frozen=True)
class Sought:
    text: str
    stems: tuple[str, ...]
    is_framing: bool
    is_name: bool
    is_predicate: bool
    qualifies_next: bool
    """As "billing" in "the billing module"."""

    def is_in(self, said: Statement) -> bool:
        return all(_has(said, stem) for stem in self.stems)


class Question:
    def __init__(self, query: Query) -> None:
        self.text = folded(query.text)
        self._stems = set(telling(query.terms.split()))
        self.every = _read(query)
        self.sought = [word for word in self.every if not word.is_framing] or self.every
        self.is_pointed = 0 < len(self.sought) <= _MOST_WORDS
        """A longer one is a whole message, of which no memory holds much."""

    def share_in(self, said: Statement) -> float:
        return sum(word.is_in(said) for word in self.sought) / max(1, len(self.sought))

    def support_in(self, said: Statement) -> float:
        """The share, weighted. A verb tells little, while half of a compound is usually another thing."""
        held = missing = 0.0
        for phrase in self.phrases():
            count = sum(word.is_in(said) for word in phrase)
            held += count * (_VERB if phrase[0].is_predicate else 1)
            missing += (len(phrase) - count) * (_MISSING_PART if count else _VERB if phrase[0].is_predicate else 1)
        return held and held / (held + missing)

    def can_be_compared(self, said: Statement) -> bool:
        """Word for word, which takes a short question in the statement's script."""
        return self.is_pointed and script_of(self.text) == script_of(said.text)

    def is_about_another(self, said: Statement) -> bool:
        """It lacks a name that is asked about, or speaks of the billing module where the search module is meant."""
        if any(word.is_name and not word.is_in(said) for word in self.sought):
            return True
        return any(
            first.qualifies_next and not (first.is_framing or first.is_in(said)) and self._has_other_kind(said, head)
            for first, head in pairwise(self.every)
        )

    def shares_its_subject(self, said: Statement) -> bool:
        """A question that comes with its circumstances has words to spare. One whole compound of it is enough."""
        compounds = (phrase for phrase in self.phrases() if len(phrase) > 1)
        has_circumstances = _CLAUSE_BREAK.search(self.text) is not None
        return has_circumstances and any(all(word.is_in(said) for word in phrase) for phrase in compounds)

    def phrases(self) -> list[list[Sought]]:
        """The things that it names, each in one word or several, and its verbs."""
        phrases: list[list[Sought]] = [[]]
        for word in self.every:
            phrases[-1] += [word] if word in self.sought else []
            phrases += [] if word.qualifies_next else [[]]
        return [phrase for phrase in phrases if phrase]

    def mentions(self, word: str) -> bool:
        return (
            word in self._stems
            or word in self.text
            or any(word.startswith(stem) for each in self.every for stem in each.stems)
        )

    def _has_other_kind(self, said: Statement, head: Sought) -> bool:
        tokens, kinds = ("", *said.tokens), []
        for at in range(1, len(tokens)):
            if tokens[at].startswith(head.stems[0]):
                before = tokens[at - 1]
                is_noun = tokens[max(0, at - 2)] in {*_ARTICLES, ""} if before.isascii() else not _ends_phrase(before)
                is_kind = is_noun and bool(before) and bool(telling([before])) and before not in _FRAMING
                kinds.append(is_kind and not self.mentions(before))
        return bool(kinds) and all(kinds)


def _ends_phrase(korean: str) -> bool:
    return bool(
        _PARTICLE.search(korean) or _PREDICATE.search(korean) or korean.endswith(("고", "면", "서", "한", "된"))
    )


def _has(said: Statement, stem: str) -> bool:
    if stem in said.words or stem in said.numbers:
        return True
    if stem.isascii():
        return len(stem) >= _INSIDE and stem in "".join(said.tokens)
    return len(stem) > 1 and (stem in said.text or any(len(word) > 1 and stem.startswith(word) for word in said.words))


def _read(query: Query) -> list[Sought]:
    spellings = query.text.split()
    words = {word.text: word for word in query.words}
    is_titled = all(spelling[0].isupper() for spelling in spellings)
    found = [words.get(spelling.strip(PUNCTUATION)) for spelling in spellings]
    stems = [_stems(word) if word else () for word in found]
    verbs = [_is_predicate(spellings, at) for at in range(len(spellings))]
    return [
        Sought(
            word.text,
            stems[at],
            is_framing=all(stem in _FRAMING for stem in stems[at]),
            is_name=_is_name(word.text, spellings[at - 1] if at and not is_titled else "."),
            is_predicate=verbs[at],
            qualifies_next=any(stems[at + 1 : at + 2])
            and not (any(verbs[at : at + 2]) or _is_closed(spellings[at], word)),
        )
        for at, word in enumerate(found)
        if word and stems[at]
    ]


def _stems(word: Word) -> tuple[str, ...]:
    stems = telling(word.morphemes)
    if "'" in folded(word.text) and stems and stems[0] in stop_words.ENGLISH | _FRAMING:
        return ()
    return tuple([stem for stem in stems if len(stem) > 1 or stem.isdigit()] or stems)[:2]


def _is_name(spelling: str, before: str) -> bool:
    """An acronym is as often a common noun: PR, API."""
    return (
        spelling[0].isupper()
        and not spelling.rstrip("s").isupper()
        and spelling[:2] != "I'"
        and before[-1] not in ".?!:"
    )


def _is_predicate(spellings: list[str], at: int) -> bool:
    bare = folded(spellings[at]).strip(PUNCTUATION)
    if not bare.isascii():
        is_last = at == len(spellings) - 1 > 0
        return (is_last and _PREDICATE.search(bare) is not None) or spellings[at + 1 : at + 2] in (["때"], ["수"])
    before = folded(spellings[at - 1]) if at else ""
    return _PREDICATE.search(bare) is not None or before in _DOER or (before in _BEFORE_GERUND and bare.endswith("ing"))


def _is_closed(spelling: str, word: Word) -> bool:
    """By punctuation, a particle or an ending. Or it is an identifier, which is whole in itself."""
    if spelling.isascii():
        return spelling[-1] in PUNCTUATION or "_" in spelling
    return not spelling.endswith(("의", *word.morphemes[-1:]))

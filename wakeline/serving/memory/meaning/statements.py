"""A text in English or Korean, read for all that a paraphrase of it must keep."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from unicodedata import normalize

from wakeline.ranking import stop_words
from wakeline.text.terms import folded, plain

_SIGN = r"[-+<>=#%$€₩£¥&|^~@/\\\[\]{}]|!(?=[=\w])|(?<!\*)\*(?!\*)|\.\.(?=/)|\(\)|::|\?[?.](?=[ \w])|\b_+|_+\b"
_FLAG = re.compile(r"(?<![\w-])-[a-z]*[A-Z][A-Za-z]*")
_TOKEN = re.compile(rf"\d+(?:\.\d+)+|[^\W_]+|{_SIGN}")
_MARK = re.compile(rf"(?!(?<=[a-z])-[a-z])(?:{_SIGN})+[a-z\d]?")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NEGATION = re.compile(
    r"\b(?:not|no|never|cannot|without|avoid|(?<!-)off)\b|n't"
    r"|(?<!\w)[안못](?: |(?=[된돼되한함해]))|않|없|아니|말 것|지 ?[마말]|금지"
)
_NAME = re.compile(r"(?<=[\w,] )[A-Z][\w.+#-]*")
_PASSIVE = re.compile(r"\b(?:is|are|was|were|be|been|gets?) \w+ by\b")
_ENGLISH_WORD = re.compile(r"[a-z\d]+(?:'s)?")


def _by_first(groups: str) -> dict[str, str]:
    return {word: group.split()[0] for group in groups.split(",") for word in group.split()}


_SAME_AS = _by_first(
    """store keep kept, need requir, like prefer, write written wrote, run ran, build built, send sent, make made,
    choos chose chosen, delet remov, start begin, repo repositori, config configur, databas db, doc document,
    1 one, 2 two, 3 three, 4 four, 5 five, 6 six, 7 seven, 8 eight, 9 nine, 10 ten,
    쓰 사용 이용 작성, 좋아하 선호, 후 뒤 이후, 전 이전, 저장 보관, 담당 맡, 보내 전송, 삭제 지우, 만들 생성"""
)
"""As stems and morphemes."""
_IDLE = (
    stop_words.ENGLISH
    | frozenset("doe ani dure pleas whi don doesn isn aren t never cannot all everi alway rememb".split())  # noqa: SIM905
    | frozenset("하 되 것 거 그리고 및 모두 항상 늘 반드시 꼭 님".split())  # noqa: SIM905
)
_QUALIFIERS = {
    name: re.compile(pattern)
    for name, pattern in {
        "allowed": r"\b(?:can|may|might|could)\b|[어아여해써도]도 [된돼되됩좋괜]|[려내]도 [된돼되됩]|수 있",
        "some": r"\b(?:some|either|other)\b",
        "past": r"\b(?:was|were|had|did)\b|[었았였했됐]",
        "future": r"\b(?:will|would)\b|겠",
        "or": r"\bor\b|또는|거나|이나 ",
        "if": r"\b(?:if|when|while)\b",
        "about": r"\b(?:about|every|each) \d",
        "between": r"\bbetween\b",
        "on": r"\b(?:on|in)\W*$",
        "also": r"\balso\b|\w(?<![어아여해써려내온속용])도 ",
        "over": r"\bover\b",
        "under": r"\bunder\b",
        "from": r"\bfrom\b|부터",
        "until": r"까지",
        "only": r"(?<!지)만(?!\w)",
        "question": r"\?\s*$",
    }.items()
}
_PREPOSITIONS = _by_first(
    "to into, in on at, from, over, under, with, for, during, through, before, after, than, of, by, then"
)
_PARTICLES = re.compile(
    r"(\w+?)(?:(?P<subject>[이가])|(?P<object>[을를])|(?P<from>에서|부터)|(?P<to>으로|로|에게)|(?P<than>보다)"
    r"|(?P<in>에)|(?P<then>하?고)|(?P<if>하?면))\b"
)
_CHOICES = {"duty": re.compile(r"\b(?:must|should)\b"), "who": re.compile(r"\b(?:i|my|you|your|he|his|she|her|they)\b")}
_STEM_CHARS = 4
_NUMERALS = "한 두 세 네 다섯 여섯 일곱 여덟 아홉 열".split()  # noqa: SIM905
_NUMERAL = re.compile(rf"(?<!\w)({'|'.join(_NUMERALS)}) ?(?=명|개|번|칸|대|시|달|주|장|줄|건|배|가지|자리)")
_KOREAN_WORD = re.compile(r"(?<!\w)(?![하해한합했함되돼된됩않마있입]|모든)[가-힣]+")


@dataclass(frozen=True)
class Statement:
    text: str
    tokens: tuple[str, ...]
    words: tuple[str, ...]
    """Stems and morphemes that say something, in the order of the active voice. Korean numbers are left out."""
    numbers: tuple[str, ...]
    names: frozenset[str]
    negations: int
    qualifiers: frozenset[str]
    """Small words and signs that change what is claimed: may, some, was, 부터, `++`."""
    roles: dict[str, set[str]]
    """What follows each preposition or negation, or bears each particle."""


def wording(text: str) -> tuple[str, ...]:
    """Without case, spacing and punctuation, though `-v` is not `-V`."""
    return (*_TOKEN.findall(folded(text)), *_FLAG.findall(text)) or (text,)


def telling(terms: Iterable[str]) -> list[str]:
    return [_SAME_AS.get(term, term) for term in plain(terms) if term not in _IDLE]


def statement(text: str, terms: str) -> Statement:
    lower, stems = in_digits(folded(text)), plain(terms.split())
    if _PASSIVE.search(lower) and "by" in stems[1:]:
        at = stems.index("by", 1)
        stems = [*stems[at + 1 :], stems[at - 1], *stems[: at - 1]]
    roles = defaultdict(set)
    for role, filler in _roles(lower):
        roles[role].add(filler)
    qualifiers = [name for name, pattern in _QUALIFIERS.items() if pattern.search(lower)]
    qualifiers += _unread(lower, stems)
    words = telling(stems)
    numbers = _NUMBER.findall(lower) or [word for word in words if word.isdigit()]
    return Statement(
        text,
        wording(text),
        tuple(word for word in words if not word.isdigit() or lower.isascii()),
        tuple(numbers),
        frozenset(name.rstrip(".").lower() for name in _NAME.findall(text) if name != "I"),
        len(_NEGATION.findall(lower)),
        frozenset([*qualifiers, _signs(lower), *_FLAG.findall(text)]),
        dict(roles),
    )


def in_digits(lower: str) -> str:
    return _NUMERAL.sub(lambda match: str(_NUMERALS.index(match[1]) + 1), lower)


def _signs(lower: str) -> str:
    """Whole and in order, each with the letter that it touches: `==` is not `===`, nor `i++` `++i`."""
    return " ".join(match[0] for match in _MARK.finditer(lower))


def _unread(lower: str, stems: list[str]) -> list[str]:
    """Korean words that left no morpheme, as 새 and 다른 do. A stem's first consonant and vowel outlast its endings."""
    sounds = {normalize("NFD", stem[0])[:2] for stem in stems}
    return [word for word in _KOREAN_WORD.findall(lower) if normalize("NFD", word[0])[:2] not in sounds]


def _roles(lower: str) -> Iterator[tuple[str, str]]:
    words = _ENGLISH_WORD.findall(lower)
    for at, word in enumerate(words):
        if word.endswith("'s"):
            yield "of", word[:-2][:_STEM_CHARS]
        elif word in _PREPOSITIONS and not (word == "by" and _PASSIVE.search(lower)):
            yield _PREPOSITIONS[word], _opening(words[at + 1 : at + 6], 1)
    for match in _PARTICLES.finditer(lower):
        yield str(match.lastgroup), match[1][:_STEM_CHARS] + "'" * lower.count(match[1], 0, match.start())
    for match in _NEGATION.finditer(lower):
        if match[0].isascii():
            yield "not", _opening(_ENGLISH_WORD.findall(lower, match.end(), match.end() + 80), 2)
        else:
            yield "not", "".join(word[0] for word in lower[max(0, match.start() - 40) : match.start()].split()[-2:])
    for role, pattern in _CHOICES.items():
        yield from ((role, word) for word in pattern.findall(lower))


def _opening(words: list[str], most: int) -> str:
    return " ".join([word[:_STEM_CHARS] for word in words if word not in _IDLE and word != "every"][:most])

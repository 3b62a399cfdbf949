"""The kinds of search term, and the terms that a word has by its spelling alone.

A plain term is a stem or a morpheme. The other kinds start with a mark, so that they never meet a plain one.
"""

import re
import unicodedata
from collections.abc import Iterable

FRAGMENT = "~"
"""A piece of a Korean, Chinese or Japanese word. It finds the parts of compounds and names."""
IDENTIFIER = "#"
SPELLING = "="
"""A word as it is written, where that is not its stem."""
MARKS = FRAGMENT + IDENTIFIER + SPELLING
LONGEST_TERM = 200

HANGUL = "가-힣"
_HAN_AND_KANA = "\u3040-\u30ff\u3400-\u9fff"
RUN = re.compile(
    f"(?P<korean>[{HANGUL}]+)|(?P<ideographic>[{_HAN_AND_KANA}]+)"
    # Indic and Thai vowel signs are marks, which \w leaves out.
    f"|(?:[^\\W_{HANGUL}{_HAN_AND_KANA}]|[\u0900-\u0963\u0966-\u0eff])+"
)
_JOINED = re.compile(
    r"제\d+조(?:의\d+)?"
    # Only from the start of a run, or a long one would be read again from each letter.
    r"|(?<![a-z0-9])(?:[a-z](?:\+\+|#)(?![a-z0-9])|[a-z0-9]++(?:(?:[-_./@]|::?)[a-z0-9]++)+)"
)
_WORDS_OR_AMOUNT = re.compile(r"[a-z]+(?:[-/][a-z]+)+|[a-z](?:\.[a-z])+|\d+\.\d+")
_RUN_TOGETHER = re.compile(r"(?<![A-Za-z0-9])(?:[A-Za-z][a-z]+(?:[A-Z][a-z]+)+|[A-Za-z]{2,}\d{3,})(?![A-Za-z0-9])")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-") | {"\u2019": "'", "\u00ad": ""})


def folded(text: str) -> str:
    """Without differences of case, width or composition."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold().translate(_DASHES)


def unaccented(run: str) -> str:
    return run if run.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", run))


def identifiers(word: str) -> list[str]:
    """Of a folded word: `sku-1042`, `com.example.order`, `제3조`; not `high-speed`, `e.g` or `3.5`."""
    found = _JOINED.findall(word)
    return [IDENTIFIER + code[:LONGEST_TERM] for code in found if not _WORDS_OR_AMOUNT.fullmatch(code)]


def parts(word: str) -> list[str]:
    """Of words that are run together: `NullPointerException`, `sku1042`."""
    return [part.lower() for joined in _RUN_TOGETHER.findall(word) for part in _PART.findall(joined)]


def placed_parts(text: str) -> list[tuple[str, tuple[int, int]]]:
    """As `parts`, each with where it is."""
    found = (part for joined in _RUN_TOGETHER.finditer(text) for part in _PART.finditer(text, *joined.span()))
    return [(part[0].lower(), part.span()) for part in found]


def bigrams(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(len(run) - 1)]


def plain(terms: Iterable[str]) -> list[str]:
    return [term for term in terms if term[0] not in MARKS]


def holds(terms: Iterable[str], phrase: Iterable[str]) -> bool:
    return f" {' '.join(phrase)} " in f" {' '.join(terms)} "

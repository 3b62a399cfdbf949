"""The names by which records find each other.

A record is indexed under its own names and under the keys that it refers to, and a link is a match between the two
at query time. So no link is ever written, and the order in which records arrive is nothing to it.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence

from wakeline.domain.links import ForeignKey, is_plumbing, point
from wakeline.domain.memory import HAPPENINGS, is_bank
from wakeline.domain.names import short_hash
from wakeline.domain.schema import Schema
from wakeline.domain.values import Values
from wakeline.text.terms import IDENTIFIER, holds, plain

LONGEST_NAME = 8
_QUALIFIER = re.compile(r"(?<!\s)\s+\([^()]*\)$")
_ARTICLE = re.compile(
    r"^\W{0,3}(제\d+조(?:의\d+)?(?=[\s(\[]|$)(?!\s*제\d)"
    r"|(?:Article|Section|Clause) \d+(?:\.\d+)*(?=[.:]?(?:$| [A-Z(\-])))",
    re.MULTILINE,
)
_CODE = re.compile(rf"(?<!\S)(?:{IDENTIFIER}\S+|(?=[a-z]+\d)[a-z0-9]{{4,}}|\d{{6,}})(?!\S)")
_OPENING = re.compile(rf"^[^{IDENTIFIER}_\n]+_[^_\n]+_", re.MULTILINE)


def without_qualifier(title: str) -> str:
    """Text calls "Black Book (film)" just "Black Book"."""
    return _QUALIFIER.sub("", title) if title.endswith(")") else title


def articles(passage: str) -> list[str]:
    """The numbers of the articles that begin in it."""
    return _ARTICLE.findall(passage)


def name_of(terms: str) -> list[str]:
    """The name that a title with these terms gives, if it is not too long to be quoted."""
    words = plain(terms.split())
    return ["_".join(words)] if 0 < len(words) <= LONGEST_NAME else []


def terms_of(name: str) -> list[str]:
    return [name] if name[0] == IDENTIFIER else name.split("_")


def is_mentioned(name: str, terms: str) -> bool:
    sought = terms_of(name)
    return holds([terms], sought[:1]) and (len(sought) == 1 or holds(plain(terms.split()), sought))


def codes_in(terms: str) -> list[str]:
    return _CODE.findall(terms)


def is_code(term: str) -> bool:
    """Besides identifiers: `ab1042`, and numbers too long to be meant as amounts."""
    return _CODE.fullmatch(term) is not None


def openings(names: list[str]) -> list[str]:
    """Indexed beside names of three words or more, so that a search for mentions need not try every run of words."""
    return _OPENING.findall(joined) if "_" in (joined := "\n".join(names)) else []


def within(record_id: str, name: str) -> str:
    """Every regulation has an article 3, and means its own."""
    return f"{IDENTIFIER}{short_hash(record_id):x}{name}"


def mentions(terms: Sequence[str], is_known: Callable[[str], object]) -> Iterator[str]:
    """The known names that occur in these terms. One that only occurs inside a longer one is not meant."""
    words, reached = plain(terms), 0
    for start in range(len(words)):
        longest = LONGEST_NAME if is_known("_".join([*words[start : start + 2], ""])) else 2
        for end in range(min(start + longest, len(words)), max(start, reached), -1):
            if is_known(name := "_".join(words[start:end])):
                yield name
                reached = end
                break
    yield from (term for term in terms if term[0] == IDENTIFIER and is_known(term))


class Keying:
    """How the rows of one collection refer, and are referred to."""

    def __init__(self, collection: str, schema: Schema, foreign_keys: Collection[ForeignKey]) -> None:
        references = {_reference(each) for each in foreign_keys if each.child == collection}
        referred = {tuple(sorted(each.parent_columns)) for each in foreign_keys if each.parent == collection}
        own = {tuple(sorted(schema.key))} if schema.key else set()
        self._references, self._is_bank = sorted(references), is_bank(collection)
        self._referred = [(_target(collection, columns), columns) for columns in sorted(own | referred)]
        self.only_joins = len(references) == 2 and is_plumbing(schema, (c for *_, own in references for c in own))
        self.recipe = [self._references, sorted(referred - own)] if references or referred - own else []
        """Empty unless the rows have more than their own key, so that most parents are never indexed anew."""

    def keys(self, values: Values) -> list[str]:
        if self._is_bank and _is_withdrawn(values):
            return []
        return [key for target, columns in self._referred if (key := _key(target, values, columns))]

    def references(self, values: Values) -> list[tuple[str, str]]:
        """A reply or an outcome is understood by what came before it, while a fact stands by itself."""
        if self._is_bank and (_is_withdrawn(values) or values.get("kind") not in HAPPENINGS):
            return []
        return [(via, key) for via, target, columns in self._references if (key := _key(target, values, columns))]


def _is_withdrawn(memory: Values) -> bool:
    """No link may bring it into a ranking."""
    return memory.get("status") not in (None, "active")


def _reference(key: ForeignKey) -> tuple[str, int, tuple[str, ...]]:
    parent_columns, columns = zip(*sorted(zip(key.parent_columns, key.columns, strict=True)), strict=True)
    return key.label, _target(key.parent, parent_columns), columns


def _target(parent: str, columns: tuple[str, ...]) -> int:
    return short_hash("\0".join([parent, *columns]))


def _key(target: int, values: Values, columns: tuple[str, ...]) -> str | None:
    """Always folded, as a parent cannot know the collation of children that have yet to arrive."""
    at = point(values, columns, folded=True)
    return None if at is None else f"@{at ^ target:x}"

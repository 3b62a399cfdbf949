"""The links that lead out of one section. However many there are, they cost a bounded number of bounded lookups."""

import re
from collections.abc import Collection, Iterator
from itertools import islice, pairwise

from msgspec import Struct
from msgspec.structs import replace

from wakeline.index.text import naming
from wakeline.index.text.finder import Finder
from wakeline.index.text.sections import Section
from wakeline.ranking import stop_words
from wakeline.ranking.candidates import Candidate, Link
from wakeline.ranking.query import Query
from wakeline.text.terms import IDENTIFIER, SPELLING, plain

_FAN_OUT = 8
_MOST_NAMES = 12
_PASSAGES_READ = 4
_LEAST_RARITY = 0.1
_KEY_WEIGHT = 0.5
_HINT_BOOST = 2.0
_INCOMING_WEIGHT = 0.7
_PHRASE_SHARE = 0.02
_MOST_PHRASES, _RAREST_TERMS, _PHRASE_WEIGHT = 4, 16, 0.3


class Edge(Struct, frozen=True, gc=False):
    target: Section
    weight: float
    """At most 1. A link that many records share is worth little to each."""
    link: Link
    is_wanted: bool = False
    """It leads to a table that the query names."""


class Edges:
    def __init__(self, finder: Finder, query: Query, kinds: Collection[str], best: Section) -> None:
        self._wanted = query.hinted - {best.collection}
        self._finder, self._view, self._query, self._kinds = finder, finder.view, query, kinds

    def of(self, candidate: Candidate) -> list[Edge]:
        section = candidate.section
        head = self._finder.head(section)
        read = [section.passages[at].terms.split() for at in candidate.best_passages()[:_PASSAGES_READ]]
        edges: list[Edge] = []
        if "keys" in self._kinds:
            edges += [*self._parents(head), *self._children(head)]
        if "mentions" in self._kinds:
            edges += [*self._mentioned(head, section, read), *self._mentioning(head)]
        if "phrases" in self._kinds and section.is_prose:
            edges += self._sharing_phrases(section, plain(read[0]))
        return [self._steered(edge) for edge in edges if edge.target.address != section.address]

    def _steered(self, edge: Edge) -> Edge:
        """A query that asks "which customer" wants the links that lead to customers."""
        is_wanted = edge.target.collection in self._wanted
        return replace(edge, weight=min(1.0, _HINT_BOOST * edge.weight), is_wanted=True) if is_wanted else edge

    def _parents(self, child: Section) -> Iterator[Edge]:
        for via, key in child.references[:_MOST_NAMES]:
            yield from self._to_parent(key, _KEY_WEIGHT, Link("foreign_key", child.id, via))

    def _to_parent(self, key: str, weight: float, link: Link) -> Iterator[Edge]:
        """A parent of thousands says little about one of them, unless the query asks for it."""
        parents = self._finder.named(key, 2)
        if not any(parent.collection in self._wanted for parent in parents):
            weight *= min(1.0, 2 * _FAN_OUT / max(1, self._view.frequency(key, "references"))) ** 0.5
        return _spread(parents, weight, link)

    def _children(self, parent: Section) -> Iterator[Edge]:
        """A row with no words of its own also leads on to its other parents. A link table's does nothing else."""
        for children, count in self._finder.referring(parent.keys, self._query.weights, _FAN_OUT):
            for child in children:
                weight = _KEY_WEIGHT * (len(children) / count) ** 0.5
                if not child.only_joins and self._finder.scope.holds(child):
                    via = next(via for via, key in child.references if key in parent.keys)
                    yield Edge(child, weight, Link("foreign_key", parent.id, via))
                    weight /= 2
                onward = [key for _, key in child.references if key not in parent.keys and not child.passages[0].words]
                link = Link("foreign_key", parent.id, child.collection)
                yield from (edge for key in onward[:2] for edge in self._to_parent(key, weight, link))

    def _mentioned(self, section: Section, citing: Section, passages: list[list[str]]) -> Iterator[Edge]:
        """An article is one of a document that the passage names, else the document's own, else anyone's."""
        names = dict.fromkeys(name for terms in passages for name in naming.mentions(terms, self._view.bearers))
        telling = (name for name in names if name not in section.names and self._rarity(name) > _LEAST_RARITY)
        owners = [section.id]
        for name in islice(telling, _MOST_NAMES):
            scoped = (naming.within(owner, name) for owner in reversed(owners))
            bearers = self._finder.named(next(filter(self._view.bearers, scoped), name), _FAN_OUT)
            bearers = [bearer for bearer in bearers if _is_meant(name, bearer, citing)]
            owners += [bearer.id for bearer in bearers if name in bearer.names]
            yield from _spread(bearers, self._rarity(name), Link("mention", section.id, _spelled(name, bearers), name))

    def _mentioning(self, section: Section) -> Iterator[Edge]:
        for name in section.names[:3]:
            if (rarity := self._rarity(name)) <= _LEAST_RARITY or (bearers := self._view.bearers(name)) > _FAN_OUT:
                continue
            found, count = self._finder.containing(naming.terms_of(name), self._query.weights, _FAN_OUT)
            citing = [
                other
                for other in found
                if other.id != section.id and _cites(other, name) and _is_meant(name, section, other)
            ]
            weight = _INCOMING_WEIGHT * rarity / max(1, bearers * count * len(citing) / max(1, len(found)))
            link = Link("mention", section.id, _spelled(name, [section]), name)
            yield from (Edge(other, weight, link) for other in citing)

    def _sharing_phrases(self, section: Section, terms: list[str]) -> Iterator[Edge]:
        """Two neighbouring words that at least one other section has, and at most a few."""
        if (most := min(_FAN_OUT, int(_PHRASE_SHARE * self._view.size))) < 2:
            return
        telling = {term for term in terms if term not in stop_words.ENGLISH and term not in stop_words.KOREAN}
        shared = {term: count for term in telling if (count := self._view.frequency(term)) > 1}
        pairs = {pair for pair in pairwise(terms) if pair[0] in shared and pair[1] in shared and pair[0] != pair[1]}
        phrases = 0
        for pair in sorted(pairs, key=lambda pair: (shared[pair[0]] * shared[pair[1]], pair))[:_RAREST_TERMS]:
            found, _ = self._finder.containing(pair, {}, _FAN_OUT, most=most)
            if others := [other for other in found if other.id != section.id and _cites(other, "_".join(pair))]:
                link = Link("phrase", section.id, _as_written(pair, section), "_".join(pair))
                yield from _spread(others, _PHRASE_WEIGHT, link)
                if (phrases := phrases + 1) == _MOST_PHRASES:
                    return

    def _rarity(self, name: str) -> float:
        """From 0 to 1. A title such as "Notes" is mostly just a word."""
        if naming.is_code(name):
            return 1.0
        terms = [term for term in naming.terms_of(name) if term not in stop_words.ENGLISH]
        if all(map(str.isdigit, terms)):
            return 0.0
        return min(1.0, sum(map(self._view.rarity, terms)) / self._view.rarity_of(2)) ** 2


def _spread(targets: list[Section], weight: float, link: Link) -> Iterator[Edge]:
    return (Edge(target, weight / len(targets), link) for target in targets)


def _is_meant(name: str, bearer: Section, citing: Section) -> bool:
    """A title of one word, such as "Money", is named only by its capital, and from afar only within a sentence."""
    title = naming.without_qualifier(bearer.title)
    if not (name.isalpha() and title[:1].isupper() and name in bearer.names):
        return True
    before = r"\b" if bearer.collection == citing.collection else r"[\w,;(] ?(?<!\w)"
    return any(re.search(before + re.escape(title), passage.words) for passage in citing.passages)


def _cites(section: Section, name: str) -> bool:
    return name not in section.names and any(naming.is_mentioned(name, passage.terms) for passage in section.passages)


def _spelled(name: str, bearers: list[Section]) -> str:
    """As a person would write it."""
    is_title = bool(bearers) and "_".join(plain(bearers[0].title_terms.split())).startswith(name)
    return bearers[0].title if is_title else " ".join(naming.terms_of(name)).removeprefix(IDENTIFIER)


def _as_written(stems: tuple[str, str], section: Section) -> str:
    terms = [term for passage in section.passages for term in passage.terms.split()]
    spellings = {stem: following[1:] for stem, following in pairwise(terms) if following[0] == SPELLING}
    return " ".join(spellings.get(stem, stem) for stem in stems)

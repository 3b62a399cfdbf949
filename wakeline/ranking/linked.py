"""The records that a hit is linked to, and which few of them say most about the query."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from wakeline.index.text.finder import Finder
from wakeline.index.text.sections import Section
from wakeline.ranking.candidates import Candidate, Hit, Link
from wakeline.ranking.edges import Edges
from wakeline.ranking.query import Query

_CONSIDERED = 12
"""Of each table, those that fit the query's words best."""
_JOINS_READ = 500

Score = Callable[[list[Section]], list[Candidate]]


@dataclass
class Linked:
    hits: list[Hit]
    """Each with its `link`."""
    more: int


def linked_to(hit: Hit, query: Query, finder: Finder, score: Score, most: int) -> Linked:
    """Each kind of link gives its best before any gives a second, so that a hub's children do not hide its parent."""
    around = _Around(hit.best, query, finder)
    links: dict[str, Link] = {}
    sections = []
    for section, link in [*around.parents(), *around.children(), *around.mentions()]:
        links.setdefault(section.id, link)
        sections.append(section)
    if long := {section.id for section in sections if section.onward[0] or section.number}:
        sections += finder.matching_in(long, query.weights, _CONSIDERED * len(long))

    records: dict[str, list[Candidate]] = defaultdict(list)
    for candidate in sorted(score(list({section.address: section for section in sections}.values())), key=_relevance):
        # Lifted by the link, so that the passage which bears its name is shown.
        records[candidate.section.id].append(
            replace(candidate, link=links[candidate.section.id], linked=candidate.score + 1)
        )
    taken: dict[object, int] = defaultdict(int)
    turns = {}
    for record_id, candidates in records.items():
        link = links[record_id]
        kind = link.kind if link.kind == "mention" else (candidates[0].section.collection, link.via)
        turns[record_id] = taken[kind] = taken[kind] + 1
    chosen = sorted(records, key=turns.__getitem__)[:most]
    total = finder.count_linked(around.keys, around.head.keys, around.link_tables, list(records)) + around.unread
    return Linked([Hit(records[each], records[each][0].score) for each in chosen], total - len(chosen))


def _relevance(candidate: Candidate) -> tuple[float, float, tuple[str, int]]:
    return -round(candidate.score, 6), -round(candidate.cosine or 0, 4), candidate.section.address


class _Around:
    def __init__(self, start: Candidate, query: Query, finder: Finder) -> None:
        self._start, self._query, self._finder = start, query, finder
        self.head = finder.head(start.section)
        self.keys: set[str] = set()
        """Of its parents, and of the records across link tables."""
        self.link_tables: list[str] = []
        self.unread = 0
        """Rows of link tables, each of which is taken to lead to one more record."""

    def parents(self) -> Iterator[tuple[Section, Link]]:
        for via, key in self.head.references:
            yield from self._bearers({key}, via)

    def children(self) -> Iterator[tuple[Section, Link]]:
        own = self.head.keys
        for rows, count in self._finder.referring(own, self._query.weights, _CONSIDERED, _JOINS_READ):
            if rows and rows[0].only_joins:
                self.link_tables.append(rows[0].collection)
                self.unread += count - len(rows)
                beyond = {key for row in rows for _, key in row.references if key not in own}
                yield from self._bearers(beyond, rows[0].collection)
            else:
                for row in rows:
                    yield row, self._link(min(via for via, key in row.references if key in own))

    def mentions(self) -> Iterator[tuple[Section, Link]]:
        for edge in Edges(self._finder, self._query, ["mentions"], self.head).of(self._start):
            yield edge.target, edge.link

    def _bearers(self, keys: set[str], via: str) -> Iterator[tuple[Section, Link]]:
        self.keys |= keys
        return ((section, self._link(via)) for section in self._finder.bearing(keys, self._query.weights, _CONSIDERED))

    def _link(self, via: str) -> Link:
        return Link("foreign_key", self.head.id, via)

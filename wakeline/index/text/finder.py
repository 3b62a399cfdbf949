"""One query's lookups in the text view. Each keeps to the query's scope, so a filter applies before any cut."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tantivy
from numpy.typing import NDArray
from tantivy import Occur, Query

from wakeline.domain.names import positions_in, short_hash
from wakeline.index.text.schema import SCHEMA, all_of, any_of, every_section, filtered, one_of, term, without
from wakeline.index.text.sections import Section
from wakeline.index.text.view import TextSnapshot, read_section
from wakeline.text.literals import Clue

Weights = Mapping[str, float]
SECTIONS_PER_RECORD = 4
_WRITTEN = ("body", "onward")
_MOST_TABLES = 12
_LEAST_SHARE = 0.03
_LISTED_RECORDS = 200
"""More than these are checked against the hits instead, as a query is slow to build from a long list."""


@dataclass(frozen=True)
class Scope:
    collections: Sequence[str] | None = None
    records: NDArray[np.int64] | None = None
    """The sorted hashes of the ids that may be found."""
    excluded: Sequence[str] = ()
    """Ids that may not."""
    share: float = 1
    """Of the collections' records, about how many are in `records`. A lookup begins that much deeper."""

    def holds(self, section: Section) -> bool:
        if section.id in self.excluded or (self.collections is not None and section.collection not in self.collections):
            return False
        return self.records is None or positions_in(self.records, np.array([short_hash(section.id)]))[0] >= 0


class Finder:
    def __init__(self, view: TextSnapshot, scope: Scope) -> None:
        self.view, self.scope, self._searcher = view, scope, view.searcher
        self._conditions = [] if scope.collections is None else [one_of("collection", scope.collections)]
        if scope.excluded:
            self._conditions.append(without(Query.all_query(), _records(scope.excluded)))
        self._unlisted = scope.records
        self._sections: dict[tuple[int, int], Section] = {}
        if scope.records is not None and len(scope.records) <= _LISTED_RECORDS:
            self._list_records()

    def matching(self, weights: Weights, limit: int) -> list[Section]:
        return self._best(self._scored(weights), limit)

    def matching_among(self, field: str, values: Collection[str], weights: Weights, limit: int) -> list[Section]:
        """On some shelves or in some collections. Each term counts also by its mere presence, because tantivy takes
        one mean length for the whole index, beside which a document among rows looks endless."""
        present = (
            Query.const_score_query(term("body", each), weight * self.view.rarity(each) / 2)
            for each, weight in weights.items()
        )
        return self._best(filtered(any_of([self._scored(weights), *present]), one_of(field, values)), limit)

    def matching_in(self, ids: Collection[str], weights: Weights, limit: int) -> list[Section]:
        return self._best(filtered(self._scored(weights), _records(ids)), limit)

    def holding(self, clues: Sequence[Clue], weights: Weights) -> Iterator[Section]:
        """Every section that bears out the clues, best first."""
        query = self._preferring(all_of(map(_clue, clues)) if clues else every_section(), weights)
        seen: set[tuple[str, int]] = set()
        limit = 64
        while True:
            found = self._best(query, limit, per_record=limit)
            yield from (section for section in found if section.address not in seen)
            if len(found) < limit:
                return
            seen.update(section.address for section in found)
            limit *= 8

    def with_text(self, scores: Mapping[int, float], limit: int) -> list[Section]:
        """The sections that have the best-scored of these text hashes. Scores must be positive."""
        scored = [Query.const_score_query(term("text_hash", text_hash), score) for text_hash, score in scores.items()]
        return self._best(Query.disjunction_max_query(scored), limit) if scored else []

    def sample(self, limit: int) -> list[Section]:
        """Drawn by lot, which is the same for the same records however they came."""
        return self._best(every_section(), limit, by_lot=True)

    def named(self, name: str, most: int) -> list[Section]:
        """Its bearers, in the collections where it has at most that many. Elsewhere it names nothing."""
        query = Query.const_score_query(term("names", name), 1)
        for _ in range(3):
            if len(found := self._best(query, 2 * most + 1)) <= most:
                return found
            crowded = {c for c, count in Counter(section.collection for section in found).items() if count > most}
            if len(found) <= 2 * most:
                return [section for section in found if section.collection not in crowded]
            if not crowded:
                break
            query = without(query, one_of("collection", crowded))
        return []

    def head(self, section: Section) -> Section:
        """The first section of its record, which has the record's names and keys."""
        if not section.number:
            return section
        first = all_of([term("record", short_hash(section.id)), term("first", True)])
        return self._section(self._searcher.search(first, 1, False).hits[0][1])

    def bearing(self, keys: Collection[str], weights: Weights, limit: int) -> list[Section]:
        """The best of the records that foreign keys with these values lead to."""
        return self._counted(one_of("names", keys), weights, limit)[0]

    def count_linked(self, parents: Collection[str], own: Sequence[str], but: Sequence[str], ids: Sequence[str]) -> int:
        """The records that bear a key of `parents`, or refer to an `own` one from outside `but`, or are among `ids`."""
        children = without(one_of("references", own), one_of("collection", but))
        linked = any_of([one_of("names", parents), children, _records(ids)])
        return self.view.hits(filtered(linked, term("first", True), *self._conditions))

    def referring(
        self, keys: Sequence[str], weights: Weights, limit: int, joins: int = 0
    ) -> Iterator[tuple[list[Section], int]]:
        """Table by table, the best rows whose foreign keys hold one of these, and how many do in all.

        A row that only joins others is found whatever the scope, since what it leads to may be within it.
        `joins` is a higher limit for those.
        """
        if not (keys := [key for key in keys if self.view.frequency(key, "references")]):
            return
        referring, seen = one_of("references", keys), list[str]()
        if not self._conditions and self._unlisted is None and (few := self._few_by_table(referring, limit)):
            yield from few
            return
        while len(seen) < _MOST_TABLES:
            query = without(referring, one_of("collection", seen))
            if not (hits := self._searcher.search(query, 1, False).hits):
                return
            first = self._section(hits[0][1])
            seen.append(first.collection)
            finder, most = (Finder(self.view, Scope()), joins or limit) if first.only_joins else (self, limit)
            yield finder._counted(all_of([referring, term("collection", first.collection)]), weights, most)

    def containing(
        self, terms: Collection[str], weights: Weights, limit: int, most: float = math.inf
    ) -> tuple[list[Section], int]:
        """The best that have all of the terms, unless more than `most` do, and how many do."""
        return self._counted(all_of(term("body", each) for each in terms), weights, limit, most)

    def records(self, ids: Sequence[str]) -> list[Section]:
        return self._best(_records(ids), len(ids), per_record=1)

    def with_hashes(self, records: Sequence[int]) -> list[Section]:
        """As `records`, by the hashes of their ids."""
        return self._best(one_of("record", records), len(records), per_record=1) if records else []

    def adjoining(self, parents: Collection[str], own: Collection[str]) -> list[Section]:
        """The records that bear a key of `parents`, or refer to an `own` one, where each has about one such link."""
        either = Query.const_score_query(any_of([one_of("names", parents), one_of("references", own)]), 1)
        return self._best(either, len(parents) + 2 * len(own)) if parents or own else []

    def newest(self, terms: Collection[str], limit: int) -> list[Section]:
        """Of those that have all of the terms."""
        return self._best(all_of(term("body", each) for each in terms), limit, order="dated")

    def everything(self, limit: int) -> list[Section]:
        return self._best(every_section(), limit, per_record=limit)

    def _scored(self, weights: Weights) -> Query:
        correction = self.view.correction
        return any_of(
            Query.boost_query(term("body", each), share * correction(each)) for each, share in weights.items()
        )

    def _preferring(self, condition: Query, weights: Weights) -> Query:
        clauses = [(Occur.Must, Query.const_score_query(condition, 1)), (Occur.Should, self._scored(weights))]
        return Query.boolean_query(clauses)

    def _counted(
        self, condition: Query, weights: Weights, limit: int, most: float = math.inf
    ) -> tuple[list[Section], int]:
        result: Any = self._searcher.search(Query.const_score_query(filtered(condition, *self._conditions), 1), limit)
        if not 0 < (count := result.count) <= most:
            return [], count
        if count <= limit and self._unlisted is None:
            return [self._section(address) for _, address in self._kept(result.hits, limit, SECTIONS_PER_RECORD)], count
        found = self._best(self._preferring(condition, weights if count > limit else {}), limit)
        if self._unlisted is not None:  # Its share of the index is the best guess.
            count = len(found) if len(found) < limit else max(limit, count * len(self._unlisted) // self.view.size)
        return found, count

    def _few_by_table(self, query: Query, limit: int) -> list[tuple[list[Section], int]]:
        """Most records have so few children that one lookup brings those of all tables. Nothing if there are more."""
        if len(hits := self._searcher.search(query, limit + 1, False).hits) > limit:
            return []
        tables: dict[str, list[tuple[float, Any]]] = {}
        for _, address in hits:
            tables.setdefault(self._section(address).collection, []).append((1, address))
        return [
            ([self._section(address) for _, address in self._kept(own, limit, SECTIONS_PER_RECORD)], len(own))
            for own in tables.values()
        ]

    def _best(
        self,
        query: Query,
        limit: int,
        per_record: int = SECTIONS_PER_RECORD,
        *,
        by_lot: bool = False,
        order: str | None = None,
    ) -> list[Section]:
        """Equal scores at the cut are settled by lot, not by which record came first."""
        share = 1 if self._unlisted is None else max(self.scope.share, _LEAST_SHARE)
        depth = max(2 * limit, int(1.5 * limit / share))
        while True:
            lot, scoped = "lot" if by_lot and not order else None, filtered(query, *self._conditions)
            hits = self._searcher.search(scoped, depth, False, order, weight_by_field=lot).hits
            kept = self._kept(hits, limit, per_record)
            if len(hits) < depth or (len(kept) == limit and (by_lot or not math.isclose(kept[-1][0], hits[-1][0]))):
                return [self._section(address) for _, address in kept]
            if len(kept) == limit:
                by_lot = True
            elif self._unlisted is not None and depth > len(self._unlisted):
                self._list_records()
            else:
                depth *= 4

    def _kept(self, hits: list[tuple[float, Any]], limit: int, per_record: int) -> list[tuple[float, Any]]:
        if len(hits) < 2 and self._unlisted is None:
            return hits
        addresses = [address for _, address in hits]
        records: list[Any] = self._searcher.fast_field_values("record", addresses)
        places: Any = range(len(hits))
        if self._unlisted is not None:
            places = np.flatnonzero(positions_in(self._unlisted, np.array(records, np.int64)) >= 0).tolist()
        numbers = self._searcher.fast_field_values("number", addresses)
        kept: list[tuple[float, Any]] = []
        held: dict[int, int] = {}
        for _, record, _, at in sorted([(-hits[at][0], records[at], numbers[at], at) for at in places]):
            held[record] = count = held.get(record, 0) + 1
            if count <= per_record:
                kept.append(hits[at])
                if len(kept) == limit:
                    break
        return kept

    def _list_records(self) -> None:
        assert self._unlisted is not None
        self._conditions.append(one_of("record", self._unlisted.tolist()))
        self._unlisted = None

    def _section(self, address: tantivy.DocAddress) -> Section:
        if (section := self._sections.get(place := (address.segment_ord, address.doc))) is None:
            section = self._sections[place] = read_section(self.view.stored(address))
        return section


def _records(ids: Collection[str]) -> Query:
    return one_of("record", [short_hash(each) for each in ids])


def _clue(clue: Clue) -> Query:
    if clue.is_part:  # Letters and digits only, none of which is syntax.
        return any_of(Query.regex_query(SCHEMA, field, f".*{re.escape(clue.terms[0])}.*") for field in _WRITTEN)
    return any_of(one_of(field, clue.terms) for field in _WRITTEN)

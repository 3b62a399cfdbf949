"""A snapshot with only some collections, columns and rows. What it leaves out is not there for any reader of it."""

import dataclasses
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from wakeline.domain.entry import Entry
from wakeline.domain.errors import UsageError
from wakeline.domain.links import Graph
from wakeline.domain.names import hashes, positions_in
from wakeline.domain.schema import Schema
from wakeline.domain.values import Values
from wakeline.index.frames.cache import FINGERPRINT, SEQ, Field
from wakeline.index.frames.clauses import Clause, comparisons
from wakeline.index.frames.limit import Limit
from wakeline.index.frames.snapshot import Hashes, Snapshot
from wakeline.index.records.catalog import Catalog

if TYPE_CHECKING:
    import polars as pl

_NONE: Hashes = np.empty(0, np.int64)


class Limited(Snapshot):
    def __init__(self, whole: Snapshot, limits: Mapping[str, Limit], present: Snapshot | None = None) -> None:
        """A collection without a limit is hidden. Given the `present`, so is the past of a row that is hidden now."""
        self.whole, self._present = whole, present
        self.limits: dict[str, Limit] = {}
        """With the names that the columns have in this snapshot."""
        self._mixed: set[str] = set()
        """The collections of which some rows, stored under another schema, would show what is hidden."""
        catalog, schemas = Catalog(), {}
        for name, limit in limits.items():
            if (collection := whole.catalog.collections.get(name)) is None or collection.fingerprint is None:
                continue
            if not limit.shows_ids(schema := whole.catalog.schemas[collection.fingerprint]):
                continue
            limit = self.limits[name] = dataclasses.replace(limit, columns=limit.under(schema.fingerprint))
            if not all(limit.reads_alike(whole.catalog.schemas[each]) for each in collection.fingerprints):
                self._mixed.add(name)
            shown = (column for column in schema.columns if limit.columns is None or column.name in limit.columns)
            schema = Schema(tuple(shown), schema.key)
            catalog.schemas[schema.fingerprint] = schema
            bare = {"records": 0, "fingerprints": [], "references": (), "former_references": ()}
            # A file's notes and title rows may quote any of its cells.
            bare |= {} if limit == Limit() else {"notes": [], "description": None}
            catalog.collections[name] = replace(collection, fingerprint=schema.fingerprint, **bare)
            if not collection.dropped:
                schemas[name] = schema
        graph = Graph(schemas, whole.graph.keys, whole.rules)
        super().__init__(whole.history, catalog, graph, whole.rules, whole.cache)

    def hides_rows(self, collection: str) -> bool:
        return bool(self.limits[collection].where) or collection in self._mixed

    def cells(self, collection: str, fields: Collection[Field]) -> dict[Field, "pl.DataFrame"]:
        if not self.hides_rows(collection):
            return self.whole.cells(collection, fields)
        rows = self.remembered(("visible", collection), lambda: self._visible(collection))
        return {field: cells[rows] for field, cells in self.whole.cells(collection, fields).items()}

    def count(self, collection: str) -> int:
        return len(self.slots(collection)) if self.hides_rows(collection) else self.whole.count(collection)

    def version(self, collection: str) -> Hashable:
        limit = self.limits[collection]
        states = [self.whole, *([self._present] if self._present else [])] if limit.where else []
        tested = [
            # A change of type or of a foreign key changes who passes, though no row is written.
            (state.version(name), state.graph.schemas.get(name), *state.graph.parents(name))
            for state in states
            for name in _tested(state, collection, limit)
        ]
        return self.whole.version(collection), repr(limit), *tested

    def values(self, entry: Entry) -> Values:
        values, shown = self.whole.values(entry), self.limits[str(entry.collection)].under(entry.fingerprint)
        return values if shown is None else {column: value for column, value in values.items() if column in shown}

    def admits(self, collection: str, versions: Sequence[Entry]) -> list[bool]:
        """Those that passed in their own time or are seen now, unless their record is hidden now."""
        from wakeline.index.frames.trial import passed

        limit, schemas = self.limits[collection], self.whole.catalog.schemas
        admitted = np.array([limit.shows_ids(schemas[str(entry.fingerprint)]) for entry in versions], bool)
        if limit.where and versions:
            try:
                then = np.array(passed(self.whole.with_dropped(), collection, limit.where, versions), bool)
            except UsageError:
                then = np.zeros(len(versions), bool)
            if collection in self.graph.schemas:
                then |= np.isin(
                    [entry.seq for entry in versions], self.cells(collection, [SEQ])[SEQ]["value"].to_numpy()
                )
            hidden = self._hidden(self._present or self.whole, collection)
            admitted &= then & (positions_in(hidden, hashes(entry.id for entry in versions)) < 0)
        return list(map(bool, admitted))

    def _visible(self, collection: str) -> Hashes:
        """As rows of the whole collection."""
        limit, slots = self.limits[collection], self.whole.slots(collection)
        visible = _passing(self.whole, collection, limit.where) if limit.where else slots
        if self._present and limit.where:
            visible = np.setdiff1d(visible, self._hidden(self._present, collection), assume_unique=True)
        rows = np.searchsorted(slots, visible)
        if collection in self._mixed:
            shapes = self.whole.cells(collection, [FINGERPRINT])[FINGERPRINT]["value"]
            safe = [each for each in shapes.unique() if limit.reads_alike(self.whole.catalog.schemas[each])]
            rows = rows[shapes.is_in(safe).to_numpy()[rows]]
        return rows

    def _hidden(self, state: Snapshot, collection: str) -> Hashes:
        if collection not in state.graph.schemas:
            return _NONE
        passing = _passing(state, collection, where := self.limits[collection].where)
        question = "hidden", collection, repr(where)
        return state.remembered(question, lambda: np.setdiff1d(state.slots(collection), passing, assume_unique=True))


def _passing(state: Snapshot, collection: str, where: Sequence[Clause]) -> Hashes:
    """A condition that does not fit the collection, as before its column was added, lets no row through."""
    try:
        return state.passing([collection], where).records if collection in state.graph.schemas else _NONE
    except UsageError:
        return _NONE


def _tested(state: Snapshot, collection: str, limit: Limit) -> list[str]:
    """The collections whose rows decide which of this one's are seen."""
    names = [collection]
    for comparison in comparisons(limit.where) if collection in state.graph.schemas else ():
        try:
            names += [hop.parent for hop in state.graph.route(collection, comparison.column).hops]
        except UsageError:  # It is a column of its own.
            continue
    return names

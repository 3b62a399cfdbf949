"""The index at one place in its log."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from wakeline.domain.entry import Entry, Kind
from wakeline.domain.errors import UsageError
from wakeline.domain.links import Graph, Route
from wakeline.domain.names import choose_from, hashes, positions_in
from wakeline.domain.recent import Recent
from wakeline.domain.rules import Rules
from wakeline.domain.schema import Column
from wakeline.domain.values import Values, from_json, to_json
from wakeline.index.frames.cache import BODY, FINGERPRINT, SEQ, ColumnCache, Field
from wakeline.index.frames.clauses import Clause
from wakeline.index.frames.history import History
from wakeline.index.frames.past import Past
from wakeline.index.records.catalog import Catalog

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")
Hashes = NDArray[np.int64]
Rows = NDArray[np.integer[Any]]
"""Places among a collection's records in one snapshot, where they lie in the order of their slots."""
_RESULTS_KEPT = 24


@dataclass(frozen=True, eq=False)
class Passing:
    collections: tuple[str, ...]
    """Those that the conditions were applied to."""
    skipped: tuple[str, ...]
    """Those that lack a column that the conditions name."""
    records: NDArray[np.int64]
    """The `short_hash` of each passing record's id, sorted. Read-only."""
    unreadable: Mapping[tuple[str, str], int]
    """By collection and column, the records whose cell is not of the column's type, and so passes no comparison."""


class Snapshot:
    """What it answers never changes. Safe to call from many threads."""

    def __init__(
        self, history: History | Past, catalog: Catalog, graph: Graph, rules: Rules, cache: ColumnCache
    ) -> None:
        self.seq, self.catalog, self.graph, self.rules = history.seq, catalog, graph, rules
        self.history, self.cache = history, cache
        self._results: Recent[Hashable, Any] = Recent(_RESULTS_KEPT)

    def remembered(self, question: Hashable, answer: Callable[[], T]) -> T:
        found: T = self._results.make(question, answer)
        return found

    def version(self, collection: str) -> Hashable:
        """Two snapshots that give the same one have the same rows there, in the same order."""
        return self.history.label(collection), self.history.version(collection)

    def stored(self, collection: str) -> dict[str, Column]:
        schema, rule = self.graph.schemas[collection], self.rules.of(collection)
        return {name: column for name, column in schema.by_name.items() if rule.stores(name, schema.key)}

    def route(self, collection: str, path: str) -> Route:
        """A column of its own, or one through foreign keys."""
        if path in (stored := self.stored(collection)):
            return Route((), path)
        if path in self.graph.schemas[collection].by_name:
            raise UsageError(
                f"The config keeps {path!r} of {collection} out of the index.",
                "Use another column.",
                code="unknown_column",
            )
        if "." not in path:
            remedy = "Expressions are not supported. " * any(sign in path for sign in "*+/(") + choose_from(
                path, stored
            )
            raise UsageError(f"{collection} lacks {path!r}.", remedy, code="unknown_column")
        try:
            return self.graph.route(collection, path)
        except UsageError as error:
            raise UsageError(error.cause, error.remedy, code="unknown_column") from None

    def cells(self, collection: str, fields: Collection[Field]) -> dict[Field, "pl.DataFrame"]:
        """All that is read of records is read through this."""
        from wakeline.index.frames.columns import columns

        return columns(self, collection, fields)

    def slots(self, collection: str) -> Hashes:
        return self.cells(collection, [SEQ])[SEQ]["slot"].to_numpy()

    def count(self, collection: str) -> int:
        is_past = isinstance(self.history, Past)
        return len(self.slots(collection)) if is_past else self.catalog.collections[collection].records

    def rows(self, collection: str, ids: Sequence[str]) -> Rows:
        """-1 for a record that is not there."""
        return positions_in(self.slots(collection), hashes(ids))

    def entries(self, collection: str, rows: Rows) -> list[Entry]:
        """Read their bodies with `values`."""
        return self.entries_of([(collection, rows)])[0]

    def entries_of(self, parts: Sequence[tuple[str, Rows]]) -> list[list[Entry]]:
        """From several collections in one read of the log, which costs milliseconds however few are taken."""
        seqs = [self.cells(name, [SEQ])[SEQ]["value"].to_numpy()[rows].tolist() for name, rows in parts]
        taken = iter(self.cache.entries([seq for part in seqs for seq in part], self.history.log.take))
        return [[next(taken) for _ in part] for part in seqs]

    def values_at(self, collection: str, rows: Rows) -> list[Values]:
        """For a collection that is read again and again. Its bodies come to be held, which spares reading the log."""
        known = self.catalog.collections[collection]
        is_counted = known.records and not isinstance(self.history, Past)  # A limited snapshot hides the count.
        if not (is_counted and self.cache.is_worth_holding(collection, known.records)):
            self.cache.note_read(collection, entries := self.entries(collection, rows))
            return list(map(self.values, entries))
        cells, key = self.cells(collection, [BODY, FINGERPRINT]), self.graph.schemas[collection].key
        bodies, prints = cells[BODY]["value"], cells[FINGERPRINT]["value"]
        blank = Entry(Kind.RECORD, "", known.source, None, collection=collection, key=to_json(dict.fromkeys(key)))
        return [self.values(replace(blank, body=bodies[at], fingerprint=prints[at])) for at in rows.tolist()]

    def values(self, entry: Entry) -> Values:
        """An old version may hold columns that the config has come to exclude."""
        key = from_json(entry.key or "{}")
        return self.rules.of(str(entry.collection)).stored(from_json(entry.body or "{}"), key)

    def hides_rows(self, collection: str) -> bool:
        return False

    def admits(self, collection: str, versions: Sequence[Entry]) -> list[bool]:
        """Which of these entries from the log may be shown."""
        return [True] * len(versions)

    def passing(self, collections: Sequence[str] | None, where: Sequence[Clause]) -> Passing:
        """The records of those collections, or of all, for which every clause holds."""
        from wakeline.index.frames.selection import select

        return self.remembered(repr((collections, where)), lambda: select(self, collections, where))

    def with_dropped(self) -> "Snapshot":
        """Dropped tables are in its graph too, empty and with the keys that they had."""

        def made() -> Snapshot:
            ever = [each for each in self.catalog.collections.values() if each.fingerprint]
            schemas = {each.name: self.catalog.schemas[str(each.fingerprint)] for each in ever}
            lost = (key for each in ever if each.dropped for _, key in each.former_references)
            keys = [*(key for each in ever for key in each.references), *lost]
            return Snapshot(self.history, self.catalog, Graph(schemas, keys, self.rules), self.rules, self.cache)

        return self.remembered("with dropped", made)

    def check(self, collection: str, where: Sequence[Clause]) -> None:
        """Raises what `passing` would, without reading a record. The collection may have been dropped."""
        from wakeline.index.frames.selection import plan

        plan(self if collection in self.graph.schemas else self.with_dropped(), collection, where)

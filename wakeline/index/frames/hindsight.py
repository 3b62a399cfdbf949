"""What a snapshot's reader may see of the log's old entries, whose tables and columns may have had other names."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from wakeline.domain.document import is_documents
from wakeline.domain.entry import Entry, SchemaChange
from wakeline.domain.rules import Rules, TableRule
from wakeline.domain.schema import Schema
from wakeline.domain.values import Values, to_sorted_json
from wakeline.index.frames.limit import Limit
from wakeline.index.frames.limited import Limited
from wakeline.index.frames.snapshot import Snapshot


@dataclass(frozen=True)
class Span:
    collections: tuple[str, ...]
    id: str | None = None
    since: int | None = None
    until: int | None = None
    transaction: str | None = None
    columns: tuple[str, ...] | None = None


def spelled(values: Values) -> dict[str, str]:
    """Equal for equal values. A column that is absent is NULL, and 1 is not true."""
    return {column: to_sorted_json(value) for column, value in values.items() if value is not None}


class Hindsight:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._limits = snapshot.limits if isinstance(snapshot, Limited) else None
        self._excluded: dict[tuple[str, str], bool] = {}

    def values(self, entry: Entry) -> Values:
        values, name = self.snapshot.values(entry), str(entry.collection)
        if not self._changes[name]:
            return values
        return {column: value for column, value in values.items() if not self._is_excluded(name, column)}

    def watched(self, entry: Entry, columns: Sequence[str] | None) -> Values:
        """A document's outline only holds offsets into its text, so it counts only when it is asked for."""
        values = self.values(entry)
        if columns is not None:
            return {column: values[column] for column in columns if column in values}
        if "outline" in values and is_documents(self.schema(str(entry.collection))):
            del values["outline"]
        return values

    def schema(self, collection: str) -> Schema:
        """The last that it had."""
        catalog = self.snapshot.catalog
        return catalog.schemas[str(catalog.collections[collection].fingerprint)]

    def shows(self, collection: str, column: str, fingerprint: str | None = None) -> bool:
        """By default, under its last schema."""
        limit = self._limit(collection)
        columns = limit.under(fingerprint) if fingerprint else limit.columns
        return (columns is None or column in columns) and not self._is_excluded(collection, column)

    def columns(self, collection: str) -> Iterator[str]:
        """Those that it has, and then those that it had."""
        yield from (column for column in self.schema(collection).by_name if self.shows(collection, column))
        for _, change in self.schema_changes(collection):
            yield from (part["column"] for part in change.diff if "column" in part)

    def hides_columns(self, collection: str) -> bool:
        names = [collection, *(to for _, to in self.renames(collection))]
        return self._limit(collection).columns is not None or any(
            self.snapshot.rules.of(n).hides_columns for n in names
        )

    def floor(self, collection: str) -> int:
        """Entries up to here are hidden: they are of a table that is now another, which has limits of its own."""
        if self._limits is None:
            return 0
        return max((seq for seq, to in self.renames(collection) if self._limits.get(to) != Limit()), default=0)

    def is_below_floor(self, collection: str, moment: int) -> bool:
        floor = self.floor(collection)
        return any(seq == floor and (change.committed_at or 0) > moment for seq, change in self._changes[collection])

    def rules_of_the_past(self) -> Rules:
        """The config's, with what it excludes also excluded under its earlier names."""
        catalog, sections = self.snapshot.catalog, dict(self.snapshot.rules.sections)
        for name in [name for name, changes in self._changes.items() if changes]:
            had = (
                column for each in catalog.collections[name].fingerprints for column in catalog.schemas[each].by_name
            )
            if excluded := [column for column in had if self._is_excluded(name, column)]:
                own = sections.get(name, TableRule())
                sections[name] = dataclasses.replace(own, exclude=(*own.exclude, *excluded))
        return Rules(sections)

    def renames(self, collection: str, after: int = 0) -> Iterator[tuple[int, str]]:
        """Where in the log the table left this name, with each name that it then had."""
        for seq, change in self._changes[collection]:
            for to in (part["to"] for part in change.diff if part["change"] == "table_renamed" and seq > after):
                yield seq, to
                yield from ((seq, later) for _, later in self.renames(to, seq))

    def schema_changes(self, collection: str) -> Iterator[tuple[int, SchemaChange]]:
        """Without fingerprints, which hidden columns are part of."""
        for seq, change in self._changes[collection]:
            diff = [part for part in change.diff if self._may_tell(change, part)]
            if diff and seq > self.floor(collection):
                yield seq, replace(change, diff=diff, old=None, new=None)

    @cached_property
    def _changes(self) -> dict[str, list[tuple[int, SchemaChange]]]:
        whole = self.snapshot.whole if isinstance(self.snapshot, Limited) else self.snapshot
        changes = defaultdict(list)
        for seq, change in whole.catalog.changes_in_order():
            changes[change.collection].append((seq, change))
        return changes

    def _limit(self, collection: str) -> Limit:
        return Limit() if self._limits is None else self._limits[collection]

    def _is_excluded(self, collection: str, column: str) -> bool:
        """By the config, under any name that it or its table has had since."""
        if (known := self._excluded.get((collection, column))) is None:
            known, names, key = False, {column}, self.schema(collection).key
            for table in [collection, *(to for _, to in self.renames(collection))]:
                for part in (part for _, change in self._changes[table] for part in change.diff):
                    names |= {part["to"]} if part["change"] == "renamed" and part["column"] in names else set()
                known |= not all(self.snapshot.rules.of(table).stores(name, key) for name in names)
            self._excluded[collection, column] = known
        return known

    def _may_tell(self, change: SchemaChange, part: dict[str, Any]) -> bool:
        kind, own = part["change"], [part["column"]] if "column" in part else []
        if kind == "reordered":
            return not self.hides_columns(change.collection)
        before = part["from"] if kind == "rekeyed" else own if kind in ("dropped", "renamed") else []
        after = part["to"] if kind == "rekeyed" else [part["to"]] if kind == "renamed" else [] if before else own
        sides = ((change.old, before), (change.new, after))
        return all(self.shows(change.collection, column, shape) for shape, names in sides for column in names)

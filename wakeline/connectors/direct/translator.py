"""One row's event from the change log, as changes."""

from collections import defaultdict
from collections.abc import Iterable

from wakeline.connectors.cells import MISREAD
from wakeline.connectors.direct.database import Cells, ChangeLog, RowChange
from wakeline.connectors.direct.mirrored import Mirrored, Tables
from wakeline.connectors.direct.rows import RowReader
from wakeline.domain.change import Change, Delete, KeylessChange, Resolved, Upsert
from wakeline.domain.names import record_id
from wakeline.domain.rules import Rules
from wakeline.domain.values import UNCHANGED
from wakeline.domain.version import Version

IN_ORDER = Version()
"""Each change is given once and in order, so the index need not order them."""


class Translator:
    def __init__(self, log: ChangeLog, tables: Tables, rules: Rules) -> None:
        self._log, self._tables, self._rules = log, tables, rules
        self._readers: dict[str, RowReader] = {}

    def reader(self, table: Mirrored) -> RowReader:
        plan = table.plan
        if (reader := self._readers.get(plan.collection)) is None or reader.plan is not plan:
            reader = RowReader(plan, self._rules.of(plan.collection), self._log.converters(plan.table))
            self._readers[plan.collection] = reader
        return reader

    def complete(self, events: Iterable[tuple[Mirrored, RowChange]]) -> None:
        """Fetch the cells that the change log left out and the index cannot supply, many rows at a time."""
        lacking = defaultdict(list)
        for table, event in events:
            if self._lacks_cells(table, event):
                lacking[table].append(event.after or {})
        for table, rows in lacking.items():
            if not self._log.complete(table.plan.table, table.plan.key, rows):
                self._tables.update(table, unread=True)

    def changes(self, table: Mirrored, event: RowChange) -> list[Change]:
        if self._lacks_cells(table, event):
            self.complete([(table, event)])
        if table.unread:
            return []
        changes = self._keyed(table, event) if table.plan.key else self._keyless(table, event)
        if self._tables.acting and table.plan.references and not table.has_odd_keys:
            rows = [
                c.values if isinstance(c, Upsert) else c.after or {}
                for c in changes
                if isinstance(c, Upsert | KeylessChange)
            ]
            self._tables.update(table, has_odd_keys=table.plan.has_odd_keys(rows))
        return changes

    def _lacks_cells(self, table: Mirrored, event: RowChange) -> bool:
        if (after := event.after) is None:
            return False
        shape, reader = table.plan.table, self.reader(table)
        if shape.unsent and any(name not in after and name in reader.columns for name in shape.unsent):
            return True
        if UNCHANGED not in after.values():
            return False
        for name in shape.identified_by or after if event.before else ():
            if after.get(name) is UNCHANGED:
                after[name] = (event.before or {}).get(name, UNCHANGED)
        # The index has an unchanged value only if it took in the row's previous version.
        doubtful = table.has_rejects or bool(reader.rule.conditions)
        return doubtful and any(after[name] is UNCHANGED for name in reader.columns)

    def _keyed(self, table: Mirrored, event: RowChange) -> list[Change]:
        reader, collection = self.reader(table), table.plan.collection
        origin = collection, IN_ORDER, event.transaction.provenance
        old_key, key = (None if cells is None else reader.key(cells) for cells in (event.before, event.after))
        changes: list[Change] = []
        if event.before is not None and old_key is None:
            self._tables.update(table, stale=True)  # Only a whole reading can withdraw its reject.
        moved = old_key is not None and (key is None or record_id(collection, old_key) != record_id(collection, key))
        if old_key and moved:
            changes.append(Delete(*origin, old_key))
        if table.has_rejects:
            changes += [Resolved(record_id(collection, known)) for known in (old_key, key) if known]
        if event.after is not None:
            try:
                values = reader.streamed(event.after)
            except MISREAD:
                return [*changes, self._rejected(table, event.after)]
            assert key is not None
            changes.append(Upsert(*origin, reader.schema, key, values, old_key if moved else None))
        return changes

    def _keyless(self, table: Mirrored, event: RowChange) -> list[Change]:
        reader = self.reader(table)
        try:
            before, after = (None if cells is None else reader.streamed(cells) for cells in (event.before, event.after))
        except MISREAD:
            self._tables.update(table, stale=True)  # A whole reading takes in the good half, and lists the bad one.
            return []
        return [
            KeylessChange(table.plan.collection, IN_ORDER, event.transaction.provenance, reader.schema, before, after)
        ]

    def _rejected(self, table: Mirrored, cells: Cells) -> Change:
        self._tables.update(table, has_rejects=True)
        return self.reader(table).reject(cells)

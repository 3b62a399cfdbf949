"""The change log, joined to the tables' readings so that each change counts exactly once."""

from collections import deque
from collections.abc import Iterator

from msgspec import Struct

from wakeline.connectors.cells import MISREAD
from wakeline.connectors.direct.cascading import reach_of
from wakeline.connectors.direct.database import Altered, ChangeLog, Event, Order, Position, RowChange, Transaction
from wakeline.connectors.direct.mirrored import Mirrored, Tables
from wakeline.connectors.direct.reading import Reading
from wakeline.connectors.direct.translator import IN_ORDER, Translator
from wakeline.domain.change import Cascade, Change, Noted, Truncate
from wakeline.domain.links import is_plain
from wakeline.domain.rules import Rules

_MOST_KEPT_BACK = 10_000


class Checkpoint(Struct, frozen=True):
    """It is saved in the log. A large transaction is taken in parts, and sent again from its start after a crash."""

    position: Position
    transaction: str = ""
    taken: int = 0
    """How many of that transaction's events are in the log."""


class Stream:
    def __init__(self, log: ChangeLog, tables: Tables, rules: Rules, start: Checkpoint) -> None:
        self._log, self._tables, self._rules = log, tables, rules
        self._translator = Translator(log, tables, rules)
        self.position, self._transaction, self._taken = start.position, start.transaction, start.taken
        self._repeats = start.taken
        self.in_transaction = bool(start.taken)
        self._queue: deque[Event] = deque()
        self._reading: Reading | None = None
        self._kept_back: list[RowChange] | None = None
        """The changes that the reading does not see. None once they cannot bring it up to date."""

    @property
    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self.position, self._transaction, self._taken)

    def take(self, timeout: float, until: Order | None) -> list[Change]:
        """It stops at `until`, and at an event that must wait for the reading's end.

        A truncate is taken alone, as it may be appended in parts, and then its batch must be safe to apply twice.
        """
        if not self._queue:
            self._queue += self._log.poll(timeout)
            self._translator.complete(self._applicable())
        changes: list[Change] = []
        while self._queue:
            event = self._queue[0]
            alone = isinstance(event, Altered) and event.truncated
            if alone and changes:
                break
            self.in_transaction = not isinstance(event, Position)
            if isinstance(event, Position):
                self.position = event
                self._tables.forget_cuts(event.order)
            elif self._repeats and event.transaction.id == self._transaction:
                self._repeats -= 1
            elif self._admit(event, changes):
                self._taken = self._taken + 1 if event.transaction.id == self._transaction else 1
                self._transaction, self._repeats = event.transaction.id, 0
            else:
                break
            self._queue.popleft()
            if alone or (until is not None and self.position.order >= until):
                break
        return changes

    def begin(self, reading: Reading) -> None:
        self._reading, self._kept_back = reading, []
        self._tables.update(reading.table, unread=True, stale=False, cut=reading.scan.cut)

    def abandon(self) -> None:
        self._reading = self._kept_back = None

    def end(self, reading: Reading) -> list[Change]:
        table, kept_back = reading.table, self._kept_back
        self.abandon()
        self._tables.update(
            table, unread=kept_back is None, has_rejects=bool(reading.rejects), has_odd_keys=reading.has_odd_keys
        )
        self._translator.complete((table, event) for event in kept_back or ())
        return [change for event in kept_back or () for change in self._translator.changes(table, event)]

    def _applicable(self) -> Iterator[tuple[Mirrored, RowChange]]:
        for event in self._queue:
            if isinstance(event, RowChange) and (table := self._tables.followed.get(event.table)):
                fits = event.layout == table.plan.table.layout
                if fits and not table.unread and not self._has_seen(table, event.transaction):
                    yield table, event

    def _admit(self, event: RowChange | Altered, changes: list[Change]) -> bool:
        """False, and nothing is done, if it must wait."""
        if (table := self._tables.followed.get(event.table)) is None:
            return True
        being_read = self._reading is not None and self._reading.table is table
        if being_read and len(self._kept_back or ()) >= _MOST_KEPT_BACK:
            return False
        cascade: list[Change] | None = self._cascade(table, event) if isinstance(event, RowChange) else []
        if cascade is None:
            return False
        origin = table.plan.collection, IN_ORDER, event.transaction.provenance
        if truncated := isinstance(event, Altered) and event.truncated:
            changes.append(Noted(*origin, "table_truncated"))
        if table.held or self._has_seen(table, event.transaction):
            pass
        elif truncated and not table.unread:  # A reading alone would lose its time, and that of the changes after it.
            changes.append(Truncate(*origin))
            self._tables.update(table, stale=True)
        elif isinstance(event, Altered) or event.layout != table.plan.table.layout:
            self._tables.update(table, unread=True)
            self._kept_back = None if being_read else self._kept_back
        elif being_read and self._kept_back is not None:
            self._kept_back.append(event)
        elif not table.unread:
            changes += self._translator.changes(table, event)
        changes += cascade
        return True

    def _has_seen(self, table: Mirrored, transaction: Transaction) -> bool:
        return table.cut is not None and self._log.covers(table.cut, transaction)

    def _cascade(self, parent: Mirrored, event: RowChange) -> list[Change] | None:
        """None if it reaches the table that is being read, whose rows are not all there yet."""
        keys = self._tables.acting.get(parent.plan.collection)
        if not keys or event.before is None or not event.cascades:
            return []
        columns, reader = [c for key in keys for c in key.parent_columns], self._translator.reader(parent)
        try:
            before, after = (
                reader.streamed(event.before, columns),
                event.after and reader.streamed(event.after, columns),
            )
            legible = event.layout == parent.plan.table.layout
        except MISREAD:
            before, after, legible = {}, None, False
        being_read = self._reading and self._reading.table

        def needs(table: Mirrored) -> bool:
            idle = table.held or (table.unread and table is not being_read)
            return not (idle or self._has_seen(table, event.transaction))

        first = [key for key in keys if not legible or key.acts_on(before, after)]
        legible &= all(
            is_plain(row.get(c))
            for key in first
            if key.folded
            for c in key.parent_columns
            for row in (before, after or {})
        )
        reach = reach_of(
            first, deleted=event.after is None, legible=legible, tables=self._tables, rules=self._rules, needs=needs
        )
        if being_read in reach.tables:
            return None
        for table in reach.beyond:
            self._tables.update(table, stale=True)
        origin = parent.plan.collection, IN_ORDER, event.transaction.provenance
        return [Cascade(*origin, before, after, tuple(reach.through))] if reach.through else []

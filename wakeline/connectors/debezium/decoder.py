"""Kafka records in, changes out."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterator
from operator import attrgetter
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from wakeline.config import SourceConfig
from wakeline.connectors.cells import MISREAD
from wakeline.connectors.debezium import ddl, order, payloads
from wakeline.connectors.debezium.avro import open_registry
from wakeline.connectors.debezium.events import DDL, Event, Origin, Row, read_event
from wakeline.connectors.debezium.memory import Memory
from wakeline.connectors.debezium.rows import Table, key_values, row_shape
from wakeline.connectors.debezium.wire import Wire
from wakeline.connectors.message import Fetch, Message
from wakeline.domain.change import Batch, Change, Confirm, Delete, KeylessChange, Reject, Resolved, Truncate, Upsert
from wakeline.domain.errors import Undecodable
from wakeline.domain.names import collection_name
from wakeline.domain.rules import Rules, TableRule
from wakeline.domain.values import UNCHANGED, Values
from wakeline.domain.version import Position, Version

_NO_SCHEMAS = (
    "Records arrive without schemas, so dates and times are kept as Debezium's bare numbers, and decimals as base64 "
    "unless decimal.handling.mode is string. Set value.converter.schemas.enable=true on the connector."
)
_SIGNAL_COLUMNS = {"id", "type", "data"}


class _LastDelete(Struct, omit_defaults=True):
    """A change of key is a delete and then a create at the same position."""

    position: Position = ()
    key: Values | None = None


class _Tables(Struct, omit_defaults=True):
    """The collections that a topic has carried. Mangled names make tables share one."""

    collections: list[str] = []


class Decoder:
    def __init__(self, source: str, prefix: str, rules: Rules, state: dict[str, Any], config: SourceConfig | None):
        self._source, self._prefix, self._rules = source, prefix, rules
        self._registry = open_registry(config)
        self._wire = Wire(self._registry)
        self._memory = Memory(state)
        self._sequencer = order.Sequencer(self._memory, sweeps=config is None or config.snapshots == "complete")
        self._names: dict[tuple[str | None, ...], str] = {}
        self._notices: set[str] = set()

    @property
    def awaits_sweep(self) -> bool:
        return self._sequencer.awaits_sweep

    @property
    def passed(self) -> tuple[str, ...]:
        """Positions in the database's log up to which Debezium is known to have sent every change."""
        return self._sequencer.passed

    @property
    def hides_columns(self) -> bool:
        return self._strictest_rule().hides_columns

    def decode(self, fetch: Fetch) -> Batch:
        changes: list[Change] = [*fetch.rejects]
        lanes: dict[object, list[Event]] = defaultdict(list)
        for message in fetch.messages:
            try:
                if event := read_event(message, self._wire, self._memory):
                    lanes[message.lane].append(event)
            except Undecodable as error:
                changes.append(self._reject(message, error))
        # Each partition keeps its own order, and between partitions the connector's clock restores the true one.
        for event in heapq.merge(*lanes.values(), key=attrgetter("emitted")):
            try:
                changes += self._changes(event)
            except Undecodable as error:
                changes += [self._reject(event.message, error, event), *self._still_there(event)]
            if self._sequencer.awaits_sweep and event.message.lane is None:
                changes += self._sequencer.sweeps(fetch.complete_until)
        changes += self._sequencer.sweeps(fetch.complete_until)
        return Batch(self._source, changes, fetch.state | self._memory.changes(), [*fetch.notices, *self._notices])

    def retry(self, rejects: list[Reject]) -> Batch:
        """Decode rejected records again. What is learnt from them is not kept, as they are out of their order."""
        changes: list[Change] = []
        for reject in rejects:
            if reject.payload is None or "topic" not in reject.payload:
                continue
            message, event = payloads.unpack(reject.item, reject.payload), None
            try:
                event = read_event(message, self._wire, self._memory)
                decoded = self._changes(event) if event else []
                if not any(self._wants(change, reject.payload.get("blanked", ())) for change in decoded):
                    changes += [Resolved(reject.item), *map(_placed_by_clock, decoded)]
            except Undecodable as error:
                changes.append(self._reject(message, error, event))
        return Batch(self._source, changes)

    def _wants(self, change: Change, columns: Collection[str]) -> bool:
        if not isinstance(change, Upsert | KeylessChange):
            return False
        return any(self._rules.of(change.collection).reads(column, change.schema.key) for column in columns)

    def close(self) -> None:
        if self._registry:
            self._registry.close()

    def _changes(self, event: Event) -> list[Change]:
        scope = self._scope(event.origin)
        if event.op == DDL:
            return self._schema_changes(event, scope)
        collection = self._collection(event, scope)
        version, provenance = self._sequencer.version(event, scope), order.provenance(event)
        if event.op == "t":
            return [Truncate(collection, version, provenance)]
        table = self._memory.of(f"table:{collection}", Table)
        row = event.before if event.op == "d" else event.after
        if (
            row
            and len(row) == len(_SIGNAL_COLUMNS)
            and row.keys() == _SIGNAL_COLUMNS
            and "signal" in collection.lower()
        ):
            return []
        if event.key is None:
            return list(self._keyless(event, collection, table, version))
        key = key_values(event, event.key, table)
        if event.op == "d":
            if not event.origin.file:
                last = self._memory.of(f"delete:{collection}", _LastDelete)
                last.position, last.key = version.position, key
            return [Delete(collection, version, provenance, key)]
        assert row is not None
        shape = row_shape(event, row, collection, tuple(key), table, self._rules.of(collection))
        if event.layout is None:
            self._notices.add(_NO_SCHEMAS)
        may_lack_values = not version.read and not event.origin.file
        change = Upsert(
            collection, version, provenance, shape.schema, key, shape.convert(row, placeholders=may_lack_values)
        )
        if may_lack_values and UNCHANGED in change.values.values():
            change.old_key = self._old_key(event, collection, table, version)
            if event.before and event.op == "u":
                _fill_from_full_row(change.values, shape.convert(event.before, placeholders=True))
        return [change]

    def _still_there(self, event: Event) -> list[Change]:
        """For a rejected snapshot row whose key can be read."""
        if event.op != "r" or event.key is None:
            return []
        collection = self._collection(event, scope := self._scope(event.origin))
        try:
            key = key_values(event, event.key, self._memory.of(f"table:{collection}", Table))
            return [Confirm(collection, self._sequencer.version(event, scope), order.provenance(event), key)]
        except Undecodable:
            return []

    def _keyless(self, event: Event, collection: str, table: Table, version: Version) -> Iterator[Change]:
        if event.op in ("u", "d") and event.before is None:
            raise Undecodable(
                f"{collection} has no key, and the change does not say which row it is to.",
                "Give the table a primary key, or set its REPLICA IDENTITY to FULL and do not flatten its records.",
                code="no_key",
            )
        row: Row = event.after or event.before or {}
        shape = row_shape(event, row, collection, (), table, self._rules.of(collection))
        before = shape.convert(event.before, placeholders=False) if event.op in ("u", "d") and event.before else None
        after = shape.convert(row, placeholders=event.op == "u") if event.op != "d" else None
        if before and after:
            after = {column: before[column] if value is UNCHANGED else value for column, value in after.items()}
        if placed := self._sequencer.keyless(event, self._scope(event.origin), collection, version):
            yield KeylessChange(collection, placed[0], order.provenance(event), shape.schema, before, after, placed[1])

    def _schema_changes(self, event: Event, scope: str) -> list[Change]:
        changes: list[Change] = []
        try:
            if not event.origin.in_snapshot:  # A snapshot opens with DROP statements that never ran.
                version = self._sequencer.version(event, scope)
                changes += ddl.changes(event, scope, self._memory, version, order.provenance(event))
            ddl.learn(event, scope, self._memory)
        except MISREAD:
            raise Undecodable("The schema-change event is not in the form that Debezium writes.") from None
        return changes

    def _old_key(self, event: Event, collection: str, table: Table, version: Version) -> Values | None:
        if event.op != "c":
            return None
        if header := event.message.headers.get("__debezium.oldkey"):
            try:
                _, key = self._wire.read(header)
                return key_values(event, {column: key[column] for column in event.key or ()}, table)
            except (Undecodable, *MISREAD):
                pass  # Header converters vary. The delete that came just before names the key too.
        last = self._memory.of(f"delete:{collection}", _LastDelete)
        return last.key if version.position and last.position == version.position else None

    def _scope(self, origin: Origin) -> str:
        """Another connector's prefix may begin with ours, as `shop.eu` does with `shop`."""
        nested = origin.name and origin.name.startswith(f"{self._prefix}.")
        return self._source + str(origin.name).removeprefix(self._prefix) if nested else self._source

    def _collection(self, event: Event, scope: str) -> str:
        origin, topic = event.origin, event.message.topic
        known_as = (topic, scope, origin.schema, origin.db, origin.table)
        if (name := self._names.get(known_as)) is not None:
            return name
        carried = self._memory.of(f"tables:{topic}", _Tables).collections
        if event.before is None and event.after is None and not origin.table and carried:  # a tombstone
            if len(carried) > 1:
                raise Undecodable(
                    f"A tombstone does not say which table it is for, and its topic carries {' and '.join(carried)}.",
                    "Set delete.tombstone.handling.mode=rewrite on the connector's transform.",
                )
            return carried[0]
        # Topic names mangle all but ASCII, so they are the last resort.
        parts = topic.removeprefix(f"{self._prefix}.").split(".")
        if origin.table:
            parts = [part for part in (origin.schema or origin.db or ".".join(parts[-2:-1]), origin.table) if part]
        name = self._names[known_as] = collection_name(scope, *parts)
        if name not in carried:
            carried.append(name)
        return name

    def _reject(self, message: Message, error: Undecodable, event: Event | None = None) -> Reject:
        if event is not None and event.op != DDL and event.origin.table:
            rule = self._rules.of(self._collection(event, self._scope(event.origin)))
        else:
            rule = self._strictest_rule()
        payload = payloads.pack(message, rule)
        withheld = "" if payload else " Its payload is not kept, as it may hold a column that the config leaves out."
        return Reject(message.item, error.code, f"{error}{withheld}", payload)

    def _strictest_rule(self) -> TableRule:
        """For a record of which the table is in doubt."""
        rules = self._rules.sections.values()
        chosen = [set(rule.columns) for rule in rules if rule.columns is not None]
        return TableRule(
            columns=tuple(set.intersection(*chosen)) if chosen else None,
            exclude=tuple(column for rule in rules for column in rule.exclude),
            where=tuple(condition for rule in rules for condition in rule.where),
        )


def _fill_from_full_row(values: Values, before: Values) -> None:
    """Under REPLICA IDENTITY FULL the old row has the large values. Otherwise it has NULL or filler."""
    for column, value in values.items():
        if value is UNCHANGED and before[column]:
            values[column] = before[column]


def _placed_by_clock(change: Change) -> Change:
    """Without a position, only the clock can keep a late change from overwriting newer ones."""
    if isinstance(change, Upsert | Delete) and not change.version.position:
        if not change.version.emitted:
            raise Undecodable(
                "The record can now be read, but nothing in it shows whether its row has changed since.",
                "Update the row, or take an incremental snapshot.",
                code="unordered",
            )
        return replace(change, version=replace(change.version, read=True))
    return change

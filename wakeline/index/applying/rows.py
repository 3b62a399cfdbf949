"""Applying a change to one row: order, unchanged values, the config's rules, and the row's schema."""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from wakeline.domain import entry as entries
from wakeline.domain.change import Confirm, Delete, Provenance, Reject, Upsert
from wakeline.domain.entry import Cause, Entry, SchemaChange
from wakeline.domain.names import record_id
from wakeline.domain.rules import Rules
from wakeline.domain.schema import Schema, diff
from wakeline.domain.secrets.rows import kind_in
from wakeline.domain.values import UNCHANGED, Values, from_json, to_json
from wakeline.domain.version import Stamp
from wakeline.index.applying.draft import Draft, stamp_of


class Rows:
    def __init__(self, draft: Draft, rules: Rules) -> None:
        self._draft = draft
        self.rules = rules
        self._tests: dict[tuple[str, str], list[tuple[str, Callable[[Any], bool]]]] = {}

    def upsert(self, change: Upsert) -> None:
        draft, version, schema = self._draft, change.version, change.schema
        row_id = record_id(change.collection, change.key)
        previous = draft.get(row_id)
        stamp = stamp_of(previous)
        if not stamp.admits(version):
            return
        collection, rule = draft.collection(change.collection), self.rules.of(change.collection)
        values, lost = self._filled(change, previous) if UNCHANGED in change.values.values() else (change.values, [])
        wanted = self.passes(change.collection, schema, values, unknown=lost)
        if wanted and lost:
            undecided = [test.column for test in rule.conditions if test.column in lost]
            # An unchanged value passes the filter as it did before, which is known only if the row is here.
            if undecided and (previous is None or previous.deleted) and change.old_key is None:
                wanted = False
            elif missing := [column for column in lost if rule.stores(column)]:
                self._report_lost(row_id, missing, change.provenance)
        body = to_json(rule.logged(values, schema)) if wanted else None
        if rule.scanner and (kind := kind_in(rule.scanner, change.key)):
            draft.notice(
                f"A secret ({kind}) is in a key of {change.collection}. Ids are made of keys, so it is not redacted. "
                "Name another `key`, or rename the file, and erase the old record with `wakeline purge`."
            )
        if _repeats(previous, stamp, change, body):
            return
        self.note_schema(collection, schema, version.emitted, change.provenance)
        draft.put_record(
            collection,
            row_id,
            to_json(change.key),
            body,
            schema.fingerprint if wanted else None,
            stamp.after(version),
            Cause.SNAPSHOT if version.read else Cause.STREAM,
            change.provenance,
            deleted=not wanted,
        )

    def delete(self, change: Delete) -> None:
        row_id = record_id(change.collection, change.key)
        previous = self._draft.get(row_id)
        stamp = stamp_of(previous)
        if stamp.admits(change.version):
            self._draft.put_record(
                self._draft.collection(change.collection),
                row_id,
                to_json(change.key),
                previous.body if previous else None,
                previous.fingerprint if previous else None,
                stamp.after(change.version),
                Cause.STREAM,
                change.provenance,
                deleted=True,
            )

    def confirm(self, change: Confirm) -> None:
        previous = self._draft.get(row_id := record_id(change.collection, change.key))
        if previous and not previous.deleted and (stamp := stamp_of(previous)).admits(change.version):
            self._draft.put_record(
                self._draft.collection(change.collection),
                row_id,
                to_json(change.key),
                previous.body,
                previous.fingerprint,
                stamp.after(change.version),
                Cause.CONFIRM,
                change.provenance,
            )

    def restate(self, entry: Entry, name: str, stamp: Stamp, cause: Cause, provenance: Provenance) -> None:
        """Write a stored record again in the collection `name`, under that collection's rule."""
        row_id, body = name + entry.id.removeprefix(str(entry.collection)), None
        if entry.body and entry.fingerprint and not entry.deleted:
            schema, values = self._draft.schema(entry.fingerprint), from_json(entry.body)
            if self.passes(name, schema, values, unknown=schema.by_name.keys() - values.keys()):
                body = to_json(self.rules.of(name).logged(values, schema))
        fingerprint = entry.fingerprint if body else None
        collection = self._draft.collection(name)
        self._draft.put_record(
            collection, row_id, entry.key, body, fingerprint, stamp, cause, provenance, deleted=body is None
        )

    def follow_config(self, name: str) -> None:
        """Take out of a collection's records what its rule has come to exclude."""
        collection, rule = self._draft.collection(name), self.rules.of(name)
        if collection.fingerprint:
            self.rules.check_spelling(name, self._draft.schema(collection.fingerprint), self._draft.catalog.collections)
        for batch in self._draft.records(name):
            for entry in batch:
                self.restate(entry, name, stamp_of(entry), Cause.CONFIG, Provenance())
        collection.rule = rule.fingerprint

    def passes(self, collection: str, schema: Schema, values: Values, unknown: Collection[str] = ()) -> bool:
        """Whether a row passes the config's filter, leaving aside the `unknown` columns."""
        if (tests := self._tests.get((collection, schema.fingerprint))) is None:
            rule = self.rules.of(collection)
            if self._draft.collection(collection).fingerprint is None:
                self.rules.check_spelling(collection, schema, self._draft.collection_names())
            tests = self._tests[collection, schema.fingerprint] = rule.row_tests(collection, schema)
        return not tests or all(column in unknown or test(values.get(column)) for column, test in tests)

    def note_schema(
        self,
        collection: entries.Collection,
        schema: Schema,
        emitted: int,
        provenance: Provenance,
        renamed: Mapping[str, str] | None = None,
    ) -> None:
        """Record the schema that a row came under, and its diff if the table has changed."""
        collection.dropped = False
        old, new = collection.fingerprint, schema.fingerprint
        if new != old:
            self._draft.put_schema(schema)
            if not collection.fingerprints:
                collection.since = provenance.committed_at or self._draft.now
            if new not in collection.fingerprints:
                collection.fingerprints.append(new)
            if old and 0 < emitted < collection.emitted:
                return
            collection.fingerprint, collection.rule = new, self.rules.of(collection.name).fingerprint
            if old and (changes := diff(self._draft.schema(old), schema, renamed)):
                self._draft.put_schema_change(
                    SchemaChange(collection.name, old, new, changes, provenance.position, provenance.committed_at)
                )
        collection.emitted = max(collection.emitted, emitted)

    def _filled(self, change: Upsert, previous: Entry | None) -> tuple[Values, list[str]]:
        """The values with UNCHANGED filled in, and the columns for which nothing is known."""
        if change.old_key is not None:
            moved = self._draft.get(record_id(change.collection, change.old_key))
            # When a change of key is sent again, the old key may by now belong to another row.
            if previous is None or stamp_of(previous).streamed != change.version.position:
                previous = moved
        known = from_json(previous.body) if previous and previous.body else {}
        lost = [column for column, value in change.values.items() if value is UNCHANGED and column not in known]
        values = {
            column: known[column] if value is UNCHANGED else value
            for column, value in change.values.items()
            if column not in lost
        }
        return values, lost

    def _report_lost(self, row_id: str, columns: list[str], provenance: Provenance) -> None:
        message = (
            f"{row_id} is indexed without {', '.join(columns)}: the change left out a large value that the index "
            "has never held. Set the table's REPLICA IDENTITY to FULL, or take an incremental snapshot of it."
        )
        self._draft.put_reject(provenance.item, to_json(Reject(provenance.item, "value_unavailable", message)))


def _repeats(previous: Entry | None, stamp: Stamp, change: Upsert, body: str | None) -> bool:
    """Whether this is the record's newest change, sent again."""
    if previous is None or change.version.read or not change.version.position:
        return False
    return (stamp.streamed, previous.body, previous.deleted) == (change.version.position, body, body is None)

"""The entries of the next append, laid over what the index already holds."""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy

from msgspec.json import Decoder

from wakeline.domain import times
from wakeline.domain.change import Provenance
from wakeline.domain.entry import Cause, Collection, Entry, Kind, SchemaChange, SourceProgress
from wakeline.domain.schema import Schema
from wakeline.domain.values import to_json
from wakeline.domain.version import Stamp
from wakeline.index.records.catalog import Catalog
from wakeline.index.records.latest import Latest

_read_stamp = Decoder(Stamp).decode
_NO_STAMP = Stamp()
_NO_STAMP_TEXT = to_json(_NO_STAMP)
"""All that a database that is read directly ever gives."""
_SPILL_AT = 20_000
_NOTICES_KEPT = 20


def stamp_of(entry: Entry | None) -> Stamp:
    return _read_stamp(entry.stamp) if entry and entry.stamp and entry.stamp != _NO_STAMP_TEXT else _NO_STAMP


class Draft:
    """Nothing outside it changes until `append` has been called, so an error on the way leaves no trace."""

    def __init__(self, source: str, latest: Latest, catalog: Catalog, append: Callable[[list[Entry]], None]) -> None:
        self.source = source
        self.catalog = catalog
        self.progress = deepcopy(catalog.sources.get(source, SourceProgress()))
        self.latest = latest
        self._append = append
        self.entries: list[Entry] = []
        self._seen: dict[str, Entry | None] = {}
        self._collections: dict[str, Collection] = {}
        self._schemas: dict[str, Schema] = {}
        self._schema_changes = len(catalog.schema_changes)
        self._now = 0

    @property
    def now(self) -> int:
        """When the next append counts as logged. All in it that has no commit time happens at this one moment."""
        self._now = self._now or times.now()
        return self._now

    def prefetch(self, ids: Iterable[str]) -> None:
        """One lookup for many ids costs little more than for one."""
        wanted = {entry_id for entry_id in ids if entry_id not in self._seen}
        self._seen |= dict.fromkeys(wanted) | self.latest.get(wanted)

    def get(self, entry_id: str) -> Entry | None:
        if entry_id not in self._seen:
            self.prefetch([entry_id])
        return self._seen[entry_id]

    def records(self, collection: str, *, deleted: bool = False) -> Iterator[list[Entry]]:
        """A collection's records as they stand now, in batches.

        A large table's worth of changes is appended in parts, without the source's progress. After a crash the
        source sends the batch again, so whatever is done with these records must be safe to do twice.
        """
        drafted = {entry.id: entry for entry in self.entries if entry.kind == Kind.RECORD}
        for batch in self.latest.scan(Kind.RECORD, collection, deleted=deleted):
            batch = [entry for entry in batch if entry.id not in drafted]
            self._seen |= {entry.id: entry for entry in batch}
            yield batch
            if len(self._seen) > _SPILL_AT:
                self.flush()
        yield [e for e in drafted.values() if e.collection == collection and (deleted or not e.deleted)]

    def collection_names(self) -> list[str]:
        ours = (name for name, collection in self.catalog.collections.items() if collection.source == self.source)
        return sorted({*ours, *self._collections})

    def collection(self, name: str) -> Collection:
        """Changes made to it go into the log."""
        if (collection := self._collections.get(name)) is None:
            stored = self.catalog.collections.get(name)
            # It counts as dropped until it has a row or a schema.
            collection = deepcopy(stored) if stored else Collection(name, self.source, dropped=True)
            self._collections[name] = collection
        return collection

    def schema(self, fingerprint: str) -> Schema:
        return self._schemas.get(fingerprint) or self.catalog.schemas[fingerprint]

    def put_schema(self, schema: Schema) -> None:
        fingerprint = schema.fingerprint
        if fingerprint not in self._schemas and fingerprint not in self.catalog.schemas:
            self._schemas[fingerprint] = schema
            self._put(Entry(Kind.SCHEMA, f"schema:{fingerprint}", "", to_json(schema), fingerprint=fingerprint))

    def put_schema_change(self, change: SchemaChange) -> None:
        self._schema_changes += 1
        change.committed_at = change.committed_at or self.now  # A catalog does not say when it changed.
        entry_id = f"schema_change:{self._schema_changes}"
        self._put(Entry(Kind.SCHEMA_CHANGE, entry_id, self.source, to_json(change), collection=change.collection))

    def put_record(
        self,
        collection: Collection,
        record_id: str,
        key: str | None,
        body: str | None,
        fingerprint: str | None,
        stamp: Stamp,
        cause: Cause,
        provenance: Provenance,
        *,
        deleted: bool = False,
    ) -> None:
        previous = self.get(record_id)
        was_live = previous is not None and not previous.deleted
        stamp_text = _NO_STAMP_TEXT if stamp is _NO_STAMP else to_json(stamp)
        if previous and (previous.deleted, previous.body, previous.fingerprint) == (deleted, body, fingerprint):
            if previous.stamp == stamp_text:
                return
            cause = Cause.CONFIRM
        collection.records += (not deleted) - was_live
        self._put(
            Entry(
                Kind.RECORD,
                record_id,
                self.source,
                body,
                deleted,
                collection.name,
                key,
                fingerprint,
                stamp_text,
                cause,
                provenance.item,
                provenance.position,
                provenance.transaction,
                provenance.committed_at,
            )
        )

    def remove(self, entry: Entry, cause: Cause, provenance: Provenance, stamp: Stamp | None = None) -> None:
        """Delete a record for a reason other than its own delete event."""
        collection, stamp = self.collection(str(entry.collection)), stamp or stamp_of(entry)
        self.put_record(collection, entry.id, entry.key, None, None, stamp, cause, provenance, deleted=True)

    def reject_id(self, item: str) -> str:
        return f"reject:{self.source}:{item}"

    def put_reject(self, item: str, body: str | None) -> None:
        """Without a body, the reject is withdrawn."""
        previous = self.get(self.reject_id(item))
        if body != (previous.body if previous else None):
            self.progress.rejects += (body is not None) - (previous is not None and not previous.deleted)
            self._put(Entry(Kind.REJECT, self.reject_id(item), self.source, body, body is None, item=item))

    def notice(self, text: str) -> None:
        """A lasting warning, for `status`."""
        if text not in self.progress.notices:
            self.progress.notices = [*self.progress.notices, text][-_NOTICES_KEPT:]

    def put_state(self, name: str, value: object) -> None:
        self._put(
            Entry(Kind.STATE, f"state:{self.source}:{name}", self.source, to_json(value), value is None, key=name)
        )

    def flush(self) -> None:
        for name, collection in self._collections.items():
            if collection != self.catalog.collections.get(name):
                body = to_json(collection)
                self._put(Entry(Kind.COLLECTION, f"collection:{name}", self.source, body, collection=name))
        if self.progress != self.catalog.sources.get(self.source):
            self._put(Entry(Kind.SOURCE, f"source:{self.source}", self.source, to_json(self.progress)))
        if self.entries:
            logged_at = self.now
            for entry in self.entries:
                entry.logged_at = logged_at
            self._append(self.entries)
        self.entries, self._seen, self._now = [], {}, 0

    def _put(self, entry: Entry) -> None:
        self.entries.append(entry)
        self._seen[entry.id] = entry

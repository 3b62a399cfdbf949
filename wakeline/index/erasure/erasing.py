"""A purge's two steps in the log. Each is safe to take again, also after the other was cut short."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from dataclasses import replace as with_fields

from msgspec.structs import replace

from wakeline.domain.change import Provenance
from wakeline.domain.document import is_documents
from wakeline.domain.entry import Cause, Entry, Kind
from wakeline.domain.errors import UsageError
from wakeline.domain.names import split_id
from wakeline.domain.values import from_json, to_json
from wakeline.domain.version import Stamp
from wakeline.index.applying.draft import Draft, stamp_of
from wakeline.index.erasure.target import Target
from wakeline.index.erasure.traces import Traces
from wakeline.index.lance import quoted
from wakeline.index.log import retention
from wakeline.index.log.purged import PURGED, purged_id
from wakeline.index.log.table import Log
from wakeline.index.writer import Writer

Count = Callable[[int, int], None]
"""Is told how many of the log's entries have been gone through, and how many are left."""

_READERS_SECONDS = 2.0
"""For the reads that began before the edit, whose files are about to go."""


@dataclass
class Erased:
    versions: int = 0
    """Of records: removed, or written again without a column."""
    live: int = 0
    """Records that were not deleted, so that their source may still have them."""
    payloads: int = 0


class Erasure:
    def __init__(self, target: Target, writer: Writer) -> None:
        """It only reads, and raises if a record is unknown."""
        self._writer, self._log, self._schemas = writer, writer.latest.log, writer.catalog.schemas
        self._source, name = target.collection.source, target.collection.name
        asked, more = target.keys, self._every_key(target) if target.is_whole else self._keys_of_columns(target)
        self._target = target = with_fields(target, keys=[*asked, *more])
        found = self._own_entries()
        self._count, stored = len(found), {split_id(entry_id)[1] for _, entry_id in found}
        self._ids = sorted(f"{name}/{key}" for key in {*stored, *target.keys})
        self._newest = writer.latest.get(set(self._ids), whole=True)
        keys = [from_json(entry.key) for entry in self._newest.values() if entry.key]
        documents = any(is_documents(self._schemas[each]) for each in target.collection.fingerprints)
        self._traces = Traces(target, keys, is_documents=documents)
        unknown = [key for key in asked if key not in stored and f"{name}/{key}" not in self._newest]
        purged = writer.latest.get({purged_id(f"{name}/{key}") for key in unknown})
        for key in (key for key in unknown if purged_id(f"{name}/{key}") not in purged):
            traces = Traces(with_fields(target, keys=[key]), [], is_documents=documents)
            if not any(traces.names(entry) for entry in self._others() if entry.kind == Kind.REJECT):
                remedy = "Nothing was erased. `wakeline export` and the `history` tool give records' ids."
                remedy += " A table file is a collection of its own: name that, with --all." * documents
                raise UsageError(f"The index holds nothing of {name}/{key}.", remedy)

    def announce(self, erased: Erased) -> None:
        """As ordinary entries, so that the views and the counts follow."""
        draft = self._writer.draft(self._source)
        collection = draft.collection(self._target.collection.name)
        if self._target.is_whole:  # A file's is its heading.
            for name in (collection.name, *self._target.former):
                draft.collection(name).description = None
        draft.prefetch([*self._ids, *map(purged_id, self._ids)])
        for record_id in self._ids:
            newest = self._newest.get(record_id)
            stamp, keys = _past_ties(stamp_of(newest)), {purged_id(record_id): None}
            erased.live += bool(newest and not newest.deleted)
            for entry_id, key in (keys | ({record_id: newest.key} if newest and newest.key else {})).items():
                draft.put_record(collection, entry_id, key, None, None, stamp, Cause.PURGE, Provenance(), deleted=True)
        if self._target.columns:
            self._strip_newest(draft)
        theirs = {entry.id for entry in self._others() if self._traces.belongs(entry)}
        for entry in draft.latest.get(theirs, whole=True).values():
            if entry.kind == Kind.REJECT:
                draft.put_reject(str(entry.item), None)
            elif self._traces.belongs(entry):
                draft.put_state(str(entry.key), None)
        draft.put_state("purge", None)  # The newest entry always stays, so it must be none of those.
        draft.flush()

    def removed(self, erased: Erased) -> list[int]:
        own = [seq for seq, _ in self._own_entries()]
        erased.versions += self._count
        return own + [entry.seq for entry in self._others() if self._traces.belongs(entry)]

    def replaced(self, erased: Erased, count: Count) -> Iterator[list[Entry]]:
        for rejects in self._writer.latest.scan(Kind.REJECT):
            # As the log has them, since an earlier target may have changed them.
            ours = self._log.find([entry.seq for entry in rejects if entry.source == self._source])
            if changed := [(entry, clean) for entry in ours if (clean := self._traces.scrubbed(entry)) is not entry]:
                erased.payloads += sum(_has_payload(entry) and not _has_payload(clean) for entry, clean in changed)
                yield [clean for _, clean in changed]
        where, head = f"kind = '{Kind.RECORD}' AND body IS NOT NULL AND {self._target.where}", self._log.head()
        for entries in self._log.read(0, head, where) if self._target.columns else ():
            count(entries[0].seq - 1, head - entries[0].seq + 1)
            if stripped := list(filter(None, map(self._stripped, entries))):
                erased.versions += len(stripped)
                yield stripped
        count(head, 0)

    def _strip_newest(self, draft: Draft) -> None:
        """A delete copies a record's last values from the latest view, and would write the column to the log again."""
        name = self._target.collection.name
        for batch in draft.records(name, deleted=True):
            for e in filter(None, map(self._stripped, batch)):
                kept = e.id, e.key, e.body, e.fingerprint, stamp_of(e)
                draft.put_record(draft.collection(name), *kept, Cause.PURGE, Provenance(), deleted=e.deleted)

    def _stripped(self, entry: Entry) -> Entry | None:
        values, names = from_json(entry.body or "{}"), self._target.columns.get(str(entry.fingerprint))
        if not (held := values.keys() & (names or self._target.column_names)):
            return None
        return replace(entry, body=to_json({name: value for name, value in values.items() if name not in held}))

    def _every_key(self, target: Target) -> set[str]:
        batches = self._log.scan(f"kind = '{Kind.RECORD}' AND {target.where}", ("id",))
        return {split_id(each)[1] for batch in batches for each in batch["id"].to_pylist() if PURGED not in each}

    def _keys_of_columns(self, target: Target) -> set[str]:
        """Where a column was once part of the key, it is in the ids, so those records go whole."""
        schemas, names = self._schemas, target.column_names
        if not any(own & set(schemas[fingerprint].key) for fingerprint, own in target.columns.items()):
            return set()
        batches = self._log.scan(f"kind = '{Kind.RECORD}' AND key IS NOT NULL AND {target.where}", ("id", "key"))
        rows = (row for batch in batches for row in batch.to_pylist())
        return {split_id(row["id"])[1] for row in rows if names & from_json(row["key"]).keys()}

    def _own_entries(self) -> list[tuple[int, str]]:
        """In a table without a key, identical rows are numbered copies, and go together."""
        target, schemas = self._target, self._schemas
        ids = [f"{name}/{key}" for name in (target.collection.name, *target.former) for key in target.keys]
        if not ids:
            return []
        tests = ["true" if target.is_whole else f"id IN ({', '.join(map(quoted, ids))})"]
        if not (target.columns or target.is_whole) and any(
            not schemas[each].key for each in target.collection.fingerprints
        ):
            contents = (each.rpartition(",")[0] for each in ids if "," in each)
            tests += [f"(starts_with(id, {quoted(each + ',')}) AND contains(key, '\"_copy\"'))" for each in contents]
        where = f"kind = '{Kind.RECORD}' AND {target.where} AND ({' OR '.join(tests)})"
        rows = (row for batch in self._log.scan(where, ("seq", "id")) for row in batch.to_pylist())
        return [(row["seq"], row["id"]) for row in rows if PURGED not in row["id"]]

    def _others(self) -> Iterator[Entry]:
        where = f"kind IN ('{Kind.REJECT}', '{Kind.STATE}') AND source = {quoted(self._source)}"
        for entries in self._log.read(0, self._log.head(), where) if self._target.keys else ():
            yield from entries


def erase(log: Log, erasures: Sequence[Erasure], erased: Erased, count: Count) -> None:
    """Once the views have followed what was announced. No earlier state of the index can be read afterwards."""
    removed = {*retention.superseded(log), *(seq for erasure in erasures for seq in erasure.removed(erased))}
    head, trim = log.head(), log.trimmed()
    replaced = (entries for erasure in erasures for entries in erasure.replaced(erased, count))
    log.edit(replace(trim, floor=head, reach=head, purges=trim.purges + 1), sorted(removed), replaced)
    # Again, for whoever started afresh in the middle of that.
    log.edit(replace(log.trimmed(), purges=trim.purges + 2))
    log.shred(_READERS_SECONDS)


def _past_ties(stamp: Stamp) -> Stamp:
    """A stamp admits its own newest change, and sent again that would bring the record back."""
    return replace(stamp, streamed=stamp.streamed and (*stamp.streamed, 0), emitted=stamp.emitted and stamp.emitted + 1)


def _has_payload(reject: Entry) -> bool:
    return bool(from_json(reject.body or "{}").get("payload"))

"""Changes to a whole table, written out as changes to its records so that views and history need know no others.

Each goes by the records' stamps, not by arrival: it may come through another partition than the rows do.
"""

from collections import Counter
from typing import Any, TypeVar

from msgspec.structs import replace

from wakeline.domain import times
from wakeline.domain.change import DropDatabase, Reject, Rename, Sweep, TableChange, Truncate
from wakeline.domain.entry import Cause, Collection, Fence, SchemaChange
from wakeline.domain.names import parent_name
from wakeline.domain.values import to_json
from wakeline.domain.version import moved
from wakeline.index.applying.draft import Draft, stamp_of
from wakeline.index.applying.rereading import withdraw_rejects
from wakeline.index.applying.rows import Rows

C = TypeVar("C", Truncate, Rename)
T = TypeVar("T", bound=TableChange)


def past_fences(draft: Draft, change: T) -> T | None:
    """The change, under its table's present name; None when the table has been emptied since."""
    while fences := draft.collection(change.collection).fences:
        version = change.version
        fence = next((fence for fence in fences if version.precedes(fence.position, fence.emitted)), None)
        if fence is None:
            return change
        if fence.renamed_to is None or (isinstance(change, Truncate) and change.drop):
            return None
        version = replace(version, position=moved(version.position, fence.position))
        change = replace(change, collection=fence.renamed_to, version=version)
    return change


def truncate(draft: Draft, change: Truncate) -> None:
    collection, position = draft.collection(change.collection), change.version.position
    if _is_repeat(collection, change):
        return
    change = _timed(draft, change)
    for batch in draft.records(collection.name):
        for entry in batch:
            if not position or stamp_of(entry).position < position:
                draft.remove(entry, Cause.DROP if change.drop else Cause.TRUNCATE, change.provenance)
    _close(draft, collection, change, {"change": "table_dropped"} if change.drop else None)


def drop_database(draft: Draft, change: DropDatabase) -> None:
    for name in draft.collection_names():
        if parent_name(name) == change.collection:
            truncate(draft, Truncate(name, change.version, change.provenance, drop=True))


def rename(draft: Draft, rows: Rows, change: Rename) -> None:
    old, new, position = draft.collection(change.collection), draft.collection(change.to), change.version.position
    if _is_repeat(old, change):
        return
    change = _timed(draft, change)
    if old.fingerprint:
        rows.note_schema(new, draft.schema(old.fingerprint), change.version.emitted, change.provenance)
        new.fingerprints = list(dict.fromkeys(old.fingerprints + new.fingerprints))
    elif new.fingerprint:
        message = (
            f"{old.name} was renamed to {new.name}, and none of its rows came through the stream. If it has any, "
            f"take an incremental snapshot of {new.name}."
        )
        draft.put_reject(change.provenance.item, to_json(Reject(change.provenance.item, "table_unseen", message)))
    if old.records and rows.rules.of(old.name).fingerprint not in ("", rows.rules.of(new.name).fingerprint):
        draft.notice(
            f"{old.name} is now {new.name}, where the config's choice of rows and columns for the old name does not "
            'apply. Add a [tables] section for the new name, or exclude columns everywhere with [tables."*"].'
        )
    # Deleted rows move too: their stamps keep a resent insert from reviving them under the new name.
    for batch in draft.records(old.name, deleted=True):
        leaving = [
            (entry, new.name + entry.id.removeprefix(old.name))
            for entry in batch
            if (not position or stamp_of(entry).position < position)
            and not (entry.deleted and entry.cause in (Cause.RENAME, Cause.DROP, Cause.TRUNCATE))
        ]
        draft.prefetch(new_id for _, new_id in leaving)
        for entry, new_id in leaving:
            stamp = stamp_of(entry).moved(position) if position else stamp_of(entry)
            if not position or stamp_of(draft.get(new_id)).position < stamp.position:
                rows.restate(entry, new.name, stamp, Cause.RENAME, change.provenance)
            if not entry.deleted:
                draft.remove(entry, Cause.RENAME, change.provenance)
    _close(draft, old, change, {"change": "table_renamed", "to": new.name})


def sweep(draft: Draft, change: Sweep) -> None:
    started, position = change.version.emitted, change.version.position
    swept: Counter[str] = Counter()
    for name in draft.collection_names():
        if parent_name(parent_name(name)) != change.collection:
            continue
        for batch in draft.records(name):
            for entry in batch:
                stamp = stamp_of(entry)
                if (stamp.emitted, stamp.position) < (started, position):
                    stamp = replace(stamp, emitted=started, position=max(stamp.position, position))
                    draft.remove(entry, Cause.SWEEP, change.provenance, stamp)
                    swept[name] += 1
    if swept:
        counts = ", ".join(f"{count:,} of {name}" for name, count in swept.most_common(10))
        draft.notice(
            f"The snapshot of {times.iso(started // 1000)} lacked stored rows, so they were deleted: {counts}. "
            'If snapshots leave out rows or tables on purpose, set snapshots = "partial" for this source.'
        )


def _timed(draft: Draft, change: C) -> C:
    """However many appends it takes, it happened at one moment."""
    provenance = change.provenance
    return replace(change, provenance=replace(provenance, committed_at=provenance.committed_at or draft.now))


def _is_repeat(collection: Collection, change: TableChange) -> bool:
    return any(fence.position == change.version.position for fence in collection.fences)


def _close(draft: Draft, collection: Collection, change: TableChange, ending: dict[str, Any] | None) -> None:
    """Set the fence. It comes last, so that a change that a crash cut short is not taken for a repeat."""
    version, provenance = change.version, change.provenance
    if version.position:
        fence = Fence(version.position, version.emitted, change.to if isinstance(change, Rename) else None)
        fences = sorted([*collection.fences, fence], key=lambda fence: fence.position)
        # Of two emptyings in a row, the later covers all that the earlier does.
        collection.fences = [
            fence
            for fence, following in zip(fences, [*fences[1:], None], strict=True)
            if fence.renamed_to or following is None or following.renamed_to
        ]
    if ending and not collection.dropped:
        draft.put_schema_change(
            SchemaChange(
                collection.name, collection.fingerprint, None, [ending], provenance.position, provenance.committed_at
            )
        )
        collection.dropped = collection.records == 0
        withdraw_rejects(draft, collection.name)

"""A table's key moves to other columns. Its records get their new ids at once, or old and new ids would collide."""

from collections import defaultdict
from dataclasses import replace

from msgspec import structs

from wakeline.domain.change import Delete, KeylessChange, Upsert
from wakeline.domain.entry import Cause, Entry, Fence
from wakeline.domain.names import content_key, record_id
from wakeline.domain.values import Values, from_json, to_json
from wakeline.index.applying.draft import Draft, stamp_of
from wakeline.index.applying.rows import Rows


def follow_key(draft: Draft, rows: Rows, change: Upsert | Delete | KeylessChange) -> bool:
    """Rekey the table if this change shows a new key. False for a change from under an earlier key, sent again."""
    collection, version = draft.collection(change.collection), change.version
    key = tuple(change.key) if isinstance(change, Delete) else change.schema.key
    if collection.fingerprint is None or key == (schema := draft.schema(collection.fingerprint)).key:
        return True
    if collection.rekeyed and version.precedes(collection.rekeyed.position, collection.rekeyed.emitted):
        return False
    if 0 < version.emitted < collection.emitted:  # Late, from a table of this name that has been replaced.
        return True
    schema = replace(schema, key=key) if isinstance(change, Delete) else change.schema
    rows.passes(collection.name, schema, {})  # Raises if the new key is excluded.
    _move_records(draft, change, key)
    rows.note_schema(collection, schema, version.emitted, change.provenance)
    collection.rekeyed = Fence(version.position, version.emitted)
    return True


def _move_records(draft: Draft, change: Upsert | Delete | KeylessChange, key: tuple[str, ...]) -> None:
    """In one append, unlike other changes to a whole table: half done, it could not be told from done."""
    collection, stuck = draft.collection(change.collection), 0
    moves: dict[str, list[tuple[Entry, Values]]] = defaultdict(list)
    for entry in [entry for batch in draft.records(collection.name) for entry in batch]:
        values = from_json(entry.body or "{}")
        if draft.schema(str(entry.fingerprint)).key == key:
            continue
        if values.keys() >= set(key):
            new_key = {column: values[column] for column in key} if key else content_key(values)
            moves[record_id(collection.name, new_key)].append((entry, new_key))
        else:
            stuck += 1
    movable = [group for group in moves.values() if len(group) == 1 or not key]
    stuck += sum(len(group) for group in moves.values()) - sum(map(len, movable))
    draft.prefetch([*moves, *(entry.id for group in movable for entry, _ in group)])
    for group in movable:
        for entry, _ in group:
            draft.remove(entry, Cause.REKEY, change.provenance)
    for group in movable:
        for copy, (entry, new_key) in enumerate(group, 1):
            draft.put_schema(schema := replace(draft.schema(str(entry.fingerprint)), key=key))
            new_key = new_key if key else new_key | {"_copy": copy}
            stamp = structs.replace(stamp_of(entry), copies=0 if key else len(group))
            new_id = record_id(collection.name, new_key)
            draft.put_record(
                collection,
                new_id,
                to_json(new_key),
                entry.body,
                schema.fingerprint,
                stamp,
                Cause.REKEY,
                change.provenance,
            )
    if stuck:
        draft.notice(
            f"The key of {collection.name} is now ({', '.join(key)}), and {stuck:,} stored rows lack it or share it, "
            "so they keep their ids. Unless its columns were only renamed, have Debezium take a new snapshot."
        )

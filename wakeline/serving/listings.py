"""An index's records and rejects, one at a time and all as of one moment."""

from collections.abc import Iterator
from typing import Any

from msgspec import Raw

from wakeline.domain import times
from wakeline.domain.entry import Entry, Kind
from wakeline.domain.names import resolve
from wakeline.domain.rules import Rules
from wakeline.domain.values import from_json
from wakeline.index import lance
from wakeline.index.activity import read_activity
from wakeline.index.folder import IndexFolder
from wakeline.index.frames import Frames, Snapshot
from wakeline.index.log.table import Log
from wakeline.index.records.catalog import Catalog
from wakeline.index.records.latest import Latest
from wakeline.index.records.links import Links, every_link
from wakeline.serving import known_past


def records(
    folder: IndexFolder, name: str | None, link_by: Rules | None = None
) -> tuple[int, Iterator[dict[str, Any]]]:
    """About how many there are, and the records. `key` and `values` are left as the JSON that is stored."""
    folder.manifest()
    catalog, latest = Catalog.read(folder), Latest(folder.latest, Log(folder.log))
    counts = {collection.name: collection.records for collection in catalog.live_collections()}
    collection = None if name is None else resolve(name, counts)
    if link_by is None:
        found = (_record(entry) for batch in latest.scan(Kind.RECORD, collection) for entry in batch)
        return counts[collection] if collection else sum(counts.values()), found
    chosen = [collection] if collection else list(counts)
    return sum(counts[name] for name in chosen), _linked(every_link(catalog.graph(link_by), latest), latest, chosen)


def past_records(
    folder: IndexFolder, name: str | None, rules: Rules, moment: int
) -> tuple[list[str], int, Iterator[dict[str, Any]]]:
    """Warnings of what is not known of that time, about how many records there were, and those as they were."""
    folder.manifest()
    activity, frames = read_activity(folder), Frames(folder, rules)
    present, past = frames.snapshot().catalog, frames.as_of(moment)
    chosen = list(past.graph.schemas) if name is None else [resolve(name, past.graph.schemas)]
    sources = {past.catalog.collections[collection].source for collection in chosen}
    warnings = [known_past.read_until(*late) for late in known_past.unread(moment, present, activity, sources)]
    if early := known_past.unloaded(moment, present, chosen):
        warnings.insert(0, early[0])
    total = sum(past.catalog.collections[collection].records for collection in chosen)
    return warnings, total, (record for collection in chosen for record in _as_they_were(frames, past, collection))


def _as_they_were(frames: Frames, past: Snapshot, collection: str) -> Iterator[dict[str, Any]]:
    hides = past.rules.of(collection).hides_columns
    _, parts = past.history.base(collection, ("id", "collection", "key", "body", "fingerprint"))
    for entry in (entry for part in parts for batch in part.to_batches() for entry in lance.entries(batch)):
        yield _record(entry) | ({"values": past.values(entry)} if hides else {})
    frames.check_whole(past)


def _linked(links: Links, latest: Latest, collections: list[str]) -> Iterator[dict[str, Any]]:
    for collection in collections:
        for batch in latest.scan(Kind.RECORD, collection):
            linked = links.of(collection, [from_json(entry.body or "{}") for entry in batch])
            yield from (_record(entry) | {"links": own} for entry, own in zip(batch, linked, strict=True))


def _record(entry: Entry) -> dict[str, Any]:
    return {
        "id": entry.id,
        "collection": entry.collection,
        "key": Raw(entry.key or "{}"),
        "values": Raw(entry.body or "{}"),
        "fingerprint": entry.fingerprint,
    }


def rejects(folder: IndexFolder) -> Iterator[dict[str, Any]]:
    folder.manifest()
    for batch in Latest(folder.latest, Log(folder.log)).scan(Kind.REJECT):
        for entry in batch:
            yield {
                "source": entry.source,
                **from_json(entry.body or "{}"),
                "rejected_at": times.iso(entry.logged_at),
                "seq": entry.seq,
            }

"""Reading what is known of how records are used."""

from collections.abc import Iterator, Sequence

from msgspec import convert

from wakeline.domain.entry import Entry
from wakeline.domain.names import short_hash
from wakeline.domain.usage import RECALLS, VOTES, Tally, usage_key
from wakeline.index.frames import Snapshot


def key_of(record_id: str) -> str:
    return usage_key(short_hash(record_id))


class Usage:
    """The snapshot must be whole. Records that nothing is known of are left out of its answers."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def tallies(self, keys: Sequence[str]) -> dict[str, Tally]:
        return {key: convert(self._snapshot.values(entry), Tally) for key, entry in self._entries(VOTES, keys)}

    def last_used(self, keys: Sequence[str]) -> dict[str, int]:
        """When each was last recalled or voted on."""
        used: dict[str, int] = {}
        for key, entry in (*self._entries(RECALLS, keys), *self._entries(VOTES, keys)):
            used[key] = max(entry.logged_at, used.get(key, 0))
        return used

    def _entries(self, collection: str, keys: Sequence[str]) -> Iterator[tuple[str, Entry]]:
        if collection in self._snapshot.graph.schemas:
            rows = self._snapshot.rows(collection, [f"{collection}/{key}" for key in keys])
            for entry in self._snapshot.entries(collection, rows[rows >= 0]):
                yield entry.id.removeprefix(f"{collection}/"), entry

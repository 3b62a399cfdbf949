"""A bank's memories in one snapshot."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import Any
from urllib.parse import unquote

import numpy as np
from msgspec import convert

from wakeline.domain.errors import UsageError
from wakeline.domain.memory import Memory, bank_collection
from wakeline.domain.names import is_named, positions_in, record_id, split_id
from wakeline.domain.values import Values
from wakeline.index.frames import Rows, Snapshot
from wakeline.index.frames.clauses import Clause
from wakeline.index.frames.hindsight import Hindsight, Span
from wakeline.shapes.memory import StoredMemory

_AT_ONCE = 2000


class Bank:
    """One that nothing was written to, or that the snapshot hides, is empty."""

    def __init__(self, snapshot: Snapshot, name: str) -> None:
        self.snapshot, self.name, self.collection = snapshot, name, bank_collection(name)
        self.exists = self.collection in snapshot.graph.schemas

    def id_of(self, name: str) -> str:
        return record_id(self.collection, {"name": name})

    def name_in(self, given: str) -> str:
        """A memory's name, from that or from its id."""
        collection, key = split_id(given)
        is_id = key and "." in collection and is_named(self.collection, collection)
        return unquote(key) if is_id else given

    def get(self, name: str) -> Memory | None:
        return next(iter(self.with_ids([self.id_of(name)]).values()), None)

    def with_ids(self, ids: Sequence[str]) -> dict[str, Memory]:
        if not (self.exists and ids):
            return {}
        rows = self.snapshot.rows(self.collection, ids)
        return dict(zip(compress(ids, rows >= 0), self.at(rows[rows >= 0]), strict=True))

    def rows_where(self, *where: Clause) -> Rows:
        if not self.exists:
            return np.empty(0, np.intp)
        return positions_in(
            self.snapshot.slots(self.collection), self.snapshot.passing([self.collection], where).records
        )

    def at(self, rows: Rows) -> Iterator[Memory]:
        for start in range(0, len(rows), _AT_ONCE):
            yield from map(self._memory, self.snapshot.values_at(self.collection, rows[start : start + _AT_ONCE]))

    def where(self, *where: Clause) -> Iterator[Memory]:
        """In no promised order."""
        return self.at(self.rows_where(*where))

    def versions(self, memory: Memory) -> list[Memory]:
        """Oldest first, as far back as history is kept."""
        from wakeline.index.frames.versions import versions

        if memory.version == 1:
            return [memory]
        found = versions(Hindsight(self.snapshot), Span((self.collection,), self.id_of(memory.name)))
        entries = self.snapshot.history.log.take(found.filter(found["op"] != "delete")["seq"].to_list())
        every = (self._memory(self.snapshot.values(entry)) for entry in entries)
        return [*(earlier for earlier in every if earlier.version < memory.version), memory]

    def shown(self, memory: Memory) -> StoredMemory:
        fields: dict[str, Any] = {name: _sparse(getattr(memory, name, None)) for name in StoredMemory.model_fields}
        status = None if memory.status == "active" else memory.status
        fields.update(id=self.id_of(memory.name), status=status)
        return StoredMemory.model_construct(**fields)

    def all_shown(self, memories: Iterable[Memory]) -> list[StoredMemory]:
        return [self.shown(memory) for memory in memories]

    def _memory(self, values: Values) -> Memory:
        if hidden := [name for name in ("text", "said_at") if name not in values]:
            raise UsageError(f"The bank's `{hidden[0]}` is hidden.", "Take it out of `exclude`.", code="forbidden")
        return convert(values, Memory)


def _sparse(value: object) -> object:
    return (list(value) if isinstance(value, tuple) else value) or None

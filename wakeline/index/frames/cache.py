"""Decoded columns, shared by all snapshots, within a bound on memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar, cast

from wakeline.domain.entry import Entry
from wakeline.domain.recent import Recent

if TYPE_CHECKING:
    import polars as pl

_VERSIONS = 3
_SPACING = 2000
_MOST_DERIVED = 256
_MOST_ENTRIES, _SHORT_BODY = 10_000, 2000
_OFTEN_READ = 200


class Field(NamedTuple):
    """A column, and the form in which it is read. Without a name, it is a field of the record's entry."""

    name: str | None
    form: str


ID, SEQ, FINGERPRINT = Field(None, "id"), Field(None, "seq"), Field(None, "fingerprint")
BODY = Field(None, "body")


class Decoded(NamedTuple):
    version: int
    cells: "pl.DataFrame"


class Sized(Protocol):
    def estimated_size(self) -> int | float: ...


T = TypeVar("T", bound=Sized)


def size_of(frame: "pl.DataFrame") -> int:
    """Polars' estimate leaves out the strings' headers."""
    return int(frame.estimated_size()) + 16 * len(frame) * str(frame.dtypes).count("String")


class ColumnCache:
    """A column's newest version is kept, and two older ones for the queries that began before it."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._columns: dict[tuple[str, Field], dict[int, pl.DataFrame]] = {}
        self._sizes: OrderedDict[tuple[str, Field, int], int] = OrderedDict()
        """Of each version, the least lately used first."""
        self._derived: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._entries: Recent[int, Entry] = Recent(_MOST_ENTRIES)
        self._bodies_read: dict[str, tuple[int, int]] = {}
        """From the log, by collection: how many, and their bytes."""
        self._column_bytes = self._derived_bytes = 0
        self._lock = threading.Lock()
        self.loading = threading.Lock()
        """Held while a collection is read whole, so that many queries at once do it once."""

    @property
    def size(self) -> int:
        return self._column_bytes + self._derived_bytes

    def get(self, collection: str, field: Field, version: int) -> Decoded | None:
        """The newest that is no newer than `version`."""
        with self._lock:
            versions = self._columns.get((collection, field), {})
            if (known := max((known for known in versions if known <= version), default=None)) is None:
                return None
            self._sizes.move_to_end((collection, field, known))
            return Decoded(known, versions[known])

    def put(self, collection: str, field: Field, version: int, cells: "pl.DataFrame") -> None:
        if (size := size_of(cells)) > self._limit:
            return
        with self._lock:
            if version in (others := sorted(self._columns.get((collection, field), ()))):
                return
            if len(others) > 1 and others[-1] < min(version, others[-2] + _SPACING):
                self._drop(collection, field, others.pop())
            if len(others) == _VERSIONS:
                self._drop(collection, field, others[0])
            self._columns.setdefault((collection, field), {})[version] = cells
            self._sizes[collection, field, version] = size
            self._column_bytes += size
            self._trim()

    def derived(self, question: Hashable, answer: Callable[[], T]) -> T:
        """Something made of columns, such as a join or an order. `question` must hold their versions."""
        with self._lock:
            if known := self._derived.get(question):
                self._derived.move_to_end(question)
                return cast(T, known[0])
        made = answer()
        size = int(made.estimated_size()) + len(repr(question))
        with self._lock:
            if size <= self._limit // 4 and question not in self._derived:
                self._derived[question] = made, size
                self._derived_bytes += size
                self._trim()
        return made

    def entries(self, seqs: Sequence[int], take: Callable[[list[int]], list[Entry]]) -> list[Entry]:
        """The log's entries never change, so the short ones that were lately shown outlast any write."""
        found = {seq: entry for seq in seqs if (entry := self._entries.get(seq))}
        for entry in take([seq for seq in seqs if seq not in found]):
            found[entry.seq] = entry
            if len(entry.body or "") <= _SHORT_BODY:
                self._entries.put(entry.seq, entry)
        return [found[seq] for seq in seqs]

    def note_read(self, collection: str, entries: Sequence[Entry]) -> None:
        count, size = self._bodies_read.get(collection, (0, 0))
        self._bodies_read[collection] = count + len(entries), size + sum(len((e.body or "").encode()) for e in entries)

    def is_worth_holding(self, collection: str, records: int) -> bool:
        """Its bodies are read often, and all of them would fill at most a quarter of the room."""
        count, size = self._bodies_read.get(collection, (0, 0))
        return count >= _OFTEN_READ and size / count * records <= self._limit // 4

    def _trim(self) -> None:
        """Each write outdates what is derived, so that gets a quarter of the room, and cannot crowd out the columns."""
        while self._derived_bytes > self._limit // 4 or len(self._derived) > _MOST_DERIVED:
            self._derived_bytes -= self._derived.popitem(last=False)[1][1]
        while self.size > self._limit:
            self._drop(*next(filter(self._is_superseded, self._sizes), next(iter(self._sizes))))

    def _is_superseded(self, key: tuple[str, Field, int]) -> bool:
        return key[2] < max(self._columns[key[:2]])

    def _drop(self, collection: str, field: Field, version: int) -> None:
        self._column_bytes -= self._sizes.pop((collection, field, version))
        del self._columns[collection, field][version]
        if not self._columns[collection, field]:
            del self._columns[collection, field]

"""Reading the vector view, from any thread, while another process writes it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from msgspec import Struct
from numpy.typing import NDArray

from wakeline.domain.errors import Unavailable
from wakeline.index import lance
from wakeline.index.damage import DamagedView
from wakeline.index.vectors.array import Hashes, VectorArray, Vectors
from wakeline.index.vectors.view import Coverage, read_coverage

Rows = NDArray[np.int64]

_MOST_RECENT = 4096
_ROUNDING = 1e-5
_MOST_SOUND = 1000


class _Sorted(Struct, frozen=True):
    """Hashes, or LanceDB's row ids, in order, each with its row."""

    hashes: Hashes
    rows: Rows

    def extended(self, hashes: Hashes, rows: Rows) -> "_Sorted":
        order = np.argsort(hashes)
        if not len(self.hashes):
            return _Sorted(hashes[order], rows[order])
        places = np.searchsorted(self.hashes, hashes[order], side="right")
        return _Sorted(np.insert(self.hashes, places, hashes[order]), np.insert(self.rows, places, rows[order]))

    def find(self, hashes: Hashes) -> Rows:
        """-1 for those that are not here."""
        if not len(self.hashes):
            return np.full(len(hashes), -1)
        places = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
        return np.where(self.hashes[places] == hashes, self.rows[places], -1)


_NONE = _Sorted(np.empty(0, np.int64), np.empty(0, np.int64))


class _Held(Struct, frozen=True):
    """The rows up to some moment. It never changes, so queries use it without the lock."""

    array: VectorArray
    hashes: Hashes = _NONE.hashes
    vectors: Vectors = np.empty((0, 0), np.float32)
    settled: _Sorted = _NONE
    recent: _Sorted = _NONE
    """Kept apart, so that a trickle does not move all the others."""

    def grown(self, array: VectorArray, rows: int) -> "_Held":
        hashes, vectors = array.mapped(rows)
        if rows - (first := len(self.settled.rows)) > _MOST_RECENT:
            return _Held(array, hashes, vectors, self.settled.extended(hashes[first:], np.arange(first, rows)))
        recent = self.recent.extended(hashes[len(self.hashes) :], np.arange(len(self.hashes), rows))
        return _Held(array, hashes, vectors, self.settled, recent)


class _Index:
    """The approximate index, in one version of the table."""

    def __init__(self, table: lance.Table, coverage: Coverage) -> None:
        self._table, self._name, self._indexed = table, coverage.table, coverage.indexed
        # Reading all the rows' numbers once takes as long as fetching those of one query's scattered candidates.
        rows = table.search().select(["row"]).with_row_id(True).limit(None).to_arrow()
        self._rows = _NONE.extended(_row_ids(rows), rows["row"].to_numpy())

    def covers(self, coverage: Coverage) -> bool:
        return self._name == coverage.table and self._indexed >= coverage.indexed

    def candidates(self, query: Vectors, limit: int) -> Rows:
        """More than `limit`, as the index's distances are rough. bench/recall.py shows what these numbers buy."""
        probes = 48 + int(self._indexed**0.5) // 6
        search = self._table.search(query, fast_search=True).distance_type("cosine")
        search = search.minimum_nprobes(probes).maximum_nprobes(0).select(["_distance"]).with_row_id(True)
        return self._rows.find(_row_ids(search.limit(limit + limit // 2 + 25).to_arrow()))


class VectorReader:
    """Sees at least the rows of the coverage that it is given. Raises `Unavailable` if that table was replaced."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        self._name = ""
        self._held: _Held | None = None
        self._index: _Index | None = None

    def vectors(self, coverage: Coverage, hashes: Hashes) -> tuple[NDArray[np.bool_], Vectors]:
        """Which of these text hashes have a vector, and one row for each that does, in the order given."""
        if not coverage.rows:
            return np.zeros(len(hashes), np.bool_), np.empty((0, len(coverage.probe)), np.float32)
        with _damage_reported():
            held = self._hold(coverage)
        rows = held.settled.find(hashes)
        missing = rows < 0
        rows[missing] = held.recent.find(hashes[missing])
        found = rows >= 0
        vectors = held.array.take(rows[found], coverage.indexed)
        _require_bounded(vectors[:, ::16])
        return found, vectors

    def nearest(self, coverage: Coverage, query: Vectors, limit: int) -> dict[int, float]:
        """Exact cosines by text hash for the nearest `limit`, best first and then by hash. Some texts may be gone."""
        if not coverage.rows or limit < 1:
            return {}
        with _damage_reported():
            rows = self._approximate(coverage, query, limit) if coverage.indexed else _NONE.rows
            held = self._hold(coverage)
            if len(rows) and rows.max() >= len(held.hashes):  # The index is newer than the caller's coverage.
                held = self._hold(self._latest(coverage))
        with np.errstate(all="ignore"):
            _require_bounded(cosines := held.vectors[coverage.indexed :] @ query)
        tail = coverage.indexed + _best(cosines, limit)
        rows = np.union1d(rows, tail)
        # Unlike a matrix product's, this rounding does not depend on where in the matrix a vector stands.
        cosines, hashes = np.einsum("ij,j->i", held.array.take(rows, coverage.indexed), query), held.hashes[rows]
        _require_bounded(cosines)
        order = np.lexsort((hashes, -cosines))[:limit]
        return dict(zip(hashes[order].tolist(), cosines[order].tolist(), strict=True))

    def _approximate(self, coverage: Coverage, query: Vectors, limit: int) -> Rows:
        if (index := self._index) and index.covers(coverage):
            try:
                return index.candidates(query, limit)
            except (OSError, RuntimeError, ValueError):
                pass  # Compaction removes the files of old versions. Any other fault recurs below.
        index = self._index = _Index(self._open(coverage), coverage)
        return index.candidates(query, limit)

    def _hold(self, coverage: Coverage) -> _Held:
        with self._lock:
            held = self._held if coverage.table == self._name else None
            if held is None or coverage.rows > len(held.hashes):
                array = self._array(coverage, held)
                held = (held or _Held(array)).grown(array, coverage.rows)
                self._name, self._held = coverage.table, held
            return held

    def _array(self, coverage: Coverage, held: _Held | None) -> VectorArray:
        """The writer's flat copy. While that is lost or being made again, a temporary one from the table."""
        folder, dimensions = self.folder / coverage.table, len(coverage.probe)
        if coverage.rows_in_copy(self.folder) >= coverage.rows:
            reusable = held and not (held.array.temporary or held.array.removed)
            return held.array if held and reusable else VectorArray(folder, dimensions)
        if held is None or not held.array.temporary:
            held = _Held(VectorArray(None, dimensions))
        held.array.copy(self._open(coverage), len(held.hashes), coverage.rows)
        return held.array

    def _open(self, coverage: Coverage) -> lance.Table:
        if (table := lance.open_table(self.folder / coverage.table)) is None:
            raise _replaced()
        return table

    def _latest(self, coverage: Coverage) -> Coverage:
        if (latest := read_coverage(self.folder)).table != coverage.table:
            raise _replaced()
        return latest


@contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except Unavailable:
        raise
    except Exception as error:  # Damage shows as anything.
        raise DamagedView("vector") from error


def _require_bounded(values: Vectors) -> None:
    """Unit vectors give nothing above 1, and noise on the disk soon does."""
    if not np.abs(values).max(initial=0) < _MOST_SOUND:
        raise DamagedView("vector")


def _replaced() -> Unavailable:
    return Unavailable("The index's vectors were replaced during this search.", "Search again.")


def _best(cosines: Vectors, limit: int) -> Rows:
    """The positions of the highest `limit`, and of all that may tie with the last of them."""
    if len(cosines) <= limit:
        return np.arange(len(cosines))
    return np.flatnonzero(cosines >= np.partition(cosines, -limit)[-limit] - _ROUNDING)


def _row_ids(rows: pa.Table) -> Rows:
    ids: Rows = rows["_rowid"].to_numpy().view(np.int64)
    return ids

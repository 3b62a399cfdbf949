"""A flat copy of the vector table, by row number, that readers map into memory.

LanceDB takes tens of milliseconds to fetch a thousand scattered rows, and moves them when it compacts. Here a row
never moves, and the files never shrink, so a reader's map stays good whatever the writer does.
"""

import mmap
import os
import tempfile
from io import FileIO
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from wakeline.index import lance

Vectors = NDArray[np.float32]
Hashes = NDArray[np.int64]

_NAMES = ("hashes.i64", "vectors.f32")
_ROWS_PER_COPY = 50_000
_RESIDENT_BYTES = 256 << 20


def holds(folder: Path, dimensions: int) -> int:
    """How many rows the files have room for. Only the coverage says how many of those are good."""
    hashes, vectors = ((folder / name).stat().st_size if (folder / name).exists() else 0 for name in _NAMES)
    return min(hashes // 8, vectors // (4 * dimensions))


def _read(file: FileIO, width: int, start: int, end: int) -> memoryview:
    """Through a map of its own, which ends with the result and does not move the file's position."""
    if start == end:
        return memoryview(b"")
    return memoryview(mmap.mmap(file.fileno(), end * width, access=mmap.ACCESS_READ))[start * width :]


class VectorArray:
    def __init__(self, folder: Path | None, dimensions: int, *, writable: bool = False) -> None:
        """Without a folder the files are temporary."""
        self.temporary = folder is None
        self._dimensions = dimensions
        self._hashes: Hashes = np.empty(0, np.int64)
        self._vectors: Vectors = np.empty((0, dimensions), np.float32)
        self._pages: mmap.mmap | None = None
        self._files: list[FileIO] = []
        for name in _NAMES:
            if folder is None:
                self._files.append(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
                continue
            if writable:
                (folder / name).touch()
            self._files.append(FileIO(folder / name, "r+" if writable else "r"))

    def write(self, start: int, hashes: Hashes, vectors: Vectors) -> None:
        columns: tuple[np.ndarray, ...] = hashes, vectors
        for file, values in zip(self._files, columns, strict=True):
            width, end = values[:1].nbytes, start + len(values)
            if os.fstat(file.fileno()).st_size < end * width:
                file.truncate((end + end // 8) * width)  # Room to spare, so that readers seldom map it anew.
            file.seek(start * width)
            rest = np.ascontiguousarray(values).data.cast("B")
            while rest:
                rest = rest[file.write(rest) :]

    def copy(self, table: lance.Table, start: int, end: int) -> None:
        for low in range(start, end, _ROWS_PER_COPY):
            where = f"`row` >= {low} AND `row` < {min(low + _ROWS_PER_COPY, end)}"
            rows = table.search().where(where).limit(None).to_arrow().sort_by("row")
            vectors = rows["vector"].combine_chunks().flatten().to_numpy().reshape(-1, self._dimensions)
            self.write(low, rows["hash"].to_numpy(), vectors)

    def read_hashes(self, start: int, end: int) -> Hashes:
        return np.frombuffer(_read(self._files[0], 8, start, end), np.int64)

    def read(self, rows: NDArray[np.intp]) -> tuple[Hashes, Vectors]:
        """Some rows, which are in order. Another thread may be writing later ones."""
        end = int(rows[-1]) + 1
        values = np.frombuffer(_read(self._files[1], 4 * self._dimensions, 0, end), np.float32)
        return self.read_hashes(0, end)[rows], values.reshape(end, -1)[rows]

    def as_arrow(self, start: int, end: int) -> pa.Table:
        """Rows as the table holds them. Another thread may be writing later ones."""
        values = np.frombuffer(_read(self._files[1], 4 * self._dimensions, start, end), np.float32)
        vectors = pa.FixedSizeListArray.from_arrays(pa.array(values), self._dimensions)
        return pa.table({"row": np.arange(start, end), "hash": self.read_hashes(start, end), "vector": vectors})

    def checksum(self, start: int, end: int, before: int = 0) -> int:
        """Given that of the rows before `start`."""
        for low in range(start, end, _ROWS_PER_COPY):
            for file, width in zip(self._files, (8, 4 * self._dimensions), strict=True):
                words = np.frombuffer(_read(file, width, low, min(low + _ROWS_PER_COPY, end)), np.uint32)
                before += int(words.sum(dtype=np.uint64))
        return before % (1 << 63)

    def sync(self) -> None:
        for file in self._files:
            os.fsync(file.fileno())

    @property
    def removed(self) -> bool:
        return not all(os.fstat(file.fileno()).st_nlink for file in self._files)

    def mapped(self, rows: int) -> tuple[Hashes, Vectors]:
        """The first `rows`. Not thread-safe, though what it returns is."""
        if rows > min(len(self._hashes), len(self._vectors)):
            hashes, self._pages = (mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) for file in self._files)
            room = len(self._pages) // (4 * self._dimensions)
            self._hashes = np.frombuffer(hashes, np.int64, len(hashes) // 8)
            self._vectors = np.frombuffer(self._pages, np.float32, room * self._dimensions).reshape(room, -1)
        return self._hashes[:rows], self._vectors[:rows]

    def take(self, rows: NDArray[np.int64], keep_from: int) -> Vectors:
        """Rows that were mapped. In a large file, the pages before `keep_from` are left to the system's cache."""
        pages, width = self._pages, 4 * self._dimensions
        if pages is None or keep_from * width <= _RESIDENT_BYTES:
            return self._vectors.take(rows, axis=0)
        # One touch can map megabytes, so a few scattered queries would put the whole file in this process.
        vectors, windows = np.empty((len(rows), self._dimensions), np.float32), rows * width // _RESIDENT_BYTES
        for window in np.unique(windows).tolist():
            some = windows == window
            vectors[some] = self._vectors.take(rows[some], axis=0)
            start = window * _RESIDENT_BYTES
            if start < keep_from * width:
                pages.madvise(mmap.MADV_DONTNEED, start, min(_RESIDENT_BYTES, keep_from * width - start))
        return vectors

    def __del__(self) -> None:
        for file in self._files:
            file.close()

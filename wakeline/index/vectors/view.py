"""The vector view: one LanceDB table for each model, keyed by the hash of the text, so equal texts share a vector.

Which chunks have been through the embedder is a few ranges of their serials. All the others are pending.
New vectors go to the flat copy, which is all that readers need of them. The table takes them later, in bulk.
"""

import datetime as dt
import secrets
import shutil
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from lancedb.index import IvfRq, IvfSq
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray
from xxhash import xxh3_64_hexdigest

from wakeline.domain.values import to_json
from wakeline.index import lance, spans
from wakeline.index.folder import IndexFolder, ModelChoice, read_json, write_json
from wakeline.index.spans import Spans
from wakeline.index.text.view import Mark
from wakeline.index.vectors import array as vector_array
from wakeline.index.vectors.array import Hashes, VectorArray, Vectors

PROBE = "A lighthouse keeper counts 42 ships. 등대지기는 배를 센다."
"""Its vector shows whether a name still stands for the same model. Part of the view's format."""
COVERAGE = "coverage.json"
_SAME_MODEL = 0.95
EXACT_UP_TO = 30_000
"""Vectors searched exactly, in memory, before they are put under an approximate index."""
_ROWS_PER_APPEND = 5_000
_APPENDS_PER_COMPACTION = 200
_MOST_UNSORTED = 20_000
_MOST_SPANS = 64
_KEEP_VERSIONS = dt.timedelta(minutes=1)
_ROWS_PER_COPY = 20_000


class Coverage(Struct):
    table: str = ""
    """The table's folder. New whenever the model's name turns out to stand for other weights."""
    probe: list[float] = []
    rows: int = 0
    copied: int = 0
    """Rows that are also in the flat copy. All of them, once a writer has opened the folder."""
    checksum: int | None = None
    """Of those, if they are all."""
    indexed: int = 0
    trained_on: int = 0
    generation: str = ""
    done: Spans = []

    def pending(self, text: Mark) -> Spans:
        """The serials that have yet to be embedded."""
        return spans.gaps(self.done if self.generation == text.generation else [], text.serial)

    def fits(self, probe: Vectors) -> bool:
        return len(probe) == len(self.probe) and float(probe @ np.array(self.probe)) >= _SAME_MODEL

    def rows_in_copy(self, folder: Path) -> int:
        """Those that were copied, less any that the files in the model's `folder` have lost."""
        return self.copied and min(self.copied, vector_array.holds(folder / self.table, len(self.probe)))

    def save(self, folder: Path) -> None:
        write_json(folder / COVERAGE, self)


def model_folder(folder: IndexFolder, model: ModelChoice) -> Path:
    """An endpoint may move without the vectors changing, so its address is no part of the name."""
    identity = [model.name, model.endpoint is not None, model.passage_prefix]
    return folder.vectors / xxh3_64_hexdigest(to_json(identity).encode())


def read_coverage(folder: Path) -> Coverage:
    return read_json(folder / COVERAGE, Coverage) or Coverage()


def _index_for(rows: int, dimensions: int) -> IvfRq | IvfSq:
    """Three bits a dimension keep a million vectors within LanceDB's cache, but need long vectors in whole bytes."""
    if dimensions >= 128 and dimensions % 8 == 0:
        return IvfRq(distance_type="cosine", num_partitions=int(rows**0.5), num_bits=3)
    return IvfSq(distance_type="cosine", num_partitions=int(rows**0.5))


def new_table(folder: Path, dimensions: int) -> lance.Table:
    columns = [("row", pa.int64()), ("hash", pa.int64()), ("vector", pa.list_(pa.float32(), dimensions))]
    return lance.create_table(folder, pa.schema(columns))


def _copy_rows(source: VectorArray, rows: NDArray[np.intp], to: VectorArray, at: int) -> None:
    """`rows` are in order."""
    for start in range(0, len(rows), _ROWS_PER_COPY):
        to.write(at + start, *source.read(rows[start : start + _ROWS_PER_COPY]))
    to.sync()


class VectorWriter:
    """One thread appends, and one other may `tidy` or `collect` meanwhile."""

    def __init__(self, folder: Path, probe: Vectors) -> None:
        self._folder = folder
        self._saving = threading.Lock()
        self._switching = threading.Lock()
        self._asked: set[int] | None = None
        """While dead vectors are collected: the hashes that have been asked for since, and so are live again."""
        self._switched_at: float | None = None
        """Set while the table from before a collection is kept for its readers."""
        self._appends = 0
        self.coverage = read_coverage(folder)
        table = lance.open_table(folder / self.coverage.table) if self.coverage.fits(probe) else None
        if table is None:
            shutil.rmtree(folder, ignore_errors=True)
            self.coverage = Coverage(table=secrets.token_hex(8), probe=probe.tolist())
            table = new_table(folder / self.coverage.table, len(probe))
        self._table, self._stored = table, int(table.count_rows())
        self._array = self._whole_copy()
        self._sorted = np.sort(self._array.read_hashes(0, self.coverage.rows))
        self._unsorted: set[int] = set()
        self._drop_other_tables()

    def _whole_copy(self) -> VectorArray:
        """The flat copy, with whatever only the table has. Rows that neither has are embedded again."""
        coverage, dimensions = self.coverage, len(self.coverage.probe)
        coverage.copied = coverage.rows_in_copy(self._folder)
        if (rows := max(self._stored, coverage.copied)) < coverage.rows:
            coverage.done = []
        if not coverage.copied == coverage.rows == rows:
            coverage.checksum = None
        coverage.rows = rows
        self._save()  # First, as the size of a copy that is half made says nothing of its content.
        array = VectorArray(self._folder / coverage.table, dimensions, writable=True)
        if coverage.copied < rows:
            array.copy(self._table, coverage.copied, rows)
            array.sync()
            coverage.copied = rows
        if coverage.checksum is None:
            coverage.checksum = array.checksum(0, rows)
            self._save()
        return array

    def has(self, text_hash: int) -> bool:
        with self._switching:
            if self._asked is not None:
                self._asked.add(text_hash)
            place = self._sorted.searchsorted(text_hash)
            return text_hash in self._unsorted or text_hash in self._sorted[place : place + 1].tolist()

    def add(self, hashes: Sequence[int], vectors: Vectors, generation: str, done: Spans) -> None:
        """Append and tidy, for a caller that fills a view in bulk and can wait."""
        self.append(hashes, vectors, generation, done)
        self.tidy()

    def append(self, hashes: Sequence[int], vectors: Vectors, generation: str, done: Spans) -> None:
        """The vectors are durable before their serials count as done."""
        with self._switching:
            self._append(hashes, vectors, generation, done)

    def _append(self, hashes: Sequence[int], vectors: Vectors, generation: str, done: Spans) -> None:
        coverage = self.coverage
        if hashes:
            self._array.write(coverage.rows, np.array(hashes, np.int64), vectors.astype(np.float32, copy=False))
            self._array.sync()
            self._remember(hashes)
        done = spans.joined(coverage.done if coverage.generation == generation else [], done)
        with self._saving:
            coverage.checksum = self._array.checksum(coverage.rows, coverage.rows + len(hashes), coverage.checksum or 0)
            coverage.rows = coverage.copied = coverage.rows + len(hashes)
            # Forgetting a range costs only a second look at it, while each one kept slows every count.
            coverage.done = sorted(sorted(done, key=lambda span: span[0] - span[1])[:_MOST_SPANS])
            coverage.generation = generation
            self._save()

    def _remember(self, hashes: Sequence[int]) -> None:
        self._unsorted.update(hashes)
        if len(self._unsorted) > _MOST_UNSORTED:
            more = np.sort(np.fromiter(self._unsorted, np.int64))
            self._sorted, self._unsorted = np.insert(self._sorted, self._sorted.searchsorted(more), more), set()

    @property
    def is_untidy(self) -> bool:
        rows = self.coverage.rows
        is_behind = rows - self._stored >= _ROWS_PER_APPEND and self._switched_at is None
        return is_behind or rows - self.coverage.indexed > EXACT_UP_TO or self._has_unread_table

    @property
    def _has_unread_table(self) -> bool:
        return self._switched_at is not None and time.monotonic() - self._switched_at > _KEEP_VERSIONS.total_seconds()

    def collect(self, wanted: Callable[[], Hashes]) -> None:
        """Move the live vectors to a new table, and switch to it. `wanted` must look at the texts only when called."""
        self._drop_other_tables()
        with self._switching:
            self._asked, rows = (asked := set[int]()), self.coverage.rows
        try:
            self._switch(np.isin(self._array.read_hashes(0, rows), wanted()), asked)
        finally:
            with self._switching:
                self._asked = None
            self._switched_at = time.monotonic()

    def _switch(self, is_kept: NDArray[np.bool_], asked: set[int]) -> None:
        coverage, rows, name = self.coverage, len(is_kept), secrets.token_hex(8)
        dimensions = len(coverage.probe)
        table, kept = new_table(self._folder / name, dimensions), int(is_kept.sum())
        array = VectorArray(self._folder / name, dimensions, writable=True)
        _copy_rows(self._array, np.flatnonzero(is_kept), array, 0)
        # Without an index, readers need only the flat copy, so the table is filled once the old one has gone.
        if indexed := kept if kept > EXACT_UP_TO else 0:
            table.add(array.as_arrow(0, kept))
            table.create_index("vector", config=_index_for(kept, dimensions))
        checksum = array.checksum(0, kept)
        with self._switching:
            revived = np.isin(self._array.read_hashes(0, rows), np.fromiter(asked, np.int64)) & ~is_kept
            late = np.concatenate([np.flatnonzero(revived), np.arange(rows, coverage.rows)])
            _copy_rows(self._array, late, array, kept)
            rows = kept + len(late)
            coverage = replace(coverage, table=name, rows=rows, copied=rows, indexed=indexed, trained_on=indexed)
            coverage.checksum = array.checksum(kept, rows, checksum)
            coverage.save(self._folder)
            self.coverage, self._table, self._array, self._stored, self._appends = coverage, table, array, indexed, 0
            self._sorted, self._unsorted = np.sort(array.read_hashes(0, rows)), set()

    def _drop_other_tables(self) -> None:
        self._switched_at = None
        for folder in self._folder.iterdir():
            if folder.is_dir() and folder.name != self.coverage.table:
                shutil.rmtree(folder, ignore_errors=True)

    def tidy(self) -> None:
        """Give the table the rows that it lacks, and index and compact it if that is due. It can take minutes."""
        coverage = self.coverage
        if self._has_unread_table:
            self._drop_other_tables()
        with self._saving:
            rows, trained_on = coverage.rows, coverage.trained_on
        if rows > self._stored:
            self._table.add(self._array.as_arrow(self._stored, rows))
            self._stored, self._appends = rows, self._appends + 1
        if self._appends < _APPENDS_PER_COMPACTION and rows - coverage.indexed <= EXACT_UP_TO:
            return
        if rows > max(EXACT_UP_TO, 4 * trained_on):
            self._table.create_index("vector", config=_index_for(rows, len(coverage.probe)))
            trained_on = rows
        lance.compact(self._table, _KEEP_VERSIONS)
        self._appends = 0
        with self._saving:
            coverage.trained_on, coverage.indexed = trained_on, rows if trained_on else 0
            self._save()

    def _save(self) -> None:
        self.coverage.save(self._folder)

"""Vectors to the bucket and from it, so that only one machine embeds a text."""

import shutil
import time
from pathlib import Path

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from wakeline.domain.errors import Unavailable
from wakeline.index import lance, spans
from wakeline.index.bucket.state import SharedVectors
from wakeline.index.bucket.store import Bucket
from wakeline.index.bucket.term import Term
from wakeline.index.folder import IndexFolder, read_json, write_json
from wakeline.index.log.table import KEEP_VERSIONS
from wakeline.index.text.view import TextSnapshot
from wakeline.index.vectors.array import Hashes, VectorArray
from wakeline.index.vectors.view import VectorWriter, model_folder, read_coverage

_AT_ONCE = 20_000
_APPENDS_PER_COMPACTION = 100
_REST = 4
"""Times as long as a look through the pending sections took."""


class VectorUpload:
    def __init__(self, folder: IndexFolder, bucket: Bucket, term: Term) -> None:
        self._folder, self._bucket, self._term = folder, bucket, term
        self._tables: dict[str, lance.Table] = {}
        self._is_swept = False

    def advance(self) -> None:
        """The local table's new rows; or all of them to a new table, if they are not those that the bucket has."""
        model, state = self._folder.manifest().model, self._term.state
        shared = self._uploaded(model_folder(self._folder, model), state.vectors) if model else None
        if (model, shared) != (state.model, state.vectors) or not self._is_swept:
            self._is_swept &= (shared and shared.table) == (state.vectors and state.vectors.table)
            self._term.update(lambda state: replace(state, model=model, vectors=shared))
        if not self._is_swept:
            self._bucket.sweep("vectors", state.term, shared.table if shared else None)
            self._is_swept = True

    def _uploaded(self, folder: Path, shared: SharedVectors | None) -> SharedVectors | None:
        coverage = read_coverage(folder)
        place, dimensions, origin = (
            folder / coverage.table,
            len(coverage.probe),
            (self._term.state.machine, coverage.table),
        )
        if not (rows := coverage.rows_in_copy(folder)):
            return None
        array = VectorArray(place, dimensions)
        hashes = array.read_hashes(0, rows)
        if (
            not shared
            or shared.origin != origin
            or hashes[shared.rows - 1 : shared.rows].tolist() != [shared.last_hash]
        ):
            self._is_swept = False
            name, table = self._bucket.create_table("vectors", self._term.state.term, array.as_arrow(0, 1).schema)
            shared, self._tables = SharedVectors(name, coverage.probe, origin), {name: table}
        for start in range(shared.rows, rows, _AT_ONCE):
            if shared.table not in self._tables:
                self._tables = {shared.table: self._bucket.open_table(shared.table)}
            part, table = array.as_arrow(start, min(rows, start + _AT_ONCE)), self._tables[shared.table]
            with self._bucket.reached():
                if table.add(part).version % _APPENDS_PER_COMPACTION == 0:
                    lance.compact(table, KEEP_VERSIONS, target_rows_per_fragment=_AT_ONCE // 4)
        return replace(shared, rows=rows, last_hash=int(hashes[-1]))


class _Fetched(Struct):
    table: str = ""
    rows: int = 0
    local_rows: int = 0
    """Fewer than these mean that the view has lost some."""


class VectorCopy:
    """Whoever makes one is alone in writing this model's vectors."""

    def __init__(self, folder: Path, bucket: Bucket, shared: SharedVectors) -> None:
        self.folder, self._bucket, self._file = folder, bucket, folder / "fetched.json"
        self.view = VectorWriter(folder, np.array(shared.probe, np.float32))
        fetched = read_json(self._file, _Fetched) or _Fetched()
        self._fetched = fetched if fetched.local_rows <= self.view.coverage.rows else _Fetched()
        self._tables: dict[str, lance.Table] = {}
        self._looked_at: object = None
        self._rested_at = 0.0

    def fits(self, shared: SharedVectors) -> bool:
        """False if the model's name now stands for other weights, or the view has been deleted."""
        return self.view.coverage.fits(np.array(shared.probe, np.float32)) and self.folder.exists()

    def fetch(self, shared: SharedVectors) -> None:
        """A new table in the bucket also says which vectors are of no more use."""
        is_new, seen = shared.table != self._fetched.table, [np.empty(0, np.int64)]
        if not is_new and shared.rows <= self._fetched.rows:
            return
        for start in range(0 if is_new else self._fetched.rows, shared.rows, _AT_ONCE):
            seen.append(self._fetch(shared, start, min(shared.rows, start + _AT_ONCE)))
        if is_new and len(wanted := np.unique(np.concatenate(seen))) < self.view.coverage.rows:
            self.view.collect(lambda: wanted)
        self._fetched = _Fetched(shared.table, shared.rows, self.view.coverage.rows)
        write_json(self._file, self._fetched, durable=False)

    def match(self, text: TextSnapshot) -> None:
        """Count as done the sections whose vectors have all come."""
        began, view = time.monotonic(), self.view
        now = (text.mark.generation, text.mark.serial, view.coverage.table, view.coverage.rows)
        if now == self._looked_at or began < self._rested_at:
            return
        waiting = view.coverage.pending(text.mark)
        while waiting:
            sections = list(text.newest(waiting, _AT_ONCE))
            unmet = [s.serial for s in sections if not all(view.has(p.text_hash) for p in s.passages if p.text_hash)]
            lowest = sections[-1].serial if sections else 1
            passed = spans.without(waiting, [(1, lowest - 1)] if lowest > 1 else [])
            if done := spans.without(passed, spans.joined([], [(serial, serial) for serial in unmet])):
                view.append([], np.empty((0, 0), np.float32), text.mark.generation, done)
            waiting = spans.without(waiting, passed)
        self._looked_at, self._rested_at = now, time.monotonic() + _REST * (time.monotonic() - began)

    def _fetch(self, shared: SharedVectors, start: int, end: int) -> Hashes:
        if shared.table not in self._tables:
            self._tables = {shared.table: self._bucket.open_table(shared.table)}
        with self._bucket.reached():
            (table := self._tables[shared.table]).checkout_latest()
            rows = table.search().offset(start).limit(end - start).to_arrow()
            if not np.array_equal(rows["row"].to_numpy(), np.arange(start, end)):  # A crash has left some twice.
                rows = table.search().where(f"`row` >= {start} AND `row` < {end}").limit(None).to_arrow()
        if len(np.unique(rows["row"])) < end - start:
            raise Unavailable(
                f"The bucket at {self._bucket.url} lacks vectors.", "Run `wakeline reindex` on the writer."
            )
        hashes, firsts = np.unique(rows["hash"].to_numpy(), return_index=True)
        lacking = np.array([not self.view.has(each) for each in hashes.tolist()], np.bool_)
        vectors = rows["vector"].combine_chunks().flatten().to_numpy().reshape(len(rows), -1)
        self.view.append(hashes[lacking].tolist(), vectors[firsts[lacking]], self.view.coverage.generation, [])
        return hashes


def drop_other_models(folder: IndexFolder, kept: Path | None) -> None:
    for other in set(folder.vectors.glob("*")) - {kept}:
        shutil.rmtree(other, ignore_errors=True)

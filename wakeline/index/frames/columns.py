"""A collection's columns at a snapshot: a base, with the log's later entries laid over it.

Each is a frame of `slot`, `present` and `value`, sorted by slot, so those of one snapshot line up however they were
made. A cell that is present and has no value is not of the column's type.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from itertools import pairwise

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from wakeline.domain.errors import UsageError
from wakeline.domain.names import hashes, positions_in
from wakeline.index.damage import DamagedView
from wakeline.index.frames.cache import Field
from wakeline.index.frames.decoding import decode
from wakeline.index.frames.snapshot import Snapshot

Columns = dict[Field, pl.DataFrame]

_MOST_BYTES = 800 << 20
_ALWAYS_CAUGHT_UP = 60_000
_MOST_RUNS = 32
_PACKED_EVERY = 2000
_NO_RECORDS = pl.DataFrame(
    schema={"slot": pl.Int64, "seq": pl.Int64, **dict.fromkeys(("id", "body", "fingerprint"), pl.String)}
)


def columns(snapshot: Snapshot, collection: str, fields: Collection[Field]) -> Columns:
    found = _from_cache(snapshot, collection, fields)
    if missing := [field for field in fields if field not in found]:
        with snapshot.cache.loading:
            found |= _from_cache(snapshot, collection, missing)
            if missing := [field for field in missing if field not in found]:
                seq, parts = snapshot.history.base(collection, _needed(missing))
                try:
                    whole = _whole(collection, parts, missing)
                except DamagedView:  # The log has all that it held.
                    seq, whole = 0, _whole(collection, (), missing)
                found |= _caught_up(snapshot, collection, whole, seq)
    return found


def _needed(fields: Iterable[Field]) -> list[str]:
    return ["slot", *sorted({field.form if field.name is None else "body" for field in fields})]


def _from_cache(snapshot: Snapshot, collection: str, fields: Iterable[Field]) -> Columns:
    version = snapshot.history.version(collection)
    by_version: dict[int, Columns] = defaultdict(dict)
    for field in fields:
        known = snapshot.cache.get(snapshot.history.label(collection), field, version)
        if known and version - known.version <= max(_ALWAYS_CAUGHT_UP, len(known.cells) // 2):
            by_version[known.version][field] = known.cells
    found = by_version.pop(version, {})
    for seq, older in by_version.items():
        found |= _caught_up(snapshot, collection, older, seq)
    return found


def _whole(collection: str, parts: Iterable[pa.Table], fields: Collection[Field]) -> Columns:
    decoded, size = [], 0
    for part in parts:
        decoded.append(decode(pl.DataFrame(part), fields))
        if (size := size + sum(int(cells.estimated_size()) for cells in decoded[-1].values())) > _MOST_BYTES:
            names = ", ".join(sorted({field.name or "id" for field in fields}))
            raise UsageError(
                f"The columns ({names}) of {collection} hold more than the {_MOST_BYTES >> 20} MB that can be tested.",
                "Test shorter columns, and put long text in the query.",
            )
    decoded = decoded or [decode(_NO_RECORDS, fields)]
    slots = pl.concat([next(iter(part.values()))["slot"] for part in decoded], rechunk=True)
    slots, whole = slots.gather(order := slots.arg_sort()), {}
    for field in fields:
        cells = pl.concat([part.pop(field).drop("slot") for part in decoded], rechunk=True)[order]
        whole[field] = _packed(cells).insert_column(0, slots)
    return whole


def _packed(cells: pl.DataFrame) -> pl.DataFrame:
    """With its texts copied in order, which makes scans several times faster and frees those that were replaced."""
    return cells.with_columns(pl.col(pl.String) + "")


def _caught_up(snapshot: Snapshot, collection: str, base: Columns, seq: int) -> Columns:
    for entries in filter(len, snapshot.history.changes(collection, seq)):
        slots = hashes(entries["id"].to_pylist())
        changed, from_end = np.unique(slots[::-1], return_index=True)
        newest = pl.DataFrame(entries)[len(slots) - 1 - from_end].with_columns(slot=pl.Series(changed))
        tail = decode(newest.filter(~newest["deleted"]), base)
        old, new = (next(iter(side.values()))["slot"] for side in (base, tail))
        merge = _merger(_merged(old.to_numpy(), changed, new.to_numpy()))
        slot = merge(old, new)
        base = {
            field: pl.DataFrame([slot, *(merge(cells[part], tail[field][part]) for part in ("present", "value"))])
            for field, cells in base.items()
        }
    if (version := snapshot.history.version(collection)) // _PACKED_EVERY > seq // _PACKED_EVERY:
        base = {field: _packed(cells) for field, cells in base.items()}
    for field, cells in base.items():
        snapshot.cache.put(snapshot.history.label(collection), field, version, cells)
    return base


def _merger(order: NDArray[np.uint32]) -> Callable[[pl.Series, pl.Series], pl.Series]:
    """After a few changes the rows to take lie in a few runs, which are copied whole."""
    starts = [0, *(np.flatnonzero(order[1:] != order[:-1] + 1)[:_MOST_RUNS] + 1).tolist(), len(order)]

    def merge(old: pl.Series, new: pl.Series) -> pl.Series:
        both = pl.concat([old, new], rechunk=False)
        if len(starts) > _MOST_RUNS or not len(order):
            return both.rechunk().gather(order)
        return pl.concat([both.slice(int(order[at]), end - at) for at, end in pairwise(starts)], rechunk=True)

    return merge


def _merged(old: NDArray[np.int64], changed: NDArray[np.int64], new: NDArray[np.int64]) -> NDArray[np.uint32]:
    """The rows to take from the old followed by the new, so that slots stay sorted and no changed one stays."""
    gone = positions_in(old, changed)
    gone = gone[gone >= 0]
    places = np.searchsorted(old, new)
    kept = np.delete(np.arange(len(old), dtype=np.uint32), gone)
    return np.insert(kept, places - np.searchsorted(gone, places), len(old) + np.arange(len(new)))

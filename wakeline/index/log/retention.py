"""Removing from the log what later entries have replaced, once it is old enough.

Each id keeps its newest entry, deleted or not, so its stamp survives and a view ends right from any mark.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pyarrow.compute as pc
from msgspec.structs import replace
from numpy.typing import NDArray

from wakeline.domain import times
from wakeline.domain.entry import Cause, Kind
from wakeline.index.log.table import Log
from wakeline.index.records.latest import Latest

if TYPE_CHECKING:
    import polars as pl

_PROGRESS_SECONDS = 60
_CATALOG_SECONDS = 3600
"""As long as a cursor lasts."""
_LEAST_ENTRIES, _LEAST_SHARE = 1000, 0.05
"""Of bookkeeping that is worth an edit, after which every reader must find the entries' places anew."""
_ENTRIES_AT_ONCE = 5_000_000
_PROGRESS = f"kind IN ('{Kind.SOURCE}', '{Kind.STATE}')"
_LOGGED = "arrow_cast(logged_at, 'Int64')"
_READ = ("seq", "id", "kind", "cause", "committed_at", "logged_at")


def interval(keep_seconds: float | None) -> float:
    """Seconds between two trims."""
    return min(3600, max(60, (keep_seconds or 0) / 10))


def trim(log: Log, latest: Latest, keep_seconds: float | None) -> bool:
    """True if the log was altered. Without a retention, only bookkeeping goes."""
    now, rows, old = times.now(), log.count(), log.trimmed()
    age = _CATALOG_SECONDS if keep_seconds is None else keep_seconds
    horizon = max(0, now - round(age * 1e6))
    floor = _logged_before(log, horizon, old.floor, latest.seq)
    reach = _logged_before(log, now - _PROGRESS_SECONDS * 1_000_000, max(floor, old.reach), latest.seq)
    others = f"kind != '{Kind.RECORD}'" if keep_seconds is None else "true"
    where = f"(seq <= {reach} AND {_PROGRESS}) OR (seq <= {floor} AND {others})"
    least = max(_LEAST_ENTRIES, rows * _LEAST_SHARE) if keep_seconds is None else 1
    replaced = _replaced(log, where, horizon, least)
    deleted = long_deleted(floor, horizon)
    blanks = keep_seconds is not None and log.count(deleted) > 0
    if len(replaced) < least and not blanks:
        return False
    if keep_seconds is not None:
        latest.fold(deleted if blanks else None)  # First, as only the log shows what is still to do.
        old = replace(old, horizon=max(old.horizon, horizon) if floor else old.horizon)
    log.edit(replace(old, floor=floor, reach=reach), replaced.tolist())
    if blanks:
        log.blank(deleted)
    return True


def long_deleted(floor: int, horizon: int) -> str:
    """Matches the deleted records that should no longer have their last values."""
    return f"kind = '{Kind.RECORD}' AND deleted AND body IS NOT NULL AND seq <= {floor} AND {_LOGGED} < {horizon}"


def superseded(log: Log) -> list[int]:
    """All entries but records that a later one has replaced, however lately."""
    seqs: list[int] = _replaced(log, f"kind != '{Kind.RECORD}'", 0, 1).tolist()
    return seqs


def _logged_before(log: Log, moment: int, after: int, upto: int) -> int:
    """The place before the first entry that is newer, even if the clock was set back later."""
    newer = log.scan(f"seq > {after} AND seq <= {upto} AND {_LOGGED} >= {moment}", ["seq"])
    return min((int(pc.min(batch["seq"]).as_py()) - 1 for batch in newer if len(batch)), default=max(after, upto))


def _replaced(log: Log, where: str, horizon: int, least: float) -> NDArray[np.int64]:
    if (count := log.count(where)) <= least:
        return np.empty(0, np.int64)
    parts = count // _ENTRIES_AT_ONCE + 1
    seqs = np.concatenate([_needless(outline).to_numpy() for outline in _outlines(log, where, horizon, parts)])
    return np.sort(seqs[seqs > 1])


def _outlines(log: Log, where: str, horizon: int, parts: int) -> Iterator["pl.DataFrame"]:
    """A few numbers for each entry. Each id's entries are all in one part."""
    import polars as pl

    happened = pl.coalesce("committed_at", "logged_at").cast(pl.Int64)
    fields = {
        "high": pl.col("id").hash(1),
        "low": pl.col("id").hash(2),
        "old": (pl.col("kind") != Kind.RECORD.value) | (happened < horizon),
        "confirms": pl.col("cause").eq_missing(Cause.CONFIRM.value),
    }
    for part in range(parts):
        outlines = (pl.DataFrame(batch).select("seq", **fields) for batch in log.scan(where, _READ))
        yield pl.concat([outline.filter(pl.col("high") % parts == part) for outline in outlines])


def _needless(outline: "pl.DataFrame") -> "pl.Series":
    """Views and history pass over an entry that only confirms, so it cannot stand in for the one before it."""
    import polars as pl

    seq, same_id, confirms = pl.col("seq"), ("high", "low"), pl.col("confirms")
    # A source's clock may be ahead. From its first change that is not old, a record keeps all.
    outline = outline.filter((seq < seq.filter(~pl.col("old")).min().over(same_id)).fill_null(True))
    last = pl.when(confirms).then(seq.max().over(same_id)).otherwise(seq.filter(~confirms).max().over(same_id))
    return outline.filter(seq < last)["seq"]

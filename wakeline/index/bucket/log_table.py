"""The log's table in the bucket."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from wakeline.index import lance
from wakeline.index.bucket.state import SharedLog
from wakeline.index.bucket.store import Bucket
from wakeline.index.log import retention
from wakeline.index.log.table import KEEP_VERSIONS, Log, Trim

SCHEMA = lance.ENTRY_SCHEMA.append(pa.field("term", pa.int64()))
AT_ONCE = 20_000
_SMALL_FRAGMENT = 2048


def merged(one: Trim, other: Trim) -> Trim:
    """What a log lacks that has lost what either has."""
    return replace(
        one, **{name: max(getattr(one, name), getattr(other, name)) for name in ("horizon", "floor", "reach")}
    )


def committed(rows: pa.Table, shared: SharedLog) -> pa.Table:
    """In order, and without what a writer appended and then failed to commit."""
    rows = rows.sort_by([("seq", "ascending"), ("term", "descending")])
    seqs, (firsts, terms) = rows["seq"].to_numpy(), np.array([(0, 0), *shared.terms]).T
    is_current = rows["term"].to_numpy() >= terms[np.searchsorted(firsts, seqs, side="right") - 1]
    return rows.filter(is_current & (np.diff(seqs, prepend=0) > 0) & (seqs <= shared.head)).drop_columns("term")


class LogTable:
    """For one thread at a time."""

    def __init__(self, bucket: Bucket, name: str, table: lance.Table | None = None) -> None:
        self.name, self._reached = name, bucket.reached
        self._table = bucket.open_table(name) if table is None else table

    def append(self, rows: pa.Table, term: int) -> None:
        rows = rows.cast(lance.ENTRY_SCHEMA).append_column("term", pa.repeat(term, len(rows)))
        with self._reached():
            self._table.checkout_latest()
            self._table.add(rows)

    def read(self, after: int, upto: int, shared: SharedLog) -> pa.Table:
        """Entries mostly lie in order. Finding them by place spares a request for each fragment of the table."""
        with self._reached():
            (table := self._table).checkout_latest()
            if count := table.count_rows():
                newest = table.search().select(["seq"]).offset(count - 1).limit(1).to_arrow()["seq"][0].as_py()
                offset = min(count - 1, max(0, count - (newest - after)))
                rows = committed(table.search().offset(offset).limit(upto - after).to_arrow(), shared)
                if np.array_equal(rows["seq"].to_numpy(), np.arange(after + 1, upto + 1)):
                    return rows
            return committed(table.search().where(f"seq > {after} AND seq <= {upto}").limit(None).to_arrow(), shared)

    def trim_like(self, log: Log, trim: Trim) -> None:
        """Remove what retention has removed from the local log, which has all that is committed up to `trim.reach`."""
        kept = [batch["seq"].to_numpy() for batch in log.scan(f"seq <= {trim.reach}", ["seq"])]
        with self._reached():
            self._table.checkout_latest()
            held = self._table.search().where(f"seq <= {trim.reach}").select(["seq"]).limit(None).to_arrow()
            for seqs in _parts(np.setdiff1d(held["seq"].to_numpy(), np.concatenate([[1], *kept])).tolist()):
                self._table.delete(f"seq IN ({','.join(map(str, seqs))})")
            if trim.horizon and self._table.count_rows(where := retention.long_deleted(trim.floor, trim.horizon)):
                self._table.update(where, values={"body": None})

    def compact(self, *, lightly: bool) -> None:
        with self._reached():
            self._table.checkout_latest()
            options = {"target_rows_per_fragment": _SMALL_FRAGMENT} if lightly else {}
            lance.compact(self._table, KEEP_VERSIONS, **options)


def last_seq(rows: pa.Table) -> int:
    return int(pc.max(rows["seq"]).as_py())


def _parts(seqs: list[int]) -> Iterator[list[int]]:
    return (seqs[start : start + AT_ONCE] for start in range(0, len(seqs), AT_ONCE))

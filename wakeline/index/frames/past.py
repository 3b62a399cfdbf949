"""The index as it was: each record's last entry up to a place in the log, or up to a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from wakeline.domain.entry import Kind
from wakeline.domain.names import hashes
from wakeline.index import lance
from wakeline.index.frames.history import gathered
from wakeline.index.log.table import Log
from wakeline.index.records.catalog import Catalog


def happened(comparison: str, moment: int) -> str:
    """A condition on entries. What has no commit time, such as a row of a first load, counts from when it was read."""
    return f"arrow_cast(coalesce(committed_at, logged_at), 'Int64') {comparison} {moment}"


@dataclass(frozen=True)
class Past:
    log: Log
    seq: int
    moment: int | None

    def label(self, collection: str) -> str:
        return f"{collection}\0{self.seq}\0{self.moment}"

    def version(self, collection: str) -> int:
        return self.seq

    def base(self, collection: str, columns: Sequence[str]) -> tuple[int, Iterator[pa.Table]]:
        return self.seq, gathered(self._records(collection, columns))

    def changes(self, collection: str, after: int) -> Iterator[pa.Table]:
        return iter(())

    def _records(self, collection: str, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """In two passes, so that the values of superseded versions are never held."""
        where = f"kind = '{Kind.RECORD}' AND collection = {lance.quoted(collection)} AND seq <= {self.seq}"
        where += "" if self.moment is None else f" AND {happened('<=', self.moment)}"
        seen = [
            np.stack([batch["seq"].to_numpy(), hashes(batch["id"].to_pylist())])
            for batch in self.log.scan(where, ("seq", "id"))
        ]
        if not seen:
            return
        seqs, slots = np.concatenate(seen, axis=1)
        newest_first = np.argsort(-seqs)
        last = np.sort(seqs[newest_first][np.unique(slots[newest_first], return_index=True)[1]])
        for batch in self.log.scan(f"{where} AND NOT deleted", sorted({"seq", "id", *columns} - {"slot"})):
            own = batch["seq"].to_numpy()
            batch = batch.filter(pc.equal(last[np.searchsorted(last, own).clip(max=len(last) - 1)], own))
            yield batch.append_column("slot", pa.array(hashes(batch["id"].to_pylist()))).select(list(columns))


def catalog_as_of(catalog: Catalog, moment: int) -> Catalog:
    """With the schema changes since then undone, which also brings back dropped and renamed tables.

    A table that was made since then stays, and is empty.
    """
    earlier = catalog.copy()
    for _, change in reversed(catalog.changes_in_order()):
        if change.old and (change.committed_at or 0) > moment and change.collection in earlier.collections:
            collection = earlier.collections[change.collection]
            dropped = collection.dropped and (collection.since or 0) > moment
            earlier.collections[change.collection] = replace(collection, fingerprint=change.old, dropped=dropped)
    for name, collection in earlier.collections.items():
        if then := {key.columns: key for lost_at, key in reversed(collection.former_references) if lost_at > moment}:
            kept = (key for key in collection.references if key.columns not in then)
            earlier.collections[name] = replace(collection, references=(*kept, *then.values()))
    return earlier

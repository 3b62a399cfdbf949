"""Where a snapshot's records come from: the latest view, the log, and the log's last part in memory.

Nothing on disk is held open, so a snapshot lasts until the log is trimmed past its place.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from wakeline.domain.entry import Kind
from wakeline.index import lance
from wakeline.index.folder import IndexFolder
from wakeline.index.log.table import Log
from wakeline.index.records.latest import Folded

LOGGED = ("seq", "id", "body", "deleted", "fingerprint")
_RECENT_BYTES = 32 << 20
_RECENT_STEPS = 256
_BYTES_AT_ONCE = 16 << 20


@dataclass(frozen=True)
class _Step:
    after: int
    upto: int
    records: pa.Table
    size: int


@dataclass(frozen=True)
class History:
    folder: IndexFolder
    log: Log
    start: int
    """Where following began."""
    seq: int
    changed: Mapping[str, int] = field(default_factory=dict)
    recent: tuple[_Step, ...] = ()

    def extended(self, records: pa.Table, upto: int) -> "History":
        recent = [*self.recent, _Step(self.seq, upto, records, records.nbytes)][-_RECENT_STEPS:]
        size = sum(step.size for step in recent)
        while size > _RECENT_BYTES:
            size -= recent.pop(0).size
        changed = {**self.changed, **dict.fromkeys(records["collection"].unique().to_pylist(), upto)}
        return History(self.folder, self.log, self.start, upto, changed, tuple(recent))

    def label(self, collection: str) -> str:
        """What its columns are cached under."""
        return collection

    def version(self, collection: str) -> int:
        """A place in the log since which the collection's records have not changed."""
        return self.changed.get(collection, self.start)

    def base(self, collection: str, columns: Sequence[str]) -> tuple[int, Iterator[pa.Table]]:
        """A place no later than this one, and those fields of the records there."""
        folded = Folded(self.folder.latest)
        if folded.seq > self.seq:
            return 0, iter(())
        return folded.seq, gathered(folded.records(collection, columns))

    def changes(self, collection: str, after: int) -> Iterator[pa.Table]:
        """The `LOGGED` columns of its later entries, in order."""
        upto = self.version(collection)
        remembered = self.recent[0].after if self.recent else upto
        if after < min(remembered, upto):
            where = f"kind = '{Kind.RECORD}' AND collection = {lance.quoted(collection)}"
            yield from self.log.read_columns(after, min(remembered, upto), LOGGED, where)
        if steps := [step.records for step in self.recent if after < step.upto <= upto]:
            rows = pa.concat_tables(steps)
            wanted = pc.and_(pc.equal(rows["collection"], collection), pc.greater(rows["seq"], after))
            yield rows.select(LOGGED).filter(wanted)


def gathered(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.Table]:
    """Decoding has a cost for each part, and needs memory for all of it."""
    held, size = [], 0
    for batch in batches:
        held.append(batch)
        if (size := size + batch.nbytes) > _BYTES_AT_ONCE:
            yield pa.Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)

"""Keeping a folder's log like the bucket's."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext

from msgspec.structs import replace

from wakeline.domain.entry import Entry
from wakeline.domain.errors import Unavailable
from wakeline.index import lance
from wakeline.index.bucket.log_table import AT_ONCE, LogTable, last_seq, merged
from wakeline.index.bucket.state import SharedLog
from wakeline.index.bucket.store import Bucket
from wakeline.index.folder import IndexFolder
from wakeline.index.log.table import Log, Trim

_READERS_SECONDS = 2.0


class LogCopy:
    """Whoever makes one is alone in appending to the folder's log."""

    def __init__(self, folder: IndexFolder, bucket: Bucket) -> None:
        self._bucket, self.log = bucket, Log(folder.log)
        self._table: LogTable | None = None
        self.log.settle()
        self.head = self.log.head()

    def advance(self, shared: SharedLog, editing: AbstractContextManager[object] | None = None) -> bool:
        """Copy a part. False if nothing was lacking. One from the trimmed past is an edit, made within `editing`."""
        for after in range(self.head, shared.head, AT_ONCE):
            upto = min(after + AT_ONCE, shared.head)
            rows = self._opened(shared).read(after, upto, shared)
            if len(rows) == upto - self.head and self.head >= shared.trim.reach:
                self.log.graft(rows)
            elif len(rows):
                trim, last = self._trim_behind(shared, rows["seq"].to_pylist(), after, upto), last_seq(rows)
                with editing or nullcontext():
                    self.log.head()
                    # Readers of the whole log wait for `reach`, so it must not lie ahead.
                    own = merged(self.log.trimmed(), Trim(trim.horizon, min(trim.floor, last), min(trim.reach, last)))
                    self.log.graft(rows, replace(own, purges=own.purges if self.head else trim.purges))
            else:
                self._trim_behind(shared, [], after, upto)
                continue
            self.head = last_seq(rows)
            return True
        return False

    def erase(self, shared: SharedLog) -> None:
        """After a purge: leave no file with more than the bucket's table has."""
        head, removed, table = self.log.head(), list[int](), self._opened(shared)

        def replaced() -> Iterator[list[Entry]]:
            for after in range(0, head, AT_ONCE):
                upto = min(after + AT_ONCE, head)
                theirs = {entry.seq: entry for entry in lance.entries(table.read(after, upto, shared))}
                ours = [entry for entries in self.log.read(after, upto) for entry in entries]
                removed.extend(entry.seq for entry in ours if entry.seq not in theirs)
                if changed := [theirs[entry.seq] for entry in ours if theirs.get(entry.seq, entry) != entry]:
                    yield changed

        trim = merged(self.log.trimmed(), Trim(shared.trim.horizon, head, head))
        self.log.edit(replace(trim, purges=trim.purges + 1), replaced=replaced())
        self.log.edit(replace(trim, purges=trim.purges + 2), removed)
        self.log.shred(_READERS_SECONDS)

    def _trim_behind(self, shared: SharedLog, seqs: list[int], after: int, upto: int) -> Trim:
        """The trim that explains a gap. It may be newer than the state that the read began with."""
        state, _ = self._bucket.read_state()
        trim = state.log.trim if state and state.log.table == shared.table else shared.trim
        if max(set(range(after + 1, upto + 1)).difference(seqs), default=0) > trim.reach:
            remedy = "If this lasts, delete state.json there, and the writer publishes the index again."
            raise Unavailable(f"The log at {self._bucket.url} lacks entries.", remedy)
        return trim

    def _opened(self, shared: SharedLog) -> LogTable:
        if self._table is None or self._table.name != shared.table:
            self._table = LogTable(self._bucket, shared.table)
        return self._table

"""Following the log from a process that need not be its writer."""

import threading
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from wakeline.domain import times
from wakeline.domain.entry import Entry, Kind
from wakeline.domain.errors import UsageError, WakelineError
from wakeline.domain.recent import Recent
from wakeline.domain.rules import Rules
from wakeline.index.folder import IndexFolder
from wakeline.index.frames.cache import ColumnCache
from wakeline.index.frames.hindsight import Hindsight
from wakeline.index.frames.history import LOGGED, History
from wakeline.index.frames.past import Past, catalog_as_of, happened
from wakeline.index.frames.snapshot import Snapshot
from wakeline.index.log.table import Log, Trim, TrimmedMeanwhile
from wakeline.index.records.catalog import Catalog
from wakeline.index.records.latest import Folded

_LONGEST_STEP = 20_000
_SNAPSHOTS_KEPT = 8
_CATALOGUED = ("kind", "id", "source", "body", "fingerprint", "seq")
_FOLLOWED = list(dict.fromkeys((*LOGGED, *_CATALOGUED, "collection")))
_CATALOG_KINDS = pa.array([Kind.COLLECTION, Kind.SCHEMA, Kind.SCHEMA_CHANGE, Kind.SOURCE], pa.string())


class Frames:
    """Safe to call from many threads. It reads nothing until it is asked."""

    def __init__(self, folder: IndexFolder, rules: Rules, *, cache_bytes: int = 512 << 20) -> None:
        self._folder, self._rules, self._cache_bytes = folder, rules, cache_bytes
        self._cache = ColumnCache(cache_bytes)
        self._lock = threading.Lock()
        self._newest: Snapshot | None = None
        self._trim = Trim()
        self._pinned: Recent[int, Snapshot] = Recent(_SNAPSHOTS_KEPT)
        self._past: Recent[tuple[int, int | None], Snapshot] = Recent(_SNAPSHOTS_KEPT)
        self._moments: Recent[int, tuple[int, int]] = Recent(_SNAPSHOTS_KEPT)
        """For each time: the place that it is read at, and how far the log is known to add nothing from before it."""

    @cached_property
    def log(self) -> Log:
        return Log(self._folder.log)

    def snapshot(self, seq: int | None = None) -> Snapshot:
        """A state that covers at least that place in the log; by default, all that is there now."""
        if seq is not None and (known := self._newest) and known.seq >= max(seq, self._trim.floor):
            return known
        with self._lock:
            log = self.log
            known, head = self._newest, log.head()
            if seq is not None and seq > head:
                raise WakelineError(
                    f"The index's log ends at entry {head}, but a view has come to {seq}.",
                    "If the log was restored from a copy, run `wakeline sync`.",
                )
            trim, before = log.trimmed(), self._trim
            self._trim = trim
            if known and (head < known.seq or trim.purges != before.purges):  # Restored from a copy, or purged.
                known, self._cache = None, ColumnCache(self._cache_bytes)
                for kept in (self._pinned, self._past, self._moments):
                    kept.clear()
            if known is None or head - known.seq > _LONGEST_STEP:
                known = self._afresh(log, head)
            elif head > known.seq:
                known = self._extended(known, log.read_newest(known.seq, head, _FOLLOWED), head)
            self._newest = known
            return known

    def pin(self, snapshot: Snapshot) -> int:
        """Its place, at which `at` will find it quickly for a while."""
        self._pinned.put(snapshot.seq, snapshot)
        return snapshot.seq

    def at(self, seq: int, moment: int | None = None) -> Snapshot:
        """The state at exactly that place, less what happened after `moment`."""
        newest = self.snapshot(seq)
        self._check_kept(moment)
        if seq < self._trim.floor:
            if moment is None or self._has_gained(moment, seq):
                cause = "The cursor has expired: the index no longer keeps the state that its first page was read in."
                raise UsageError(cause, "Start again without `cursor`.", code="expired_cursor")
            seq = newest.seq  # That time reads the same from here.
        if newest.seq == seq and moment is None:
            return newest
        if moment is None and (pinned := self._pinned.get(seq)):
            return pinned

        def past() -> Snapshot:
            catalog = newest.catalog if newest.seq == seq else self._catalog(seq)
            catalog = catalog if moment is None else catalog_as_of(catalog, moment)
            rules = Hindsight(newest).rules_of_the_past()
            return Snapshot(Past(self.log, seq, moment), catalog, catalog.graph(rules), rules, self._cache)

        return self._past.make((seq, moment), past)

    def as_of(self, moment: int) -> Snapshot:
        """While only later things happen it stays the same snapshot, and so keeps its decoded columns."""
        newest = self.snapshot()
        head = newest.seq
        seq, checked = self._moments.get(moment) or (head, head)
        if not self._trim.floor <= seq <= head or (head > checked and self._has_gained(moment, checked)):
            seq = head
        elif self.at(seq, moment).catalog.collections.keys() != newest.catalog.collections.keys():
            seq = head  # A table that was made since is empty then, not unknown.
        self._moments.put(moment, (seq, head))
        return self.at(seq, moment)

    def check_whole(self, snapshot: Snapshot) -> None:
        """After reading it: raises if the log was trimmed of something that it may have needed."""
        self._check_kept(snapshot.history.moment if isinstance(snapshot.history, Past) else None)
        if snapshot.seq < self.log.trimmed().floor:
            raise TrimmedMeanwhile()

    def _check_kept(self, moment: int | None) -> None:
        if moment is not None and (horizon := self.log.trimmed().horizon) and moment < horizon:
            raise UsageError(
                f"History from before {times.iso(horizon)} is no longer kept.",
                "Ask for that time or a later one. `keep` under [history] in the config says how long it is kept.",
                code="history_expired",
            )

    def _has_gained(self, moment: int, after: int) -> bool:
        return any(map(len, self.log.scan(f"seq > {after} AND {happened('<=', moment)}", ["seq"])))

    def _catalog(self, seq: int) -> Catalog:
        return Catalog(Folded(self._folder.latest).catalog_entries(self.log, seq))

    def _afresh(self, log: Log, head: int) -> Snapshot:
        catalog = self._catalog(head)
        history = History(self._folder, log, start=head, seq=head)
        return Snapshot(history, catalog, catalog.graph(self._rules), self._rules, self._cache)

    def _extended(self, known: Snapshot, entries: pa.Table, head: int) -> Snapshot:
        assert isinstance(known.history, History)
        catalog = known.catalog.copy()
        catalogued = entries.select(_CATALOGUED).filter(pc.is_in(entries["kind"], _CATALOG_KINDS))
        reshaped = catalog.absorb(Entry(**fields) for fields in catalogued.to_pylist())
        history = known.history.extended(entries.filter(pc.equal(entries["kind"], Kind.RECORD.value)), head)
        graph = catalog.graph(self._rules) if reshaped else known.graph
        return Snapshot(history, catalog, graph, self._rules, self._cache)

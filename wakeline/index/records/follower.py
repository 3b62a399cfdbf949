"""The latest entries, the catalog and the links, kept in step with the log. The text view follows these in turn."""

import threading
from collections import deque

from wakeline.domain.entry import Entry, SourceProgress
from wakeline.domain.rules import Rules
from wakeline.index.folder import IndexFolder
from wakeline.index.log.table import Log
from wakeline.index.records.catalog import Catalog
from wakeline.index.records.latest import Folded, Latest
from wakeline.index.records.links import sides_of
from wakeline.index.records.links_view import LinksWriter, child_side

_RECENT_ENTRIES = 20_000
_RECENT_CHARACTERS = 32_000_000
_SMALL_SHARE = 0.005
_TURN_SECONDS = 0.1


class Follower:
    """Whoever makes one is alone in writing the folder's views. The log may be another process's."""

    def __init__(self, folder: IndexFolder, rules: Rules) -> None:
        self.folder = folder
        self._rules = rules
        self._log = Log(folder.log)
        self.latest = Latest(folder.latest, self._log, writer=True)
        self.catalog = Catalog(Folded(folder.latest).catalog_entries(self._log, self.head))
        self._links = LinksWriter(folder.links, self.latest)
        self._relate()
        self._committing = threading.Lock()
        self._tidying = threading.Lock()
        self._grown = threading.Condition()
        self._recent: deque[tuple[int, list[Entry], float]] = deque()
        """Steps of the log: the place before each, its entries, and its share of what memory allows."""

    @property
    def head(self) -> int:
        return self.latest.seq

    @property
    def backlog(self) -> float:
        """At 1 the views are as far behind as memory allows, and sources should wait."""
        with self._grown:
            return max(self._unread(), self.latest.fullness / 3)

    def progress(self) -> tuple[int, dict[str, SourceProgress]]:
        """The log's head, and how far each source has come there."""
        with self._committing:
            return self.head, dict(self.catalog.sources)

    def advance(self) -> bool:
        """Take in a part of what another process has appended. False if there was nothing."""
        with self._committing:
            if entries := next(filter(None, self._log.read(self.head, self._log.head())), None):
                self._absorb(entries)
            return bool(entries)

    def await_views(self) -> None:
        """Let a small batch become searchable before the next is taken.

        A small commit costs as much as a larger one, so running ahead would only take a core from the views.
        """
        with self._grown:
            self._grown.wait_for(lambda: not 0 < self._unread() < _SMALL_SHARE, _TURN_SECONDS)

    def entries_after(self, seq: int, timeout: float) -> list[Entry]:
        """The next part of the log, for the text view alone; empty if there is none within `timeout` seconds."""
        with self._grown:
            while self._recent and self._recent[0][1][-1].seq <= seq:
                self._recent.popleft()
                self._grown.notify_all()
            if not self._grown.wait_for(lambda: self.head > seq, timeout):
                return []
            if self._recent and self._recent[0][0] == seq:
                return [entry for _, entries, _ in self._recent for entry in entries]
        return next(filter(None, Log(self.folder.log).read(seq, self.head)), [])

    def tidy(self, *, closing: bool = False) -> None:
        """Fold if it is due. It runs beside all else."""
        with self._tidying:
            if closing or self.latest.fullness >= 1:
                self.latest.fold()

    def close(self) -> None:
        self._links.close()

    def _absorb(self, entries: list[Entry]) -> None:
        if self.catalog.absorb(entries):
            self._relate()
        self._links.follow(entries)
        share = max(len(entries) / _RECENT_ENTRIES, sum(len(e.body or "") for e in entries) / _RECENT_CHARACTERS)
        with self._grown:
            self._recent.append((self.head, entries, share))
            self.latest.extend(entries)
            while len(self._recent) > 1 and self.backlog > 3:  # A huge truncate: the text view reads it from disk.
                self._recent.popleft()
            self._grown.notify_all()

    def _unread(self) -> float:
        return sum(share for _, _, share in self._recent)

    def _relate(self) -> None:
        graph = self.catalog.graph(self._rules)
        # A cascade needs its side even when the parent is not in the index.
        acting = (k for c in self.catalog.live_collections() for k in c.references if k.on_delete or k.on_update)
        lending = {hop for routes in graph.routes.values() for route in routes.values() for hop in route.hops}
        self._links.cover(sides_of(graph, lending) | set(map(child_side, acting)))
        self.graph = graph

"""The steps from log entries to the text view: render, keep what changed, analyse, write."""

import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from msgspec import Struct
from msgspec.json import decode
from msgspec.structs import replace

from wakeline.config import Config
from wakeline.domain.entry import Cause, Entry, Kind, SourceProgress
from wakeline.domain.values import from_json
from wakeline.index.records.follower import Follower
from wakeline.index.records.links import Links
from wakeline.index.records.links_view import LinksReader
from wakeline.index.text import recipe
from wakeline.index.text.borrowing import Borrowing
from wakeline.index.text.sectioning import Worded, sectioned
from wakeline.index.text.sections import Section
from wakeline.index.text.view import Mark, TextWriter
from wakeline.index.text.wording import Wording
from wakeline.text.analysis import Analyser

_PART = 600
_PARTS_AHEAD = 4
_LARGEST_STEP = 10_000


class Logged(Struct):
    """The newest entries of some records, and how far the view is once it has them."""

    mark: Mark | None
    """None if more parts follow before the commit."""
    entries: list[Entry]


class Rendered(Struct):
    mark: Mark | None
    removed: list[str]
    records: list[Worded]


class Update(Struct):
    changed: Rendered
    sections: Future[list[list[Section]]]
    """Of each of the records."""


class TextFeed:
    def __init__(self, follower: Follower, view: TextWriter, analyser: Analyser, config: Config) -> None:
        self._follower, self._view, self._analyser = follower, view, analyser
        self._config, self._dictionary = config, config.dictionary()
        self._links = LinksReader(follower.folder.links)
        self._queued: Iterator[Logged] = iter(())
        self._unwritten: deque[Update] = deque()
        self._follow_graph()
        self._background = ThreadPoolExecutor(2, "analyse")
        self.committed = threading.Event()

    @property
    def caught_up(self) -> bool:
        return self.is_within(0)

    def is_within(self, entries: int) -> bool:
        """Of the follower's head, with every record worded as it now should be."""
        mark = self._view.snapshot.mark
        following = self._graph is self._follower.graph and mark.recipe == self._recipe and not self._rekeyed(mark)
        return following and mark.seq >= self._follower.head - entries

    def poll(self) -> Logged | None:
        if queued := next(self._queued, None):
            return queued
        mark = self._view.snapshot.mark
        entries = self._follower.entries_after(mark.seq, timeout=0.1)
        if self._graph is not self._follower.graph and self._follow_graph():
            return None
        self._queued = _in_parts(self._steps(mark, entries)) if entries else iter(())
        return next(self._queued, None)

    def render(self, logged: Logged) -> Rendered:
        live = [(entry, from_json(entry.body or "{}")) for entry in logged.entries if not entry.deleted]
        for collection in self._graph.routes:
            self._borrowing.fill(collection, [values for entry, values in live if entry.collection == collection])
        records = [self._wording.worded(entry, values) for entry, values in live]
        return Rendered(logged.mark, [entry.id for entry in logged.entries if entry.deleted], records)

    def keep_changed(self, rendered: Rendered) -> Rendered:
        """A record that reads as it did goes no further, so it costs no analysis and no embedding."""
        known = self._view.snapshot.digests([*rendered.removed, *(record.entry.id for record in rendered.records)])
        changed = [record for record in rendered.records if known.get(record.entry.id) != record.digest]
        outdated = [*rendered.removed, *(record.entry.id for record in changed)]
        return Rendered(rendered.mark, [record_id for record_id in outdated if record_id in known], changed)

    def analyse(self, changed: Rendered) -> Update:
        """It goes on in the background, while the parts after it are rendered and those before it are written."""
        return Update(changed, self._background.submit(self._sectioned, changed.records))

    def write(self, update: Update) -> None:
        mark = update.changed.mark
        self._unwritten.append(update)
        self._view.remove(update.changed.removed)
        while len(self._unwritten) > (0 if mark else _PARTS_AHEAD):
            oldest = self._unwritten.popleft()
            for record, sections in zip(oldest.changed.records, oldest.sections.result(), strict=True):
                self._view.add(sections, record.digest)
        if mark:
            korean = mark.korean or self._analyser.knows_korean
            self._view.commit(replace(mark, korean=korean, dictionary=self._dictionary))
            self.committed.set()

    def close(self) -> None:
        self._background.shutdown(cancel_futures=True)
        self._links.close()

    def _follow_graph(self) -> bool:
        """True if rows now read or link differently, so that they are due again."""
        graph, latest = self._follower.graph, self._follower.latest
        self._borrowing = Borrowing(Links(graph, self._links, latest), latest)
        self._wording = Wording(self._config, self._follower.catalog, graph)
        self._keyings, self._recipe = self._wording.keyings, self._wording.recipe
        self._graph = graph  # After the recipe, as another thread may be asking whether it has caught up.
        mark = self._view.snapshot.mark
        if mark.recipe != self._recipe:
            self._queued = _in_parts(self._every_record())
        elif self._rekeyed(mark):
            self._queued = _in_parts(self._records_of(self._rekeyed(mark)))
        else:
            return False
        return True

    def _rekeyed(self, mark: Mark) -> list[str]:
        """The collections whose records are indexed with other foreign keys than they now have."""
        return [
            name for name, now in self._keyings.items() if name in mark.tallies and mark.keyings.get(name, 0) != now
        ]

    def _steps(self, mark: Mark, entries: list[Entry]) -> Iterator[Logged]:
        """The mark moves last, once the rows that borrow from these have followed."""
        mark = replace(mark, keyings=self._marked_keyings())
        sources = {e.source: decode(e.body, type=SourceProgress) for e in entries if e.kind == Kind.SOURCE and e.body}
        records = {entry.id: entry for entry in entries if entry.kind == Kind.RECORD and entry.cause != Cause.CONFIRM}
        for borrowers in self._borrowing.borrowers(list(records.values())):
            records |= {entry.id: entry for entry in borrowers}
            if len(records) >= _LARGEST_STEP:
                yield Logged(mark, list(records.values()))
                records = {}
        reshaped = any(entry.kind == Kind.COLLECTION for entry in entries)
        outdated = self._outdated() if reshaped else mark.outdated
        mark = replace(mark, seq=entries[-1].seq, sources=mark.sources | sources, outdated=outdated)
        yield Logged(mark, list(records.values()))

    def _outdated(self) -> dict[str, str]:
        collections = list(self._follower.catalog.collections.values())
        return {c.name: reason for c in collections if (reason := c.outdated or c.held) and not c.dropped}

    def _marked_keyings(self) -> dict[str, int]:
        return {name: fingerprint for name, fingerprint in self._keyings.items() if fingerprint}

    def _sectioned(self, records: list[Worded]) -> list[list[Section]]:
        return sectioned(records, lambda texts: self._analyser.analyse(texts, self._dictionary))

    def _every_record(self) -> Iterator[Logged]:
        """For a new view, or a new template or analyser. The old texts answer queries meanwhile."""
        seq, sources = self._follower.progress()
        for entries in self._follower.latest.scan(Kind.RECORD, deleted=True):
            yield Logged(replace(self._view.snapshot.mark, recipe=""), entries)
        mark = replace(self._view.snapshot.mark, recipe=self._recipe, keyings=self._marked_keyings())
        mark = replace(mark, ingredients=recipe.ingredients(self._config))
        yield Logged(replace(mark, seq=seq, sources=sources, outdated=self._outdated()), [])

    def _records_of(self, collections: list[str]) -> Iterator[Logged]:
        # Neither the old fingerprint nor the new is true until the last record is done.
        underway = self._view.snapshot.mark.keyings | dict.fromkeys(collections, -1)
        for collection in collections:
            for entries in self._follower.latest.scan(Kind.RECORD, collection):
                mark = replace(self._view.snapshot.mark, keyings=underway)
                yield Logged(mark, [entry for entry in entries if entry.seq <= mark.seq])  # The log brings the rest.
        yield Logged(replace(self._view.snapshot.mark, keyings=self._marked_keyings()), [])


def _in_parts(steps: Iterator[Logged]) -> Iterator[Logged]:
    """Each step is one commit, and has a record at most once."""
    for step in steps:
        starts = range(0, max(1, len(step.entries)), _PART)
        for start in starts:
            yield Logged(step.mark if start == starts[-1] else None, step.entries[start : start + _PART])

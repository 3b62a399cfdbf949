"""A text view that is moved from snapshot to snapshot by their difference."""

import threading
from collections.abc import Hashable, Mapping

import numpy as np

from wakeline.config import Config
from wakeline.domain.errors import Unavailable
from wakeline.domain.names import hashes
from wakeline.index.frames import Frames, Rows
from wakeline.index.side.content import Content, Signed
from wakeline.index.side.scratch import Scratch
from wakeline.index.side.seeding import held_at
from wakeline.index.text.sectioning import sectioned
from wakeline.index.text.view import TextReader, TextSnapshot
from wakeline.text.analysis import Analyser

_PART = 1000
LEAST_SEED_OF_A_TOKEN = 50_000
"""The mean length by which tantivy picks candidates counts a seed's deleted records, hidden ones too. So a token's
view is made from nothing, unless a seed saves writing this many."""


class SideView:
    """For one thread at a time."""

    def __init__(self, config: Config, analyser: Analyser, frames: Frames, live: TextReader) -> None:
        self._config, self._analyser, self._frames, self._live = config, analyser, frames, live
        self._scratch: Scratch | None = None
        self._snapshot: TextSnapshot | None = None
        self._held: Mapping[str, Signed] = {}
        self._versions: Mapping[str, Hashable] = {}
        self.stopping = threading.Event()
        """Once any thread sets it, every move fails soon."""
        self.progress = 0, 0
        """Of the current move: how many records are done, and how many are due in all."""

    def move_to(self, content: Content) -> TextSnapshot:
        try:
            return self._move_to(content)
        except BaseException:
            self.clear()  # What it holds is no longer known.
            raise

    def clear(self) -> None:
        scratch, self._scratch, self._snapshot, self._held, self._versions = self._scratch, None, None, {}, {}
        if scratch:
            scratch.close()

    def _move_to(self, content: Content) -> TextSnapshot:
        self._report(0, 0)
        wanted = {
            name: self._held[name] if self._versions.get(name) == version else content.signed(name)
            for name, version in content.versions.items()
        }
        due = _due(wanted, self._held)
        if 2 * _count(due) > _size(wanted) and self._is_worth_seeding(content, wanted):
            self._seed(wanted)
            due = _due(wanted, self._held)
        scratch = self._scratch = self._scratch or Scratch()
        for name, held in self._held.items():
            if name not in wanted:
                scratch.drop(name, held.slots)
            elif name in due:
                scratch.remove(np.setdiff1d(held.slots, wanted[name].slots, assume_unique=True))
        done = 0
        for name, rows in due.items():
            for at in range(0, len(rows), _PART):
                self._report(done + at, _count(due))
                self._write(scratch, content, name, rows[at : at + _PART])
            done += len(rows)
        self._held, self._versions = wanted, content.versions
        if scratch.is_changed or self._snapshot is None or self._snapshot.mark.outdated != content.outdated:
            self._snapshot = scratch.commit(content.wording.dictionary, content.outdated)
        return self._snapshot

    def _write(self, scratch: Scratch, content: Content, collection: str, rows: Rows) -> None:
        """A record that reads as it did costs no analysis."""
        records = content.worded(collection, rows)
        known = scratch.committed.digests([record.entry.id for record in records])
        if changed := [record for record in records if known.get(record.entry.id) != record.digest]:
            scratch.remove(hashes(record.entry.id for record in changed if record.entry.id in known))
            sections = sectioned(changed, lambda texts: self._analyser.analyse(texts, content.wording.dictionary))
            scratch.add(sections, [record.digest for record in changed])

    def _is_worth_seeding(self, content: Content, wanted: Mapping[str, Signed]) -> bool:
        """If most of what is wanted is as in the live view, and is most of what that has of those collections."""
        least = LEAST_SEED_OF_A_TOKEN if content.is_limited else 1
        if _size(wanted) < least:
            return False
        held = held_at(self._live.snapshot().mark, wanted, self._config, self._frames)
        return _size(wanted) - _count(_due(wanted, held)) >= max(least, _size(wanted) / 2, _size(held) / 2)

    def _seed(self, wanted: Mapping[str, Signed]) -> None:
        self.clear()
        self._scratch = Scratch(self._live.folder, self._frames.snapshot().catalog.collections)
        mark = self._scratch.committed.mark
        self._held = dict.fromkeys(mark.tallies, Signed()) | held_at(mark, wanted, self._config, self._frames)

    def _report(self, done: int, due: int) -> None:
        self.progress = done, due
        if self.stopping.is_set():
            raise Unavailable("The service is closing.")


def _due(wanted: Mapping[str, Signed], held: Mapping[str, Signed]) -> dict[str, Rows]:
    """For each collection that may differ, the rows to word again."""
    return {name: new.rows_unlike(old) for name, new in wanted.items() if (old := held.get(name, Signed())) is not new}


def _count(due: Mapping[str, Rows]) -> int:
    return sum(map(len, due.values()))


def _size(collections: Mapping[str, Signed]) -> int:
    return sum(len(signed.slots) for signed in collections.values())

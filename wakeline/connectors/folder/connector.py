"""A folder as a source: each prose file is a record of one collection, and each table a collection of its own."""

import os
import threading
import time
from collections import deque
from collections.abc import Collection, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from wakeline.config import Config, SourceConfig
from wakeline.connectors.connector import State
from wakeline.connectors.documents.parsing import Refusal
from wakeline.connectors.documents.pool import SMALL_BYTES, Outcome
from wakeline.connectors.documents.shelf import Arrival, Shelf
from wakeline.connectors.documents.spread import open_pool
from wakeline.connectors.folder.survey import PATIENCE_SECONDS, Pending, Survey
from wakeline.connectors.folder.tree import Listing, Tree
from wakeline.connectors.workers import Workers
from wakeline.domain.change import Batch, Change, Provenance, Reject, Resolved, TableChange, Upsert
from wakeline.domain.formats import SHEETS
from wakeline.domain.names import collection_name, short_hash
from wakeline.domain.positions import Reach
from wakeline.domain.saved_state import MOUNTS
from wakeline.domain.values import to_json

READERS_VERSION = 1
"""Raise it when a reader gives something else for the same file, and every file is read again."""
_UNREADABLE = "unreadable"
_MOST_SMALL, _MOST_LARGE = 256, 6
"""Files in hand at once. Each table among them holds a temporary file open."""
_BATCH_CHANGES, _BATCH_CHARACTERS = 4000, 4_000_000
_CROWD, _GATHER_SECONDS = 20, 0.2
_DOUBT_SECONDS = 2.0
"""A file that cannot be read may be a copy that has paused, until it has stood still for this long."""


class _Job(NamedTuple):
    pending: Pending
    status: os.stat_result
    outcome: Future[Outcome]


class FolderConnector:
    finite = False

    def __init__(
        self, name: str, source: SourceConfig, config: Config, index: Path, state: State, workers: Workers | None = None
    ) -> None:
        self._name, self._opened, rules = name, time.time(), config.rules()
        self._documents = collection_name(name, "documents")
        self._tree, self._shelf = Tree(source.folder, source.ignore, [index]), Shelf(name, rules, state)
        self._shelf.reserved.add(self._documents)
        self._saved: State = {MOUNTS: state.get(MOUNTS, {}), _UNREADABLE: state.get(_UNREADABLE, {})}
        self._watched_from = 0 if state else self._opened
        """What a first load finds counts from then, as nothing is known of the files that went before."""
        self._wake = threading.Event()
        self._most_large = _MOST_LARGE * (workers.count if workers else 1)
        self._jobs: dict[str, _Job] = {}
        self._loads: deque[tuple[str, Pending, Iterator[list[Change]]]] = deque()
        recipe = _recipe(config, source)
        self.checked_at: float | None = None
        with ExitStack() as resources:
            self._pool = resources.enter_context(closing(open_pool(config.files, workers)))
            self._survey = resources.enter_context(closing(Survey(self._tree, self._shelf, source, recipe, self._wake)))
            self._resources = resources.pop_all()
        self.remark: str | None = None

    @property
    def complete_until(self) -> float:
        return min((each.complete_until for each in self._waiting() if not each.is_open), default=self._survey.horizon)

    @property
    def reach(self) -> Reach:
        return Reach(min(self.complete_until, self._survey.listed_until))

    @property
    def drained(self) -> bool:
        return all(
            until >= self._opened for until in (self._survey.horizon, *(p.complete_until for p in self._waiting()))
        )

    @property
    def behind(self) -> int:
        """Files, and the rows left in the tables that are being loaded."""
        files = len(self._survey.pending) + len(self._survey.absent) + len(self._jobs) + len(self._loads)
        return files + sum(self._shelf.rows_left.values())

    def hurry(self) -> None:
        self._survey.hurry()
        self._wake.set()

    def poll(self) -> Batch | None:
        if len(self._jobs) > _CROWD:  # In a burst, fewer and larger commits leave the cores to the parsing.
            wait([job.outcome for job in self._jobs.values()], _GATHER_SECONDS)
        elif not self._loads:
            self._wake.wait(0.01 if self._survey.pending or self._jobs else 0.1)
        self._wake.clear()
        changes: list[Change] = []
        state: State = {}
        if self._survey.look() and self._survey.listing:
            self._listed(self._survey.listing, changes, state)
        self.checked_at = time.time()
        self._collect()
        self._start()
        self._advance(changes)
        self.remark = self._remark()
        state |= self._shelf.take_unsaved()
        times = [change.provenance.committed_at or 0 for change in changes if isinstance(change, TableChange)]
        reached = Provenance(committed_at=max(times) or None) if times else None  # A path is no position.
        return Batch(self._name, changes, state, reached=reached) if changes or state else None

    def decode(self, raw: Batch) -> Batch:
        return raw

    def acknowledge(self, raw: Batch) -> None:
        """A folder keeps its files."""

    def refresh(self, collections: Collection[str]) -> None:
        """A file's own path names it too."""
        for item, file in list(self._shelf.files.items()):
            if any(name in collections for name in (item, *file.tables, *(file.document or ())[:1])):
                self._shelf.doubt(item)
        self._survey.hurry()

    def close(self) -> None:
        self._loads.clear()
        self._resources.close()

    def _listed(self, listing: Listing, changes: list[Change], state: State) -> None:
        for folder, identity in self._saved[MOUNTS].items():
            # Where a share was mounted there is now another folder, and an empty one.
            had = any(item.startswith(folder) for item in self._survey.absent)
            has = any(item.startswith(folder) for item in listing.files)
            if had and not has and listing.mounts.get(folder) != identity and (self._tree.root / folder).is_dir():
                raise self._tree.gone(f"{self._tree.root / folder} is empty, and is not the folder that was read.")
        for folder, reason in listing.unreadable.items():
            message = f"The folder cannot be read: {reason}. Its files stay as they were. Check its permissions."
            changes += [Reject(folder, "unreadable", message)] if folder not in self._saved[_UNREADABLE] else []
        changes += [Resolved(folder) for folder in self._saved[_UNREADABLE] if folder not in listing.unreadable]
        found = {MOUNTS: listing.mounts, _UNREADABLE: listing.unreadable}
        state |= {name: value for name, value in found.items() if value != self._saved[name]}
        self._saved = found
        busy = self._busy()
        for item in self._survey.gone():
            if item not in busy:
                changes += self._shelf.remove(item, self._provenance(item, self._survey.absent.pop(item)))

    def _provenance(self, item: str, pending: Pending) -> Provenance:
        """The file system's time, kept within what we saw: its clock may be another machine's."""
        changed_at = max(self._tree.changed_at(pending.path), pending.complete_until, self._watched_from)
        return Provenance(item, committed_at=round(min(changed_at, time.time()) * 1e6))

    def _waiting(self) -> list[Pending]:
        busy = [*(job.pending for job in self._jobs.values()), *(pending for _, pending, _ in self._loads)]
        return [*self._survey.pending.values(), *self._survey.absent.values(), *busy]

    def _remark(self) -> str | None:
        slow = time.monotonic() - _DOUBT_SECONDS - 1
        waited = [item for item, pending in self._survey.pending.items() if pending.noticed < slow and pending.was_open]
        polled = self._survey.polled and f"Polling the folder, as {self._survey.polled}."
        return f"Waiting for {waited[0]}, which is being written." if waited else polled

    def _busy(self) -> set[str]:
        return {*self._jobs, *(item for item, _, _ in self._loads)}

    def _start(self) -> None:
        busy, large = self._busy(), sum(job.status.st_size > SMALL_BYTES for job in self._jobs.values())
        for item, pending in list(islice(self._survey.pending.items(), 10 * _MOST_SMALL)):
            if len(self._jobs) >= _MOST_SMALL or len(self._loads) >= _MOST_SMALL:
                return
            if item in busy or (status := self._survey.ready(item, pending)) is None:
                continue
            if status.st_size > SMALL_BYTES and (large := large + 1) > self._most_large:
                pending.next_look = time.monotonic() + 0.2
                continue
            outcome = self._pool.submit(partial(self._tree.open, pending.path), status.st_size, item)
            outcome.add_done_callback(lambda _: self._wake.set())
            self._jobs[item] = _Job(self._survey.pending.pop(item), status, outcome)

    def _collect(self) -> None:
        files = self._shelf.files
        # A table may be about to take the name of one that has gone, as when a file is saved in another format.
        freeing = any(item in files and files[item].tables for item in self._survey.absent.keys() - self._jobs.keys())
        for item, (pending, status, future) in list(self._jobs.items()):
            if not future.done() or (future.result().spool and (freeing or self._has_rival(item))):
                continue
            del self._jobs[item]
            outcome, now = future.result(), time.monotonic()
            status_now, signature = self._tree.status(pending.path), self._survey.signature(status)
            changed = status_now is None or self._survey.signature(status_now) != signature
            refused = isinstance(outcome.parsed, Refusal) and outcome.parsed.reason != "unsupported"
            doubtful = refused and not pending.least_quiet and now - pending.still_since < _DOUBT_SECONDS
            if doubtful or (changed and now - pending.noticed < PATIENCE_SECONDS):
                pending.least_quiet = _DOUBT_SECONDS if doubtful and not changed else 0
                self._survey.pending[item] = pending
                if outcome.spool:
                    outcome.spool.close()
                continue
            provenance, modified = self._provenance(item, pending), (status.st_mtime_ns or 0) // 1000
            steps = self._shelf.take(Arrival(item, self._documents, item, signature, provenance, modified), outcome)
            self._loads.append((item, pending, steps))

    def _has_rival(self, item: str) -> bool:
        """Of two tables that come together and want one name, the first by path gets it, whichever is parsed first."""
        namesakes = (f"{item.rpartition('.')[0]}.{ending}" for ending in SHEETS)
        return any(other < item and (other in self._jobs or other in self._survey.pending) for other in namesakes)

    def _advance(self, changes: list[Change]) -> None:
        """Each file in turn takes a step, so a large table holds up no small edit."""
        characters, deadline = 0, time.monotonic() + 0.3
        while self._loads and len(changes) < _BATCH_CHANGES and characters < _BATCH_CHARACTERS:
            if (step := next(self._loads[0][2], None)) is None:
                self._loads.popleft()
                continue
            changes += step
            characters += sum(len(str(c.values.get("text"))) for c in step if isinstance(c, Upsert))
            self._loads.rotate(-1)
            if time.monotonic() > deadline:
                return


def _recipe(config: Config, source: SourceConfig) -> str:
    """A digest of all else that decides what a file becomes."""
    rules = config.rules().sections.items()
    chosen = {table: (rule.fingerprint, rule.key) for table, rule in rules if rule.fingerprint or rule.key is not None}
    limits = config.files.model_dump()
    redaction = [config.secrets.scanner().fingerprint] if source.redact else []
    return f"{short_hash(to_json([READERS_VERSION, chosen, limits, *redaction])):x}"

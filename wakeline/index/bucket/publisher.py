"""The writer's side of the bucket."""

import logging
import math
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from msgspec.structs import replace

from wakeline.config import Config
from wakeline.domain.entry import Entry
from wakeline.domain.errors import Unavailable, WakelineError
from wakeline.index import lance, requests
from wakeline.index.activity import read_activity
from wakeline.index.bucket import joining
from wakeline.index.bucket.log_copy import LogCopy
from wakeline.index.bucket.log_table import SCHEMA, LogTable, merged
from wakeline.index.bucket.state import SharedLog, State, read_tie
from wakeline.index.bucket.store import Bucket
from wakeline.index.bucket.term import Lapsed, Term
from wakeline.index.bucket.vectors import VectorCopy, VectorUpload
from wakeline.index.folder import IndexFolder
from wakeline.index.inbox import Inbox
from wakeline.index.log.table import KEEP_VERSIONS, Log, Trim
from wakeline.index.text import recipe
from wakeline.index.vectors.view import model_folder

log = logging.getLogger(__name__)

_TICK_SECONDS, _BEAT_SECONDS = 0.1, 1.0
_HURRY_SECONDS = 1.5
"""For this long after a replica has asked, every tick is a beat."""
_TERMS_KEPT = 32
_APPENDS_PER_COMPACTION = 100
_ENTRIES_PER_WHOLE_COMPACTION = 25_000


class Publisher:
    """Once it is made, the folder's log and the bucket's are alike. The caller has the pen, and has joined."""

    def __init__(self, folder: IndexFolder, config: Config, bucket: Bucket) -> None:
        self._folder, self._bucket, self._inbox, self._local = folder, bucket, Inbox(folder), Log(folder.log)
        self._tie = read_tie(folder) or joining.new_tie(bucket.url)
        self._tie.save(folder)
        # Terms start from the clock, so that the tables of a state that was lost count as older, and are swept.
        first = State(self._tie.lineage, folder.id(), term=int(time.time()))
        self._term = Term(bucket, joining.machine(folder, self._tie), first)
        self._news: dict[str, Any] = {
            "ingredients": recipe.ingredients(config),
            "keep_seconds": config.history.keep_seconds,
        }
        self._vectors = VectorUpload(folder, bucket, self._term)
        self._ended: WakelineError | None = None
        self._beat_fault: str | None = None
        self._tending_fault: str | None = None
        self._is_open, self._closed = False, threading.Event()
        self._compacted_seq, self._prune_at = self._term.state.log.head, math.inf
        self._beater = threading.Thread(target=self._beat, name="beat", daemon=True)
        self._beater.start()
        try:
            self._take_over()
        except BaseException:
            self._release(for_good=True)
            raise
        self._is_open = True

    @property
    def fault(self) -> str | None:
        return self._beat_fault or self._tending_fault

    def commit(self, entries: list[Entry]) -> None:
        """The bucket has them when this returns. After a failure, only a new publisher can tell whether it does."""
        term, first, head = self._term.state.term, entries[0].seq, entries[-1].seq
        self._table.append(lance.to_arrow(entries), term)

        def extended(state: State) -> State:
            terms = state.log.terms if state.log.terms[-1][1] == term else (*state.log.terms, (first, term))
            shared = replace(state.log, head=head, terms=terms[-_TERMS_KEPT:], appends=state.log.appends + 1)
            return self._with_news(replace(state, log=shared))

        self._term.update(extended)

    def tend(self) -> None:
        """Vectors, retention and compaction, beside commits. It raises only when the term is over."""
        if self._ended:
            raise self._ended
        try:
            self._vectors.advance()
            self._tidy()
            self._tending_fault = None
        except Lapsed:
            raise
        except Unavailable as error:
            self._tending_fault = str(error)
            self._closed.wait(_BEAT_SECONDS)

    def close(self, *, finish: bool = True, for_good: bool = True) -> None:
        """With `finish`, the bucket first gets all that it lacks. Unless `for_good`, no other machine is invited."""
        try:
            if finish:
                self._publish_log()
                self._vectors.advance()
                self._tidy()
        finally:
            self._release(for_good=for_good)

    def _take_over(self) -> None:
        folder, tie, state = self._folder, self._tie, self._term.state
        if state.log.table:
            copy = LogCopy(folder, self._bucket)
            joining.require_not_ahead(folder, self._bucket.url, copy.head, state)
            is_empty = not copy.head
            has_own_purge = not tie.replica and copy.log.trimmed().purges != tie.purges
            if copy.head < state.log.head:
                log.info("Fetching %d entries from %s.", state.log.head - copy.head, self._bucket.url)
            while copy.advance(state.log):
                pass
            if tie.table != state.log.table and not is_empty:  # It has missed a purge.
                for views in folder.path.glob("views*"):
                    shutil.rmtree(views)
                copy.erase(state.log)
            tie.purges = tie.purges if has_own_purge else copy.log.trimmed().purges
            tie.table = state.log.table
            self._table = LogTable(self._bucket, tie.table)
        tie.url, tie.replica = self._bucket.url, False
        tie.save(folder)
        self._publish_log()
        self._bucket.sweep("log", state.term, tie.table)
        if state.vectors and state.model and (state.vectors.origin[0] != state.machine or not folder.views.exists()):
            with suppress(Unavailable):  # They are embedded again.
                VectorCopy(model_folder(folder, state.model), self._bucket, state.vectors).fetch(state.vectors)
        if lost := self._inbox.resume(state.newest_push, state.pushed_keys):
            log.warning("%d pushes that were accepted here are dropped: another writer has taken newer ones.", lost)

    def _publish_log(self) -> None:
        """The first time, and after a purge: all of it to a new table, so that no file of the old one remains."""
        local, term = self._local, self._term.state.term
        head, trim = local.head(), local.trimmed()
        if self._term.state.log.table and trim.purges == self._tie.purges:
            return
        table = LogTable(self._bucket, *self._bucket.create_table("log", term, SCHEMA))
        for rows in filter(len, local.read_columns(0, head, lance.ENTRY_COLUMNS)):
            table.append(rows, term)
        shared = SharedLog(table.name, head, ((1, term),), merged(Trim(purges=trim.purges), trim))
        self._term.update(lambda state: replace(state, log=shared))
        self._table, self._tie.table, self._tie.purges = table, table.name, trim.purges
        self._tie.save(self._folder)
        self._bucket.sweep("log", term, table.name)

    def _tidy(self) -> None:
        shared, local = self._term.state.log, self._local
        head, trim = local.head(), merged(shared.trim, local.trimmed())
        is_trimmed = (trim != shared.trim or shared.is_trimming) and not local.trimmed().underway
        if is_trimmed:
            self._note(trim=trim, is_trimming=True)  # First, so that whoever meets a gap can find its reason.
            LogTable(self._bucket, shared.table).trim_like(local, trim)
            self._note(is_trimming=False)
        if is_trimmed or shared.appends >= _APPENDS_PER_COMPACTION or time.monotonic() > self._prune_at:
            is_whole = is_trimmed or head - self._compacted_seq >= _ENTRIES_PER_WHOLE_COMPACTION
            LogTable(self._bucket, shared.table).compact(lightly=not is_whole)
            self._note(appends=0)
            self._compacted_seq = head if is_whole else self._compacted_seq
            is_prune = not is_trimmed and shared.appends < _APPENDS_PER_COMPACTION
            self._prune_at = math.inf if is_prune else time.monotonic() + KEEP_VERSIONS.total_seconds() + 1

    def _note(self, **fields: Any) -> None:
        self._term.update(lambda state: self._with_news(replace(state, log=replace(state.log, **fields))))

    def _with_news(self, state: State) -> State:
        if not self._is_open:
            return state
        pushes = {"newest_push": self._inbox.newest(), "pushed_keys": self._inbox.keys()}
        return replace(state, activity=read_activity(self._folder), **self._news, **pushes)

    def _beat(self) -> None:
        asked, hurried_until = None, 0.0
        while not self._closed.wait(_TICK_SECONDS):
            try:
                if (now_asked := self._bucket.read_asked()) != asked:
                    asked, hurried_until = now_asked, time.monotonic() + _HURRY_SECONDS
                    for source in read_activity(self._folder).sources:
                        requests.hurry(self._folder, source)
                if self._term.age >= (_TICK_SECONDS if time.monotonic() < hurried_until else _BEAT_SECONDS):
                    self._term.update(self._with_news)
                self._beat_fault = None
            except WakelineError as error:
                self._beat_fault = str(error)
                if isinstance(error, Lapsed) or not isinstance(error, Unavailable):
                    self._ended = error
                    return

    def _release(self, *, for_good: bool) -> None:
        self._closed.set()
        self._beater.join()

        def last(state: State) -> State:
            state = self._with_news(state)
            activity = state.activity and replace(state.activity, alive=state.activity.alive and not for_good)
            return replace(state, released=for_good, activity=activity)

        with suppress(WakelineError):  # Silence says the same a little later.
            self._term.update(last)


def adopt(folder: IndexFolder, config: Config) -> None:
    """Before a writer settles its model: an empty folder takes the bucket's index, and any takes its newer model."""
    if config.storage is None:
        joining.require_untied(folder)
    elif state := Bucket(config.storage).read_state()[0]:
        tie = joining.join(folder, config.storage.url, state)
        if state.machine != joining.machine(folder, tie) and state.log.head:
            folder.remember(state.model)


def open_publisher(folder: IndexFolder, config: Config) -> Publisher | None:
    if config.storage is None:
        joining.require_untied(folder)
        return None
    bucket = Bucket(config.storage)
    if state := bucket.read_state()[0]:
        joining.join(folder, bucket.url, state)
    return Publisher(folder, config, bucket)


@contextmanager
def publishing(folder: IndexFolder, config: Config) -> Iterator[Publisher | None]:
    """For a command that has borrowed the index."""
    if (publisher := open_publisher(folder, config)) is None:
        yield None
        return
    is_done = False
    try:
        yield publisher
        is_done = True
    finally:
        publisher.close(finish=is_done, for_good=not folder.has_writer())

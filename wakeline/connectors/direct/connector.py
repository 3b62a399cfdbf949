"""A database as a source. docs/architecture.md says how its catalog, its change log and its tables are joined."""

import math
import time
from collections import deque
from collections.abc import Collection
from contextlib import ExitStack, closing
from typing import NamedTuple

from msgspec import convert
from msgspec.structs import replace

from wakeline.connectors.connector import State
from wakeline.connectors.direct.database import UNREADABLE_TABLE, ChangeLog, Database, NoChangeLog, Order
from wakeline.connectors.direct.engines import open_database
from wakeline.connectors.direct.evolution import Evolution
from wakeline.connectors.direct.mirrored import Mirrored, Tables
from wakeline.connectors.direct.plan import Planner
from wakeline.connectors.direct.reading import Reading
from wakeline.connectors.direct.remarks import remark_on
from wakeline.connectors.direct.rota import Rota
from wakeline.connectors.direct.stream import Checkpoint, Stream
from wakeline.connectors.direct.table import Table
from wakeline.domain import times
from wakeline.domain.change import Batch, Change, Hold, Provenance
from wakeline.domain.errors import WakelineError
from wakeline.domain.positions import Reach
from wakeline.domain.version import Version

_CHECKPOINT = "checkpoint"
_WAIT_SECONDS = 0.1
_SURVEY_SECONDS = 1.0
_ALERT_WAIT_SECONDS, _ALERT_SECONDS = 0.005, 1.0
"""The wait for a while after a change or a request, when a reader is likely to ask for the next look."""
_IDLE_SAVE_SECONDS = 10.0
_RETRY_SECONDS = 30.0


class _Survey(NamedTuple):
    """A look at the catalog. It takes effect when the change log has come as far."""

    began: float
    tables: list[Table]
    wanted: list[Table]
    chosen: list[Table]
    """The wanted ones, as the change log has taken them on."""
    head: Order | None


class DirectConnector:
    finite = False

    def __init__(self, planner: Planner, server_name: str, state: State) -> None:
        self._planner, self._opened = planner, time.time()
        self._tables = Tables(state)
        self._saved: Checkpoint | None = convert(state.get(_CHECKPOINT), Checkpoint | None)
        self._outbox: deque[Batch] = deque()
        self._survey: _Survey | None = None
        self._adopted: _Survey | None = None
        self._reading: Reading | None = None
        self._sizes: dict[Mirrored, int] = {}
        self._next_survey = self._next_save = 0.0
        self._rested_at = self._alert_until = 0.0
        self._hurried = False
        self._partial: bool | None = None
        self._retry_at = math.inf
        self._no_log: NoChangeLog | str | None = None
        self.checked_at: float | None = None
        self.remark: str | None = None
        with ExitStack() as resources:
            self._database: Database = resources.enter_context(closing(open_database(planner.source)))
            self._log = self._open_log(server_name)
            self._stream = self._resume(resources.enter_context(closing(self._log))) if self._log else None
            self._reaches = deque([(0.0, replace(self._database.reach(), positions=()))], maxlen=1000)
            """By when each survey began, from the last that every table has come up to."""
            self._resources = resources.pop_all()
        if self._saved and not self._log:
            self._let_go(server_name)
        self._rota = Rota(self._database, self._log, self._tables, planner)

    @property
    def complete_until(self) -> float:
        return min(self._adopted.began, self._rota.as_of) if self._adopted and not self._outbox else 0.0

    @property
    def reach(self) -> Reach:
        until = self.complete_until
        while len(self._reaches) > 1 and self._reaches[1][0] <= until:
            self._reaches.popleft()
        began, reach = self._reaches[0]
        return reach if began <= until else replace(reach, time=0, positions=())

    @property
    def drained(self) -> bool:
        return self.complete_until >= self._opened

    @property
    def behind(self) -> int | None:
        """About how many rows are left to load, and one for each table that waits to be read."""
        if waiting := [table for table in self._tables if (table.unread or table.stale) and not table.held]:
            reading = self._reading
            rows = self._sizes | ({reading.table: max(0, reading.scan.estimate - reading.count)} if reading else {})
            return len(waiting) + sum(rows.get(table, 0) for table in waiting if table.unread)
        lagging = self._survey is not None and time.time() - self._survey.began > _SURVEY_SECONDS
        return None if lagging or not self._adopted else 0

    @property
    def retained_bytes(self) -> int | None:
        return self._log.retained_bytes if self._log else None

    def hurry(self) -> None:
        self._hurried, self._alert_until = True, time.monotonic() + _ALERT_SECONDS

    def poll(self) -> Batch | None:
        if not self._outbox:
            self._work()
        return self._outbox.popleft() if self._outbox else None

    def decode(self, raw: Batch) -> Batch:
        return raw

    def acknowledge(self, raw: Batch) -> None:
        if self._log and (checkpoint := raw.state.get(_CHECKPOINT)):
            self._log.acknowledge(checkpoint.position)

    def refresh(self, collections: Collection[str]) -> None:
        for table in self._tables:
            if table.plan.collection in collections:
                self._tables.update(table, stale=True)
        self._rota.hurry()

    def close(self) -> None:
        with self._resources:
            self._stop_reading()

    def _open_log(self, server_name: str) -> ChangeLog | None:
        source = self._planner.source
        if source.mode == "polling":
            self._no_log = "the config asks for it"
            return None
        try:
            return self._database.open_log(server_name, self._saved.position if self._saved else None)
        except NoChangeLog as error:
            if source.mode == "replication":
                raise
            self._no_log = error
            return None

    def _let_go(self, server_name: str) -> None:
        """Replication has given way to polling. What it made would only hold WAL, and could fail the owner's writes."""
        try:
            self._database.detach(server_name)
        except WakelineError as error:
            notice = f"Replication has ended, and its slot could not be dropped. {error} Run `wakeline detach`."
            self._outbox.append(Batch(self._planner.name, [], notices=[notice]))

    def _resume(self, log: ChangeLog) -> Stream:
        saved = None if log.gap else self._saved
        if saved:
            self._tables.forget_cuts(saved.position.order)
        for table in self._tables:
            if saved is None or (log.moved and table.cut):
                self._tables.update(table, unread=True, cut=None)
        start = Checkpoint(log.start, saved.transaction, saved.taken) if saved else Checkpoint(log.start)
        notices = []
        if log.gap:
            notices.append(f"{log.gap} So a new snapshot was begun at {times.iso(times.now())}.")
        state = self._tables.take_unsaved() | {_CHECKPOINT: start}
        self._outbox.append(Batch(self._planner.name, [], state, notices))
        self._saved = start
        return Stream(log, self._tables, self._planner.rules, start)

    def _work(self) -> None:
        if self._survey is None and time.monotonic() >= (self._rested_at if self._hurried else self._next_survey):
            self._survey = self._look()
        survey, stream = self._survey, self._stream
        wait = _ALERT_WAIT_SECONDS if time.monotonic() < self._alert_until else _WAIT_SECONDS
        if survey and (stream is None or survey.head is None or stream.position.order >= survey.head):
            self._adopt(survey)
            survey, wait = None, 0
        changes: list[Change] = []
        try:
            if self._reading is None and self._adopted:
                self._start_reading()
            if stream:
                changes += stream.take(0 if self._reading else wait, survey and survey.head)
            elif self._reading is None:
                time.sleep(wait)
            rows = self._reading.step() if self._reading else []
        except WakelineError as error:
            if error.code != UNREADABLE_TABLE or self._rota.opened is None:
                raise
            rows = self._set_aside(self._rota.opened, error)
        self._send([*changes, *(rows or ())])
        if self._reading and rows is None:
            self._finish_reading(self._reading)

    def _set_aside(self, table: Mirrored, error: WakelineError) -> list[Change]:
        """One view whose query fails must not stop the other tables."""
        self._stop_reading()
        self._tables.update(table, held=str(error), unread=True)
        self._retry_at = time.monotonic() + _RETRY_SECONDS
        self._explain()
        return [Hold(table.plan.collection, Version(), Provenance(), str(error))]

    def _explain(self) -> None:
        if adopted := self._adopted:
            self.remark = remark_on(self._planner, self._tables, adopted.tables, adopted.chosen, self._no_log)

    def _look(self) -> _Survey:
        # The positions come first, so that a table that was made before them is in this catalog.
        asked_at, reach = time.time(), self._database.reach()
        began, log, last = time.time(), self._log, self._adopted
        self._reaches.append((began, replace(reach, time=asked_at)))
        if self._hurried:
            self._rota.want(began)
        tables = self._database.tables()
        if not last or tables != last.tables:
            paths = {table.path for table in tables}
            lost = [known.plan.table for known in self._tables if known.plan.table.path not in paths]
            denied = [table for table in lost if self._database.hides(table.path)]
            tables = [*tables, *(replace(table, unreadable="SELECT on it is denied") for table in denied)]
        chosen = wanted = last.wanted if last and tables == last.tables else self._planner.chosen(tables)
        if log:
            followed = {table.path: table for table in log.follow([t for t in wanted if not (t.view or t.unreadable)])}
            chosen = [followed.get(table.path, table) for table in wanted]
        survey = _Survey(began, tables, wanted, chosen, log.head() if log else None)
        self.checked_at, self._hurried = time.time(), False
        now, cost = time.monotonic(), self.checked_at - began
        self._next_survey = now + min(3 * _SURVEY_SECONDS, max(_SURVEY_SECONDS, 30 * cost))
        self._rested_at = min(self._next_survey, now + 2 * cost)
        return survey

    def _adopt(self, survey: _Survey) -> None:
        planner, last = self._planner, self._adopted
        self._survey, self._adopted = None, survey
        if (
            not last
            or (last.tables, last.chosen) != (survey.tables, survey.chosen)
            or time.monotonic() > self._retry_at
        ):
            self._next_save, self._retry_at = 0, math.inf
            no_log = self._no_log.cause.rstrip(".") if isinstance(self._no_log, NoChangeLog) else self._no_log
            existing = {planner.collection(table.path) for table in survey.tables}
            for changes in Evolution(self._tables, planner.rules, existing).steps(planner.plans(survey.chosen, no_log)):
                self._send(changes)
            self._explain()
            if self._reading and (self._reading.table.held or self._reading.table not in list(self._tables)):
                self._stop_reading()
        self._rota.follow(survey.began)

    def _start_reading(self) -> None:
        if reading := self._rota.begin():
            self._reading = reading
            if self._stream and not reading.table.plan.polled:
                self._stream.begin(reading)
            elif reading.table.stale:
                self._tables.update(reading.table, unread=True, stale=False)
            if reading.table.unread:
                self._size_up(reading.table)

    def _size_up(self, begun: Mirrored) -> None:
        """The tables that come after it, each once, so that progress is of the whole load."""
        later = (table for table in self._tables if table.unread and not table.held and table is not begun)
        known = self._sizes
        self._sizes = {
            each: known[each] if each in known else self._database.estimate(each.plan.table) for each in later
        }

    def _finish_reading(self, reading: Reading) -> None:
        changes = self._rota.end(reading)
        if self._stream and not reading.table.plan.polled:
            changes += self._stream.end(reading)
        elif reading.whole:
            self._tables.update(reading.table, unread=False)
        self._stop_reading()
        self._send(changes)

    def _stop_reading(self) -> None:
        reading, self._reading = self._reading, None
        if self._stream:
            self._stream.abandon()
        if reading:
            reading.scan.close()

    def _send(self, changes: list[Change]) -> None:
        """Progress with nothing to show for it is saved only now and then, which is enough to let the server tidy."""
        state, checkpoint = self._tables.take_unsaved(), self._stream.checkpoint if self._stream else None
        # A table that is yet to be read may have had a part in the transaction too.
        unread = any(table.unread and not table.held for table in self._tables)
        partial = self._stream is not None and (self._stream.in_transaction or unread)
        completed = self._partial is not False and not partial
        if checkpoint != self._saved and (changes or state or completed or time.monotonic() >= self._next_save):
            state[_CHECKPOINT] = self._saved = checkpoint
            self._next_save = time.monotonic() + _IDLE_SAVE_SECONDS
        if changes or state or completed:
            self._outbox.append(Batch(self._planner.name, changes, state, partial=partial))
            self._partial = partial
        if changes:
            self._alert_until = time.monotonic() + _ALERT_SECONDS

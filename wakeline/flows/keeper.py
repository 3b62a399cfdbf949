"""The writer that follows for ever. It steps aside for `reindex` and `purge`, and outlasts a failing disk."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Literal

from wakeline.domain.errors import Unavailable
from wakeline.flows.crew import LONGEST_BACKOFF
from wakeline.flows.pipeline import Pipeline, explained
from wakeline.index.activity import Activity, publish
from wakeline.index.folder import IndexFolder
from wakeline.index.upkeep import mending

log = logging.getLogger(__name__)

_TRIES = 3
"""For a failure that is not the storage's. Opening again mends a damaged view, but not a fault in the program."""
_STEADY_SECONDS = 60.0


class Keeper:
    """Whoever makes one holds the folder's claim."""

    def __init__(self, folder: IndexFolder, activity: Activity, stop: threading.Event) -> None:
        self._folder, self._activity, self._stop = folder, activity, stop
        self._backoff, self._strikes, self._reported = 0.25, 0, ""
        self.was_borrowed = False
        """Since the last pipeline was opened, another command has had the index."""

    @property
    def is_wanted(self) -> bool:
        return self._folder.locks.is_held("borrow")

    def keep(self, opened: Callable[[], Pipeline], attend: Callable[[Pipeline], None]) -> Pipeline | None:
        """Until `attend` returns with the pipeline neither broken nor wanted. Gives the last one."""
        pipeline, generation = None, None
        try:
            while self._await_turn():
                began, opening, ended = time.monotonic(), None, False
                try:
                    with self._folder.locks.pen(yields=True):
                        self.was_borrowed |= generation not in (None, self._folder.generation)
                        generation = self._folder.generation
                        with self._reporting():
                            pipeline = opened()
                        opening = time.monotonic() - began
                        if pipeline.has_mended:
                            self._strikes, self._reported = 0, ""
                        with closing(pipeline):
                            self.was_borrowed = False
                            attend(pipeline)
                            self.was_borrowed = self.is_wanted
                            ended = not (pipeline.broken or self.was_borrowed)
                    if ended:
                        break
                    if pipeline.broken:
                        raise pipeline.failures.pop(0)
                except Exception as error:  # noqa: BLE001 - it is shown, or raised
                    if pipeline is None or not self._outlast(error, time.monotonic() - began, opening):
                        raise explained(error) from error.__cause__
        finally:
            self._activity.alive = False
            for source in self._activity.sources.values():
                source.state = "stopped" if source.state == "stopped" else "finished"
            self._publish()
        return pipeline

    def _await_turn(self) -> bool:
        """False if it is told to stop."""
        while self.is_wanted and not self._stop.is_set():
            self.was_borrowed = True
            self._show("paused", f"It waits for {self._folder.locks.holder('borrow')}.")
            self._stop.wait(0.05)
        return not self._stop.is_set()

    def _outlast(self, error: Exception, lasted: float, opening: float | None) -> bool:
        """Wait before the next try. False if there should be none."""
        if lasted > _STEADY_SECONDS:
            self._strikes, self._reported = 0, ""
        if opening is not None and lasted - opening > self._backoff:
            self._backoff, self._reported = min(max(0.25, opening), LONGEST_BACKOFF), ""
        self._strikes += not (isinstance(error, Unavailable) or mending.is_of_storage(error))
        if self._strikes >= _TRIES:
            return False
        message = mending.writing_fault(error)
        if message != self._reported:
            log.error("%s Retrying.", message)
        self._reported = message
        self._show("retrying", message)
        with self._reporting():
            self._stop.wait(self._backoff)
        self._backoff = min(2 * self._backoff, LONGEST_BACKOFF)
        return True

    def _show(self, state: Literal["paused", "retrying"], message: str) -> None:
        for source in self._activity.sources.values():
            if source.state != "stopped":
                source.state, source.message = state, message
        self._publish()

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Readers take a writer that is silent for dead."""
        done = threading.Event()

        def report() -> None:
            while not done.wait(1):
                self._publish()

        (reporter := threading.Thread(target=report, name="report", daemon=True)).start()
        try:
            yield
        finally:
            done.set()
            reporter.join()

    def _publish(self) -> None:
        with suppress(OSError):
            publish(self._folder, self._activity)

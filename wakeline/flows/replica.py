"""A read-only replica: the bucket's log and vectors copied here, and views of its own that follow them."""

import logging
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from wakeline.config import Config
from wakeline.domain.errors import Unavailable
from wakeline.flows.crew import LONGEST_BACKOFF, Crew
from wakeline.flows.upkeep import Upkeep
from wakeline.index import generations
from wakeline.index.activity import publish
from wakeline.index.bucket.copier import Copier
from wakeline.index.bucket.hearing import Hearing
from wakeline.index.bucket.log_copy import LogCopy
from wakeline.index.bucket.state import State, read_tie
from wakeline.index.bucket.store import Bucket
from wakeline.index.folder import IndexFolder
from wakeline.index.text import recipe
from wakeline.index.upkeep import mending
from wakeline.text.models import Models

log = logging.getLogger(__name__)

_LISTEN_SECONDS, _STEP_SECONDS = 0.1, 0.02
_TRIES, _STEADY_SECONDS = 3, 60.0
_PURGING = "The writer has purged, so this replica is making its views again."


class Replica:
    """Whoever makes one holds the folder's claim and its pen."""

    def __init__(self, folder: IndexFolder, config: Config, models: Models, stop: threading.Event) -> None:
        assert config.storage
        self._folder, self._config, self._models, self._stop = folder, config, models, stop
        self._bucket = Bucket(config.storage)
        self._hearing = Hearing(folder, self._bucket)
        self._hearing.listen()
        fault, tie = self._hearing.fault, read_tie(folder)
        # With no answer from the bucket, what was copied before is still worth serving.
        if tie is None or (fault and not (isinstance(fault, Unavailable) and folder.text.exists())):
            raise fault or AssertionError
        self._tie, tie.replica = tie, True
        tie.save(folder)
        self._crew, self._reporting = Crew(once=False), threading.Lock()
        self._copier: Copier | None = None
        self._fault: str | None = None
        self._logged: str | None = None

    def keep(self, ready: Callable[[], None]) -> None:
        """Until it is told to stop. `ready` is called once, when it has what the bucket held at the start."""
        crew, self._ready = self._crew, [ready]
        threads = [
            crew.repeat("listen", self._listen, _LISTEN_SECONDS),
            crew.repeat("ask", self._hearing.pass_on_requests, _STEP_SECONDS),
            crew.repeat("report", self._report, 0.5),  # Also while a read of the bucket hangs.
        ]
        try:
            self._persist()
        finally:
            crew.closed.set()
            for thread in threads:
                thread.join()

    def _persist(self) -> None:
        """Opening again mends a damaged view, but not a fault in the program."""
        backoff, strikes = 0.25, 0
        while not self._stop.is_set():
            began = time.monotonic()
            try:
                self._fault = None
                self._follow(self._folder, self._attend)
                if self._is_purged and not self._stop.is_set():
                    self._purge()
            except Exception as error:
                if time.monotonic() - began > _STEADY_SECONDS:
                    backoff, strikes = 0.25, 0
                strikes += not (isinstance(error, Unavailable) or mending.is_of_storage(error))
                if strikes >= _TRIES or self._crew.broken:
                    raise
                self._fault = mending.writing_fault(error)
                self._stop.wait(backoff := min(2 * backoff, LONGEST_BACKOFF))

    def _attend(self, has_caught_up: bool) -> bool:
        """True when the views must be opened again."""
        if self._ready and has_caught_up and not self._is_purged:
            self._report()
            self._crew.spawn("ready", self._ready.pop()).join()  # Its failure is final.
        state = self._hearing.state
        return self._is_purged or bool(state and self._copier and state.keep_seconds != self._copier.keep_seconds)

    @property
    def _is_purged(self) -> bool:
        return bool((state := self._hearing.state) and state.log.table != self._tie.table)

    def _purge(self) -> None:
        """The live views answer meanwhile. They have already dropped a purged record, unless they were far behind."""
        state, folder = self._hearing.state, self._folder
        assert state
        copy = LogCopy(folder, self._bucket)
        while copy.advance(state.log):
            pass
        copy.erase(state.log)
        views = generations.following(folder, state.model)
        shutil.rmtree(views.views, ignore_errors=True)
        self._follow(views, lambda has_caught_up: has_caught_up)
        if not self._stop.is_set():
            views.remember(self._copier.model if self._copier else state.model)
            generations.remove_old(folder, held_too=True)
            self._tie.table = state.log.table
            self._tie.save(folder)

    def _follow(self, views: IndexFolder, until: Callable[[bool], bool]) -> None:
        """`until` is told whether these views have all that the bucket held when they were opened."""
        views.views.mkdir(exist_ok=True)
        mending.mend_views(views, views.manifest().model)
        crew, goal = Crew(once=False), self._hearing.state
        copier = self._copier = Copier(views, self._config.rules(), self._bucket, goal.keep_seconds if goal else None)
        upkeep = Upkeep(copier, self._config, self._models, None, crew)
        upkeep.start()

        def given(step: Callable[[State], None]) -> Callable[[], None]:
            return lambda: step(state) if (state := self._hearing.state) else None

        threads = [
            crew.repeat("copy log", given(copier.copy_log), _STEP_SECONDS, crew.stopping),
            crew.repeat("copy vectors", given(lambda s: copier.copy_vectors(s, upkeep.text)), 0.1, crew.stopping),
        ]
        try:
            while not (crew.broken or self._crew.broken or self._stop.wait(_STEP_SECONDS)):
                mark = upkeep.text.snapshot.mark
                has_all = goal is None or (mark.seq >= goal.log.head and copier.has_vectors)
                if until(bool(mark.recipe) and has_all):
                    break
        finally:
            crew.stopping.set()
            for thread in threads:
                thread.join()
            upkeep.close()
        for failure in (*self._crew.failures, *crew.failures):
            raise failure

    def _listen(self) -> None:
        self._hearing.listen()
        self._report()

    def _report(self) -> None:
        with self._reporting, suppress(OSError):  # Readers take silence for a fault.
            state, copier = self._hearing.state, self._copier
            fault = self._fault or (_PURGING if self._is_purged else None) or (copier.log_fault if copier else None)
            activity = self._hearing.activity(fault)
            activity.embedding = (copier.vector_fault if copier else None) or activity.embedding
            if state and state.ingredients and (ours := recipe.ingredients(self._config)) != state.ingredients:
                names = [name for name in ours | state.ingredients if ours.get(name) != state.ingredients.get(name)]
                activity.embedding = (
                    f"This replica differs from the writer in {', '.join(names)}, so its search may too, and "
                    "vectors may not come. Start it again with the writer's config and release."
                )
            publish(self._folder, activity)
            if (said := str(self._hearing.fault or fault or activity.embedding or "")) and said != self._logged:
                log.warning("%s", said)
            self._logged = said

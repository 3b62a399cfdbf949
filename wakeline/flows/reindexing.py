"""The views made again from the log, beside those that answer queries meanwhile, and then put in their place."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from wakeline.config import Config
from wakeline.domain.errors import Unavailable, WakelineError
from wakeline.flows.crew import Crew
from wakeline.flows.upkeep import Upkeep
from wakeline.index import generations
from wakeline.index.folder import IndexFolder, ModelChoice
from wakeline.index.records.follower import Follower
from wakeline.index.text.view import TextReader
from wakeline.index.upkeep import mending
from wakeline.index.vectors.lending import lend
from wakeline.index.vectors.view import model_folder, read_coverage
from wakeline.text.models import Models

Watcher = Callable[[str, int, int], bool]
"""Is told a job, how much of it is done, and about how much is left. It stops the work by returning True."""

_NEAR = 2_000
"""Entries that the text view may be behind when the writer is asked to wait."""


class _Stopped(Exception):
    pass


def reindex(
    folder: IndexFolder, config: Config, models: Models, model: ModelChoice | None, watcher: Watcher, *, afresh: bool
) -> bool:
    """False if it was stopped. The next call goes on from there, unless it is to start `afresh`."""
    folder.manifest()
    with folder.locks.reindexing():
        work = _Reindexing(folder, config, models, model, watcher)
        try:
            work.build(afresh)
            with folder.borrowed("reindex"):
                work.switch()
        except _Stopped:
            return False
        generations.remove_old(folder, held_too=afresh)
    return True


class _Reindexing:
    def __init__(
        self, folder: IndexFolder, config: Config, models: Models, model: ModelChoice | None, watcher: Watcher
    ) -> None:
        self._live, self._next = generations.live(folder), generations.following(folder, model)
        self._config, self._models, self._model, self._watcher = config, models, model, watcher

    def build(self, afresh: bool) -> None:
        if afresh:
            shutil.rmtree(self._next.views, ignore_errors=True)
        self._next.views.mkdir(exist_ok=True)
        mending.mend_views(self._next, self._model)
        with self._following() as (follower, views, crew):
            self._await_text(follower, views, crew, _NEAR)
            self._lend(views)
            self._await_vectors(views, crew)
            self._await_text(follower, views, crew, _NEAR)

    def switch(self) -> None:
        """The log stands still. One write to the manifest changes the views and the model together."""
        with self._following() as (follower, views, crew):
            while follower.advance():
                pass
            self._await_text(follower, views, crew, 0)
            self._lend(views)
        kept = self._model and model_folder(self._next, self._model)
        for other in set(self._next.vectors.glob("*")) - {kept}:  # An earlier try was with another model.
            shutil.rmtree(other)
        self._next.remember(self._model)

    @contextmanager
    def _following(self) -> Iterator[tuple[Follower, Upkeep, Crew]]:
        crew, follower = Crew(once=True), Follower(self._next, self._config.rules())
        views = Upkeep(follower, self._config, self._models, self._model, crew)

        def read_log() -> None:
            while follower.backlog < 1 and not crew.stopping.is_set() and follower.advance():
                pass

        views.start()
        reader = crew.repeat("follow", read_log)
        try:
            yield follower, views, crew
        finally:
            crew.stopping.set()
            crew.closed.set()
            reader.join()
            views.close(finish=False)
        if crew.failures:
            raise crew.failures[0]

    def _await_text(self, follower: Follower, views: Upkeep, crew: Crew, slack: int) -> None:
        while not views.feed.is_within(slack):
            records = sum(collection.records for collection in follower.catalog.live_collections())
            self._pause(crew, "Indexing text", views.text.snapshot.size, max(1, records - views.text.snapshot.size))
        self._watcher("Indexing text", 0, 0)

    def _lend(self, views: Upkeep) -> None:
        if self._model:
            with suppress(Unavailable):  # They are being replaced, and so are not worth having.
                lend(model_folder(self._live, self._model), model_folder(self._next, self._model), views.text.snapshot)

    def _await_vectors(self, views: Upkeep, crew: Crew) -> None:
        """Until what was there at the start has its vectors, or no more are pending than in the live views."""
        if self._model is None or (total := views.pending_vectors()) <= self._pending_live():
            return
        views.start_embedding()
        folder, start = model_folder(self._next, self._model), views.text.snapshot.mark
        while left := views.text.snapshot.count(read_coverage(folder).pending(start)):
            if views.pending_vectors() <= self._pending_live():
                break
            self._pause(crew, "Embedding", max(0, total - left), left, seconds=0.25)
        self._watcher("Embedding", total, 0)

    def _pending_live(self) -> int:
        if self._model is None or self._live.manifest().model != self._model:
            return 0
        try:
            text = TextReader(self._live.text).snapshot()
        except WakelineError:  # It is damaged.
            return 0
        return text.count(read_coverage(model_folder(self._live, self._model)).pending(text.mark))

    def _pause(self, crew: Crew, job: str, done: int, left: int, seconds: float = 0.02) -> None:
        if crew.failures:
            raise crew.failures[0]
        if self._watcher(job, done, left):
            raise _Stopped
        time.sleep(seconds)

"""The flows that keep one generation's views in step with the log: text, vectors, and tidying."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, closing

from wakeline.config import Config
from wakeline.domain.errors import Unavailable
from wakeline.flows.crew import Crew
from wakeline.flows.derive import derive_flow
from wakeline.flows.embed import embed_flow
from wakeline.index import generations
from wakeline.index.damage import DamagedView
from wakeline.index.folder import ModelChoice
from wakeline.index.records.follower import Follower
from wakeline.index.text.feed import TextFeed
from wakeline.index.text.view import TextWriter
from wakeline.index.upkeep import mending
from wakeline.index.upkeep.soundness import Inspector
from wakeline.index.vectors.feed import VectorFeed
from wakeline.index.vectors.model_choice import model_spec
from wakeline.index.vectors.view import model_folder, read_coverage
from wakeline.text.models import Models

log = logging.getLogger(__name__)

_TIDY_AGAIN_SECONDS = 5.0
_INSPECT_SECONDS = 2.0


class Upkeep:
    """It closes the follower, also if it cannot be made. `written` is called after each step of the text view."""

    def __init__(
        self,
        follower: Follower,
        config: Config,
        models: Models,
        model: ModelChoice | None,
        crew: Crew,
        written: Callable[[], None] = lambda: None,
    ) -> None:
        self._follower, self._config, self._models, self._model, self._crew = follower, config, models, model, crew
        with ExitStack() as stack:
            stack.enter_context(closing(follower))
            self.text = stack.enter_context(closing(TextWriter(follower.folder.text, follower.head)))
            self.feed = stack.enter_context(closing(TextFeed(follower, self.text, models.analyser, config)))
            self._resources = stack.pop_all()
        self.embedding_fault: str | None = None
        self._tidying_fault: str | None = None
        self._vectors: VectorFeed | None = None
        self._embedder: threading.Thread | None = None
        self._written, self._inspector = written, Inspector(follower.folder)
        self._threads: list[threading.Thread] = []

    def start(self) -> None:
        crew = self._crew
        self._threads = [
            crew.spawn("derive", lambda: derive_flow(self.feed, crew.closed.is_set, self._written).run()),
            crew.repeat("tidy", self._tidy),
            crew.repeat("inspect", self._inspect, _INSPECT_SECONDS),
        ]

    def start_embedding(self) -> None:
        self._embedder = self._crew.spawn("embed", self._embed)

    @property
    def is_embedding(self) -> bool:
        return bool(self._embedder and self._embedder.is_alive())

    @property
    def maintenance_fault(self) -> str | None:
        return self._tidying_fault or (self._vectors.tidying_fault if self._vectors else None)

    def pending_vectors(self) -> int:
        if self._model is None:
            return 0
        snapshot = self.text.snapshot
        return snapshot.count(read_coverage(model_folder(self._follower.folder, self._model)).pending(snapshot.mark))

    def close(self, *, finish: bool = True) -> None:
        """With `finish`, the text view first takes in what the follower has. A failure goes to the crew."""
        crew = self._crew
        crew.stopping.set()
        while finish and self._threads and not crew.broken and self.text.snapshot.mark.recipe:
            if self.feed.caught_up:
                break
            time.sleep(0.01)
        crew.closed.set()
        for thread in self._threads:
            thread.join()
        if self._embedder:
            self._embedder.join(None if self._vectors else 5)  # It may be in the middle of a download.
        try:
            self._resources.close()
        except Exception as error:  # noqa: BLE001 - its owner raises it
            crew.fail(error)
        if not crew.broken:
            self._tidy(closing=True)

    def _tidy(self, *, closing: bool = False) -> None:
        """Changes go on without it for a while, so a failure is shown and not fatal."""
        try:
            self._follower.tidy(closing=closing)
            self._tidying_fault = None
        except Exception as error:  # `status` shows it.
            if isinstance(error, DamagedView) and not closing:
                raise
            if self._tidying_fault is None:
                log.warning("%s", mending.tidying_fault(error))
            self._tidying_fault = mending.tidying_fault(error)
            if not (closing or mending.is_of_storage(error)):
                mending.require_sound(self._follower.folder)
            self._crew.closed.wait(_TIDY_AGAIN_SECONDS)

    def _inspect(self) -> None:
        folder = self._follower.folder
        self._inspector.inspect(self._model if self._vectors else None)
        if not isinstance(folder, generations.Generation):
            generations.remove_old(folder)

    def _embed(self) -> None:
        if (model := self._model) is None:
            return
        settings, stopping = self._config.embedding, self._crew.stopping

        def attempt() -> None:
            embedder = self._models.embedder(model_spec(model, settings))
            if not stopping.is_set():
                folder = model_folder(self._follower.folder, model)
                self._vectors = VectorFeed(self.text, folder, embedder, settings.max_wait_ms)
                self.embedding_fault = None
                embed_flow(self._vectors, self.feed.committed, stopping.is_set).run()

        def retrying(error: Unavailable) -> None:
            self.embedding_fault = str(error)

        try:
            self._crew.persist("embedding", attempt, retrying)
        except Unavailable as error:
            remedy = f"{error.remedy} Text search works; vectors follow on the next run, or give --model none."
            self._crew.failures.append(Unavailable(error.cause, remedy.strip()))

"""Sources into the log, each in a thread of its own, and the log into the live views."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from copy import deepcopy
from functools import partial
from typing import Any

from wakeline.config import Config
from wakeline.connectors.connector import Connector, Rereading, State
from wakeline.domain.change import Batch
from wakeline.domain.errors import Unavailable, WakelineError
from wakeline.flows.crew import Crew
from wakeline.flows.ingest import ingest_flow
from wakeline.flows.reaching import Reaching
from wakeline.flows.redecoding import answer_retries
from wakeline.flows.silence import Silence
from wakeline.flows.upkeep import Upkeep
from wakeline.index import requests
from wakeline.index.activity import Activity, SourceActivity, publish
from wakeline.index.bucket.publisher import adopt, open_publisher
from wakeline.index.damage import DamagedView
from wakeline.index.folder import IndexFolder, ModelChoice
from wakeline.index.log.table import Log
from wakeline.index.text import recipe
from wakeline.index.upkeep import mending
from wakeline.index.vectors.model_choice import choose_model
from wakeline.index.writer import Writer
from wakeline.text.models import Models

log = logging.getLogger(__name__)

Opener = Callable[[State], Connector[Any]]
"""Connects to a source, given the state that the log holds for it."""
Sources = Mapping[str, Sequence[Opener]]


class Pipeline:
    """With `once`, each source is read up to what it held at the start; else it is followed.

    A caller that gives an `activity` goes on reporting in it when the pipeline has closed.
    """

    def __init__(
        self,
        folder: IndexFolder,
        config: Config,
        models: Models,
        model: ModelChoice | None,
        once: bool,
        activity: Activity | None = None,
    ) -> None:
        self._folder, self._crew, self._is_last = folder, Crew(once=once), activity is None
        self.model, self.activity, self.failures = model, activity or Activity(), self._crew.failures
        self.has_mended = mending.mend_views(folder, model)
        self._bucket = bucket = open_publisher(folder, config)
        try:
            self.writer = Writer(folder, config.rules(), config.history.keep_seconds, bucket.commit if bucket else None)
            self._views = Upkeep(self.writer, config, models, model, self._crew, self._answer)
        except BaseException:
            if bucket:
                bucket.close(finish=False)
            raise
        self._tender = self._crew.repeat("publish", bucket.tend) if bucket else None
        if changes := recipe.changes(self._views.text.snapshot.mark, config):
            log.warning("%s", recipe.in_place(changes))
        self._reaching = Reaching(folder, self.writer.head)
        self._reporting, self._closed = threading.Lock(), threading.Event()
        self._silence = Silence()
        self._readers: list[threading.Thread] = []
        self._views.start()
        self._views.start_embedding()
        self._reporter = self._crew.repeat("report", self._report, until=self._closed)
        answer = partial(answer_retries, folder, config, self.writer, self._crew.stopping)
        self._retrier = self._crew.repeat("retry", answer, until=self._crew.stopping)

    def read(self, sources: Sources) -> None:
        """Start reading. A source's connectors are read one after another."""
        known = self.activity.sources
        self.activity.sources = known | {name: SourceActivity() for name in sources if name not in known}
        for name, openers in sources.items():
            if (source := self.activity.sources[name]).state in ("finished", "stopped"):
                source.state, source.message = "starting", None
            self._readers.append(self._crew.spawn(name, partial(self._read, name, openers)))
        self._report()

    @property
    def broken(self) -> bool:
        return self._crew.broken

    @property
    def searchable(self) -> bool:
        """Every source has ended or stopped, and all that they gave is searchable as text."""
        return not any(reader.is_alive() for reader in self._readers) and self._views.feed.caught_up

    @property
    def settled(self) -> bool:
        """Nothing more will happen."""
        return self.broken or (self.searchable and not (self._views.is_embedding and self.pending_vectors()))

    @property
    def embedded(self) -> bool:
        """All that is in the log now is searchable, with its vectors if they can be made."""
        return self._views.feed.caught_up and (bool(self._views.embedding_fault) or not self.pending_vectors())

    def pending_vectors(self) -> int:
        return self._views.pending_vectors()

    def close(self) -> None:
        """Finish the batches under way, and leave the index quick to open."""
        self._crew.stopping.set()
        for thread in (*self._readers, self._retrier):
            thread.join()
        self._views.close()
        self._closed.set()
        self._reporter.join()
        self.activity.alive = not self._is_last
        self._report()
        if self._bucket and self._tender:
            self._tender.join()
            is_back_soon = not self._is_last and (self.broken or self._folder.locks.is_held("borrow"))
            try:
                self._bucket.close(finish=not self.broken, for_good=not is_back_soon)
            except WakelineError as error:
                self._crew.fail(error)

    def _read(self, name: str, openers: Sequence[Opener]) -> None:
        activity = self.activity.sources[name]

        def retrying(error: Unavailable) -> None:
            if self._is_of_index(error):
                raise error
            activity.state, activity.message = "retrying", str(error)

        try:
            self.writer.commit(Batch(name, []))
            for opener in openers:
                self._crew.persist(name, partial(self._ingest, name, opener), retrying)
            if self._is_last or not self._crew.stopping.is_set():
                activity.state = "finished"
        except WakelineError as error:
            if self._is_of_index(error):
                raise
            activity.state, activity.message = "stopped", str(error)
            self.failures.append(error)
            if not self._crew.once:
                log.error("%s has stopped. %s", name, error)

    def _is_of_index(self, error: WakelineError) -> bool:
        """Then it is every source's fault, and opening the index again is the cure."""
        return self.writer.in_doubt or isinstance(error, DamagedView)

    def _ingest(self, name: str, opener: Opener) -> None:
        activity = self.activity.sources[name]
        with closing(opener(self.writer.state(name))) as connector:

            def report() -> None:
                if self._reaching.take_request(name):
                    connector.hurry()
                self._reaching.note(name, connector.reach, self.writer.head)
                if connector.checked_at is None:
                    return
                if isinstance(connector, Rereading):
                    for collections in requests.take(self._folder, name):
                        connector.refresh(collections)
                if connector.remark and connector.remark != activity.message:
                    log.warning("%s: %s", name, connector.remark)
                activity.state, activity.message = "following", connector.remark
                # Until it has once had all, a connector that counts nothing missing may not have looked yet.
                behind, complete_until = connector.behind, connector.complete_until or activity.complete_until
                activity.behind = behind if behind or complete_until else None
                activity.checked_at, activity.complete_until = connector.checked_at, complete_until
                activity.retained_bytes = getattr(connector, "retained_bytes", None)
                self._answer()

            def count(batch: Batch) -> None:
                activity.changes += len(batch.changes)

            def ended() -> bool:
                return self._crew.stopping.is_set() or (connector.drained and (self._crew.once or connector.finite))

            ingest_flow(connector, self.writer, report, partial(self._silence.asking, name), count, ended).run()
            report()

    def _answer(self) -> None:
        """Report at once if a reader waits for what has just become searchable."""
        if self._reaching.advance(self._views.text.snapshot.mark.seq):
            self._report()

    def _report(self) -> None:
        with self._reporting, suppress(OSError):  # Readers take silence for a fault, and a commit will name it.
            self._reaching.advance(self._views.text.snapshot.mark.seq)
            self.activity.embedding = self._views.embedding_fault
            self.activity.maintenance = self._views.maintenance_fault or (self._bucket.fault if self._bucket else None)
            self.activity.reached = self._reaching.searchable
            activity = deepcopy(self.activity)
            self._silence.show_in(activity)
            activity.seq = self.activity.seq = self.writer.head  # Read last, so that it covers all of the rest.
            publish(self._folder, activity)


def explained(error: Exception) -> Exception:
    """The libraries report a failing disk each in its own way."""
    if isinstance(error, WakelineError) or not mending.is_of_storage(error):
        return error
    return WakelineError(mending.writing_fault(error))


def prepare(folder: IndexFolder, config: Config, model: str | None) -> ModelChoice | None:
    """Make the index if there is none, and settle its model. The caller has the pen."""
    adopt(folder, config)
    choice = choose_model(folder, config.embedding, model)
    if not folder.exists():
        Log.create(folder.log)
    elif (known := folder.manifest().model) and choice and known.name != choice.name:
        log.warning("%s", recipe.other_model(known.name, choice.name))
    folder.remember(choice)
    return choice


@contextmanager
def open_pipeline(
    folder: IndexFolder, config: Config, models: Models, model: str | None, *, once: bool
) -> Iterator[Pipeline]:
    """Become the index's writer for one piece of work. A process that follows for ever uses a `Keeper`."""
    with folder.locked():
        try:
            pipeline = Pipeline(folder, config, models, prepare(folder, config, model), once)
        except Exception as error:  # noqa: BLE001 - it is raised again
            raise explained(error) from error.__cause__
        with closing(pipeline):
            yield pipeline
        pipeline.failures[:] = map(explained, pipeline.failures)

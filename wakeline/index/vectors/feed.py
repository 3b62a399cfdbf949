"""The steps from pending chunks to the vector view: gather micro-batches, embed, write.

Live changes have a lane of their own, so they never wait for the backlog. Batches are embedded in threads, so the
model works on while others are gathered and written.
"""

import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from msgspec import Struct

from wakeline.domain.errors import Unavailable
from wakeline.index import spans
from wakeline.index.spans import Spans
from wakeline.index.text.view import TextSnapshot, TextWriter
from wakeline.index.upkeep import mending
from wakeline.index.vectors.allowance import Allowance
from wakeline.index.vectors.array import Hashes, Vectors
from wakeline.index.vectors.arrivals import Arrivals
from wakeline.index.vectors.census import Census, live_hashes
from wakeline.index.vectors.view import PROBE, VectorWriter
from wakeline.text.chunking import estimate_tokens
from wakeline.text.embedding.embedder import Embedder, Urgency

_CLOSING_SECONDS = 3.0
_TIDY_AGAIN_SECONDS = 10.0


class _Task:
    """Work in a thread that, unlike an executor's, does not keep the process from ending."""

    def __init__(self, name: str, work: Callable[[], None], ended: Callable[[], None] = lambda: None) -> None:
        self.error: Exception | None = None
        self.done = threading.Event()
        threading.Thread(target=self._run, args=(work, ended), name=name, daemon=True).start()

    def _run(self, work: Callable[[], None], ended: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:  # noqa: BLE001 - the flow raises it
            self.error = error
        self.done.set()
        ended()


class MicroBatch(Struct, eq=False):
    urgency: Urgency
    texts: dict[int, str] = {}
    """By hash. Those that have a vector, or are in an earlier batch, are left out."""
    awaited: set[int] = set()
    """The hashes that were left to an earlier batch."""
    serials: Spans = []
    tokens: float = 0
    share: float = 1
    """Of the live changes that were waiting when it was gathered."""
    vectors: Vectors | None = None
    task: _Task | None = None

    @property
    def is_embedded(self) -> bool:
        return not self.texts or bool(self.task and self.task.done.is_set())


class VectorFeed:
    def __init__(self, text: TextWriter, folder: Path, embedder: Embedder, max_wait_ms: int) -> None:
        self._text, self._embedder, self._max_wait = text, embedder, max_wait_ms / 1000
        self._generation = text.snapshot.mark.generation
        self._view = VectorWriter(folder, embedder.embed_passages([PROBE])[0])
        # Enough texts to sort by length. int8's passes are small, and each core takes one.
        self._backlog_tokens = embedder.batch_tokens * (32 if embedder.backend == "onnx-int8" else 4)
        # The second keeps a local model busy while the first is written. An endpoint may limit requests.
        # With workers, there is a copy of the model on each.
        self._backlog_batches = 1 if embedder.backend == "endpoint" else 2 * getattr(embedder, "copies", 1)
        self._arrivals, self._allowance, self._census = Arrivals(), Allowance(), Census()
        self._fresh: Spans = []
        self._deadline: float | None = None
        self._under_way: list[MicroBatch] = []
        self._tidying: _Task | None = None
        self._tidy_after = 0.0
        self.tidying_fault: str | None = None

    def poll(self) -> list[MicroBatch] | None:
        """The batches to start, which may be none if there is only something to write."""
        snapshot, before = self._text.snapshot, len(self._under_way)
        self._fresh = spans.joined(self._fresh, self._arrivals.live(snapshot))
        if self._fresh and all(batch.is_embedded for batch in self._lane("fresh")):
            self._take_fresh(snapshot)
        while len(self._lane("backlog")) < self._backlog_batches:
            if not (backlog := spans.without(self._untaken(snapshot), self._fresh)):
                break
            self._under_way.append(self._gather(snapshot, backlog, "backlog", self._backlog_tokens))
        self._tidy()
        return self._under_way[before:] or ([] if self._finished() else None)

    @property
    def patience(self) -> float:
        """Seconds until `poll` should be called again, even if no text has changed and no batch has ended."""
        return 0.1 if self._deadline is None else max(0.0, min(0.1, self._deadline - time.monotonic()))

    def embed(self, batches: list[MicroBatch], ended: Callable[[], None]) -> list[MicroBatch]:
        """Start these, each to call `ended`, and return those that are ready to write."""
        for batch in batches:
            if batch.texts:
                batch.task = _Task(batch.urgency, partial(self._embed, batch), ended)
        return self._finished()

    def write(self, batches: list[MicroBatch]) -> None:
        for batch in batches:
            if batch.task and batch.task.error:
                raise batch.task.error
            vectors = np.empty((0, 0), np.float32) if batch.vectors is None else batch.vectors
            self._view.append(list(batch.texts), vectors, self._generation, batch.serials)
            self._under_way.remove(batch)

    def finish(self) -> None:
        """Write the batches that end soon, and leave the table whole."""
        deadline = time.monotonic() + _CLOSING_SECONDS
        for batch in list(self._under_way):
            if batch.task:
                batch.task.done.wait(deadline - time.monotonic())
            self.write([ready for ready in self._finished() if not (ready.task and ready.task.error)])
        self.close()
        self._view.tidy()

    def close(self) -> None:
        """After this, another feed may open the view."""
        if self._tidying:
            self._tidying.done.wait()

    def _lane(self, urgency: Urgency) -> list[MicroBatch]:
        return [batch for batch in self._under_way if batch.urgency == urgency]

    def _untaken(self, snapshot: TextSnapshot) -> Spans:
        taken = [span for batch in self._under_way for span in batch.serials]
        return spans.without(self._view.coverage.pending(snapshot.mark), taken)

    def _take_fresh(self, snapshot: TextSnapshot) -> None:
        """One pass of them, once they fill it or have waited long enough. Any others now head the backlog."""
        untaken = self._untaken(snapshot)
        fresh = spans.without(untaken, spans.gaps(self._fresh, snapshot.mark.serial))
        if fresh:
            batch = self._gather(snapshot, fresh, "fresh", self._embedder.batch_tokens)
            self._deadline = self._deadline or time.monotonic() + self._max_wait
            if batch.texts and batch.serials == fresh and time.monotonic() < self._deadline:
                return
            batch.share = spans.size(batch.serials) / spans.size(fresh)
            self._under_way.append(batch)
        self._fresh, self._deadline = [], None

    def _gather(self, snapshot: TextSnapshot, serials: Spans, urgency: Urgency, room: float) -> MicroBatch:
        """The newest of these, up to about `room` tokens."""
        batch, lowest = MicroBatch(urgency), 1
        chunks = max(512, int(room) // 16)
        for section in snapshot.newest(serials, chunks):
            for passage in section.passages:
                if not passage.text_hash or passage.text_hash in batch.texts or self._view.has(passage.text_hash):
                    continue
                if any(passage.text_hash in earlier.texts for earlier in self._under_way):
                    batch.awaited.add(passage.text_hash)
                else:
                    batch.texts[passage.text_hash] = passage.text
                    batch.tokens += estimate_tokens(passage.text) + 2
            chunks -= len(section.passages)
            if batch.tokens >= room or chunks <= 0:
                lowest = section.serial
                break
        batch.serials = [(max(low, lowest), high) for low, high in serials if high >= lowest]
        return batch

    def _embed(self, batch: MicroBatch) -> None:
        texts = list(batch.texts.values())
        embed = partial(self._embedder.embed_passages, texts)
        if self._embedder.backend == "endpoint":
            # Whoever runs it can put another model behind the same name at any moment.
            vectors = self._embedder.embed_passages([*texts, PROBE])
            if not self._view.coverage.fits(vectors[-1]):
                raise Unavailable("The endpoint now serves another model.", "Every text will be embedded again.")
            batch.vectors = vectors[:-1]
        elif batch.urgency == "fresh":
            batch.vectors = self._allowance.run(embed, batch.tokens, batch.tokens / batch.share)
        else:
            batch.vectors = embed("backlog")

    def _finished(self) -> list[MicroBatch]:
        return [batch for batch in self._under_way if batch.is_embedded and all(map(self._view.has, batch.awaited))]

    def _tidy(self) -> None:
        if self._tidying and self._tidying.done.is_set():
            error, self._tidying = self._tidying.error, None
            if error and not mending.is_of_storage(error):  # The table may be damaged, which opening it again mends.
                raise error
            self.tidying_fault = mending.tidying_fault(error) if error else None
            self._tidy_after = time.monotonic() + _TIDY_AGAIN_SECONDS if error else 0
        if self._tidying is None and time.monotonic() >= self._tidy_after:
            if self._census.is_due(self._text.snapshot, self._view.coverage.rows):
                self._tidying = _Task("collect-vectors", partial(self._view.collect, self._wanted))
            elif self._view.is_untidy:
                self._tidying = _Task("tidy-vectors", self._view.tidy)

    def _wanted(self) -> Hashes:
        """A batch waits for the vectors that it left to an earlier one, even if their texts have gone since."""
        awaited = [text_hash for batch in list(self._under_way) for text_hash in batch.awaited]
        return live_hashes(self._text.snapshot, awaited)

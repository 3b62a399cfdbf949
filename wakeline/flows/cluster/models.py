"""The analyser and the embedder of a writer that has workers. Small changes are done sooner here."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from wakeline.connectors.workers import Loads, Workers
from wakeline.domain.model import ModelSpec
from wakeline.flows.cluster.text_jobs import Analyse, Embed
from wakeline.index.vectors.view import PROBE, Coverage
from wakeline.text.analysis import Dictionary
from wakeline.text.analysis_process import AnalyserProcess
from wakeline.text.embedding.embedder import Embedder, Urgency, Vectors
from wakeline.text.models import Models

_LEAST_CHARACTERS = 8000
"""For one worker. Less is analysed sooner than it is sent."""


class SpreadModels(Models):
    def __init__(self, own: Models, workers: Workers) -> None:
        super().__init__()
        self._own, self._workers = own, workers
        self.analyser = _SpreadAnalyser(own.analyser, workers)

    def embedder(self, spec: ModelSpec) -> Embedder:
        own = self._own.embedder(spec)
        return own if spec.endpoint else _SpreadEmbedder(own, spec, self._workers)  # An endpoint does the work itself.


class _SpreadAnalyser(AnalyserProcess):
    def __init__(self, own: AnalyserProcess, workers: Workers) -> None:
        super().__init__()
        self._own, self._workers = own, workers
        self._sent_korean = False

    @property
    def knows_korean(self) -> bool:
        return self._sent_korean or self._own.knows_korean

    def analyse(self, texts: Sequence[str], dictionary: Dictionary = ()) -> list[str]:
        shares = min(len(texts), sum(map(len, texts)) // _LEAST_CHARACTERS)
        if shares > 1:
            self._workers.await_start()
        if shares < 2 or not (workers := self._workers.available(Analyse.task)[:shares]):
            return self._own.analyse(texts, dictionary)
        is_ascii = all(map(str.isascii, texts))
        self._sent_korean = self._sent_korean or not is_ascii
        cuts = [len(texts) * place // len(workers) for place in range(len(workers) + 1)]
        jobs = {worker: Analyse(texts[a:b], dictionary) for worker, (a, b) in zip(workers, pairwise(cuts), strict=True)}
        # Queries need Korean loaded here anyway, and in a process apart, so that one stands in for worker 0's.
        sent = {worker: self._workers.submit(worker, job) for worker, job in jobs.items() if worker or is_ascii}
        terms: list[str] = []
        for worker, job in jobs.items():
            analysed = sent[worker].result() if worker in sent else None
            terms += analysed or self._own.analyse(job.texts, dictionary)
            self._workers.credit(worker if analysed else 0, "analysed text", len(job.texts))
        return terms

    def close(self) -> None:
        self._own.close()


class _SpreadEmbedder:
    """Each batch of a backlog goes whole to the least busy worker. The writer's own model stands in for worker 0's."""

    def __init__(self, own: Embedder, spec: ModelSpec, workers: Workers) -> None:
        self._own, self._spec, self._workers, self._loads = own, spec, workers, Loads()
        self.backend, self.batch_tokens, self.copies = own.backend, own.batch_tokens, workers.count

    def embed_query(self, text: str) -> Vectors:
        return self._own.embed_query(text)

    def embed_passages(self, texts: Sequence[str], urgency: Urgency = "awaited") -> Vectors:
        if urgency != "backlog" or not texts:
            return self._own.embed_passages(texts, urgency)
        self._workers.await_start()
        with self._loads.least_busy(self._workers.available(Embed.task)) as worker:
            vectors = self._at(worker, texts) if worker else self._own.embed_passages(texts, urgency)
        if vectors is None:
            worker, vectors = 0, self._own.embed_passages(texts, urgency)
        self._workers.credit(worker, "vector", len(texts))
        return vectors

    @cached_property
    def _model(self) -> Coverage:
        return Coverage(probe=self._own.embed_passages([PROBE])[0].tolist())

    def _at(self, worker: int, texts: Sequence[str]) -> Vectors | None:
        job = Embed([*texts, PROBE], self._spec.name, self._spec.passage_prefix)
        if (vectors := self._workers.submit(worker, job).result()) is None:
            return None
        if not self._model.fits(vectors[-1]):
            reason = f"Its model is not the writer's {self._spec.name}. Give it the same one, and start it again."
            self._workers.refuse(worker, job.task, reason)
            return None
        return vectors[:-1]

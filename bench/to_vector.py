"""From a commit to its vector, and embedding's speed inside the pipeline, with the default model on the CPU.

    python -m bench.to_vector [ROWS]

`wakeline run` loads the shop. Probes are committed beside 10 changes a second, during the backfill and after it. This
process reads the index as a server does, and a probe has arrived when its vector can be fetched.

For speed, the backfill is timed from one write to a later one. wakeline is then suspended while the same texts go to
its embedder in one call, and some of them to plain `SentenceTransformer.encode`. Ratios are medians over the rounds.
The stored vectors of those, and of every probe, are compared with plain's.
"""

import os
import random
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import numpy as np

from bench import usage
from bench.against_plain import LEAST_COSINE, MEAN_COSINE, cosines, timed
from bench.figures import Figure, check, percentile, table
from bench.schedule import changing, probed
from bench.shop import Shop
from tests.program import Background, Program
from tests.servers.postgres import Postgres
from wakeline.domain.model import DEFAULT_MODEL, ModelSpec
from wakeline.index.folder import IndexFolder
from wakeline.index.text.schema import one_of
from wakeline.index.text.view import TextReader
from wakeline.index.vectors.array import VectorArray, Vectors
from wakeline.index.vectors.reader import VectorReader
from wakeline.index.vectors.view import model_folder, read_coverage
from wakeline.text.embedding import load_embedder
from wakeline.text.embedding.pretrained import load_pretrained
from wakeline.text.embedding.sessions import worker_count

ROWS = 10_000 * max(2, worker_count())
"""Enough for the backfill to outlast the probes and the rounds."""
RATE, PROBES, ROUNDS, ROUND_SECONDS = 10, 30, 5, 3.0
_PROBE_EVERY = 0.4
_PLAIN_TEXTS = 128


class Watched:
    """The index of a running wakeline, from outside."""

    def __init__(self, service: Background, index: Path) -> None:
        folder = IndexFolder(index)
        self.service, self._text = service, TextReader(folder.text)
        self._folder = model_folder(folder, folder.manifest().model)
        self._vectors = VectorReader(self._folder)
        self._reviews = next(name for name in self._text.snapshot().mark.tallies if name.endswith("reviews"))
        self.probes: dict[str, Vectors] = {}
        """The vector of each probe's texts."""

    def rows(self) -> int:
        return read_coverage(self._folder).rows

    def is_backfilling(self) -> bool:
        return self.service.status()["vectors"]["pending"] > 0

    def has_vectors(self, key: int, word: str) -> bool:
        sections = self._text.snapshot().sections([f"{self._reviews}/{key}"])
        texts = {passage.text_hash: passage.text for section in sections for passage in section.passages}
        found, vectors = self._vectors.vectors(read_coverage(self._folder), np.fromiter(texts, np.int64))
        if arrived := any(word in text for text in texts.values()) and bool(found.all()):
            self.probes |= dict(zip(texts.values(), vectors, strict=True))
        return arrived

    def next_write(self) -> tuple[int, float]:
        rows, began = self.rows(), time.perf_counter()
        while (now := self.rows()) == rows:
            check(time.perf_counter() - began < 60, "the backfill went on through every round")
            time.sleep(0.01)
        return now, time.perf_counter()

    def written(self, start: int, end: int) -> dict[str, Vectors]:
        coverage = read_coverage(self._folder)
        hashes, vectors = VectorArray(self._folder / coverage.table, len(coverage.probe)).mapped(end)
        wanted = dict(zip(hashes[start:].tolist(), vectors[start:], strict=True))
        sections = self._text.snapshot().matching(one_of("text_hash", wanted))
        return {p.text: wanted[p.text_hash] for section in sections for p in section.passages if p.text_hash in wanted}

    @contextmanager
    def suspended(self) -> Iterator[None]:
        family = usage.family(self.service.process.pid)
        try:
            for pid in family:
                os.kill(pid, signal.SIGSTOP)
            yield
        finally:
            for pid in family:
                os.kill(pid, signal.SIGCONT)


class Models:
    def __init__(self) -> None:
        self.ours, self.plain = load_embedder(ModelSpec(DEFAULT_MODEL, device="cpu")), load_pretrained(DEFAULT_MODEL)
        self.ours.embed_passages(["warm"] * 500)
        self.plain.encode(["warm"] * 32)
        self.cosines: list[float] = []

    def compare(self, stored: dict[str, Vectors]) -> float:
        """Seconds that plain takes for these texts."""
        expected, seconds = timed(self.plain.encode, list(stored))
        self.cosines.extend(cosines(np.stack(list(stored.values())), expected))
        return seconds


def speeds(index: Watched, models: Models, rounds: int) -> np.ndarray:
    """For each round, texts a second: in the pipeline, alone and plain."""
    measured = []
    for number in range(rounds):
        start, began = end, ended = index.next_write()
        while ended - began < ROUND_SECONDS:
            end, ended = index.next_write()
        with index.suspended():
            stored = index.written(start, end)
            check(len(stored) >= 0.95 * (end - start), "the vectors are those of the index's texts")
            alone = timed(models.ours.embed_passages, list(stored))[1]
            some = random.Random(number).sample(list(stored), min(_PLAIN_TEXTS, len(stored)))
            plain = models.compare({text: stored[text] for text in some})
        measured.append(((end - start) / (ended - began), len(stored) / alone, len(some) / plain))
    return np.array(measured)


def measure(write: bool = False, rows: int = ROWS, probes: int = PROBES, rounds: int = ROUNDS) -> list[Figure]:
    shop, models = Shop(rows), Models()
    with Postgres() as server, tempfile.TemporaryDirectory() as folder, Program(Path(folder)) as program:
        url = server.create_database().url
        shop.fill(url)
        program.configure('[embedding]\ndevice = "cpu"')
        service = program.start("run", url)
        service.wait(lambda: _is_loaded(service.status(), rows), "the text")
        index = Watched(service, program.index)
        service.wait(index.rows, "the first vectors")

        def waits(seed: int) -> list[float]:
            with changing(url, shop, RATE, seed):
                return probed(url, index.has_vectors, probes, _PROBE_EVERY, seed)

        pending = service.status()["vectors"]["pending"]
        during, seconds = timed(waits, 1)
        advance = (pending - service.status()["vectors"]["pending"]) / seconds
        check(index.is_backfilling() and advance > 0, "the backfill advanced, and lasted through the probes")
        inside, alone, plain = speeds(index, models, rounds).T
        while index.is_backfilling():
            time.sleep(1)
        after = waits(2)
    models.compare(index.probes)
    mean, least = float(np.mean(models.cosines)), min(models.cosines)
    check(mean >= MEAN_COSINE and least >= LEAST_COSINE, f"the vectors are the model's (cosine {mean}, least {least})")
    floor = 1e3 * median(timed(models.ours.embed_query, text)[1] for text in index.probes)
    share, times = median(inside / alone), median(inside / plain)
    return [
        _latency("", after, f"the model takes {floor:.0f} ms for one such text"),
        _latency(", during a backfill", during, f"the backfill advanced by {advance:.0f} texts a second"),
        Figure(
            "texts a second inside the pipeline; share of the embedder alone",
            f"{median(inside):.0f}; {share:.0%}",
            f"alone {median(alone):.0f}",
            "90%",
            share >= 0.9,
        ),
        Figure("times plain sentence-transformers", f"{times:.1f}", f"plain {median(plain):.0f}", "2", times >= 2),
        Figure("cosine of stored vectors to plain's: mean; least", f"{mean:.3f}; {least:.3f}", "", f"{MEAN_COSINE}"),
    ]


def _is_loaded(status: dict, rows: int) -> bool:
    return status["records"] == rows and status["sources"][0]["state"] == "current"


def _latency(when: str, waits: list[float], beside: str) -> Figure:
    result = f"{median(waits):,.0f} ms; {percentile(waits, 0.9):,.0f} ms"
    name = f"commit to vector at {RATE} changes a second{when}: p50; p90"
    return Figure(name, result, beside, "p50 under 500 ms", median(waits) < 500)


if __name__ == "__main__":
    print(table(measure(False, *map(int, sys.argv[1:]))))

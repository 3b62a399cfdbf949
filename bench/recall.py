"""Recall of the approximate vector index against exact search, on real embeddings and real queries.

    python -m bench.recall DATA CACHE                  # DATA holds BEIR sets; their vectors are kept in CACHE
    python -m bench.recall DATA CACHE --derived 300000 # and a larger table, of blends of the real vectors

Everything goes through the real writer and reader. Exits 1 when recall@10 is under the goal.
"""

import argparse
import json
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from wakeline.domain.model import DEFAULT_MODEL, ModelSpec
from wakeline.index.vectors import view as vector_view
from wakeline.index.vectors.array import Vectors
from wakeline.index.vectors.reader import VectorReader
from wakeline.text.chunking import chunk
from wakeline.text.embedding import Embedder, load_embedder

GOAL = 0.95
SENTENCES = 12_000
QUERIES_PER_SET = 60
CHUNK_TOKENS = 120


def texts(path: Path) -> list[str]:
    with path.open("rb") as lines:
        return [json.loads(line)["text"] for line in lines if line.strip()]


def embedded(data: Path, folder: Path, model: str) -> tuple[list[Vectors], Vectors]:
    """The chunks of each set, then sentences of them all, without repeats; and the queries."""
    sets = sorted(path.parent for path in data.glob("*/corpus.jsonl"))
    if not sets:
        sys.exit(f"{data} holds no BEIR sets. Give the folder above the ones with a corpus.jsonl.")
    folder /= re.sub(r"\W+", "-", model)
    folder.mkdir(parents=True, exist_ok=True)

    @cache
    def embedder() -> Embedder:
        return load_embedder(ModelSpec(model))

    def kept(name: str, make: Callable[[], Vectors]) -> Vectors:
        if not (path := folder / f"{name}.npy").exists():
            print(f"Embedding {name}", file=sys.stderr)
            np.save(path, make())
        return np.load(path)

    def chunks(one: Path) -> Vectors:
        found = {part for text in texts(one / "corpus.jsonl") for part in chunk(text, CHUNK_TOKENS)}
        return embedder().embed_passages(sorted(found))

    def sentences() -> Vectors:
        everything = "\n".join(text for one in sets for text in texts(one / "corpus.jsonl"))
        found = sorted({part for part in re.split(r"(?<=[.?!])\s+|\n", everything) if 20 <= len(part) <= 90})
        return embedder().embed_passages(random.Random(0).sample(found, min(len(found), SENTENCES)))

    def queries() -> Vectors:
        asked = [texts(one / "queries.jsonl") for one in sets]
        chosen = [text for some in asked for text in random.Random(0).sample(some, min(len(some), QUERIES_PER_SET))]
        return np.stack([embedder().embed_query(text) for text in chosen])

    kinds = [kept(one.name, partial(chunks, one)) for one in sets]
    return [*kinds, kept("sentences", sentences)], kept("queries", queries)


def blends(real: Vectors, count: int) -> Vectors:
    """Each is mostly one real vector and partly two others."""
    rng = np.random.default_rng(0)
    made = real[rng.integers(len(real), size=count)]
    for weight in (0.6, 0.4):
        made += weight * real[rng.integers(len(real), size=count)]
    return made / np.linalg.norm(made, axis=1, keepdims=True)


def write(folder: Path, vectors: Vectors, trained_on: int) -> None:
    """The index is trained on the first rows, and only extended with the others."""
    writer = vector_view.VectorWriter(folder, vectors[0])
    with patch.object(vector_view, "EXACT_UP_TO", 0):
        for rows in np.split(np.arange(len(vectors)), [trained_on]):
            writer.add(rows.tolist(), vectors[rows], "bench", [])
    if (writer.coverage.trained_on, writer.coverage.indexed) != (trained_on, len(vectors)):
        sys.exit("The writer did not leave the index as this benchmark expects.")


def median_ms(work: Callable, arguments: np.ndarray) -> tuple[list, float]:
    results, seconds = [], []
    for argument in arguments:
        start = time.perf_counter()
        results.append(work(argument))
        seconds.append(time.perf_counter() - start)
    return results, 1000 * float(np.median(seconds))


def measure(name: str, vectors: Vectors, trained_on: int, queries: Vectors) -> float:
    """Prints a row of the table, and returns recall@10. A vector that ties with the last true one counts."""

    def hundred_best(query: Vectors) -> Vectors:
        return np.sort(np.partition(vectors @ query, -100)[-100:])[::-1]

    truths, exact_ms = median_ms(hundred_best, queries)
    cells, recalls = [name, f"{len(vectors):,}", f"{trained_on:,}"], {}
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch), vectors, trained_on)
        reader, coverage = VectorReader(Path(scratch)), vector_view.read_coverage(Path(scratch))
        for limit in (10, 100):
            answers, ms = median_ms(partial(reader.nearest, coverage, limit=limit), queries)
            hits = [
                np.sum(vectors[list(answer)] @ query >= truth[limit - 1] - 1e-6)
                for answer, query, truth in zip(answers, queries, truths, strict=True)
            ]
            recalls[limit] = float(np.mean(hits)) / limit
            cells += [f"{recalls[limit]:.3f}", f"{ms:.1f}"]
        cells.append(f"{exact_ms:.1f}")
        for count in (500, 20_000):
            asked = np.random.default_rng(0).integers(len(vectors), size=(20, count))
            cells.append(f"{median_ms(lambda hashes: len(reader.vectors(coverage, hashes)), asked)[1]:.2f}")
    print("|", " | ".join(cells), "|", flush=True)
    return recalls[10]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--derived", type=int, default=0, help="rows in the larger table")
    args = parser.parse_args()
    kinds, queries = embedded(args.data, args.cache, args.model)
    real = np.concatenate(kinds)

    print(f"{args.model}, {len(queries)} queries, median times in ms\n")
    print("| index | rows | trained on | recall@10 | ms | recall@100 | ms | NumPy ms | 500 lookups | 20,000 lookups |")
    print("|---" * 10 + "|")
    # The sets follow one another, so a quarter of the rows knows nothing of the later kinds of text.
    cases = [("fresh", real, len(real)), ("grown by other texts", real, len(real) // 4 + 1)]
    if args.derived:
        first = args.derived // 4 + 1
        grown = np.concatenate([blends(real[: len(real) // 4], first), blends(real, args.derived - first)])
        cases += [("derived, fresh", grown, len(grown)), ("derived, grown", grown, first)]
    return int(min([measure(*case, queries) for case in cases]) < GOAL)


if __name__ == "__main__":
    sys.exit(main())

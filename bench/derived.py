"""Vectors for indexes that are too large to embed here, derived from the default model's real ones.

Each is mostly one real embedding of the shop's kind of text and partly two others, all chosen by the text's hash. So
they lie where real ones do and cost a search as much, but say nothing of what their texts mean.

    python -m bench.derived INDEX
"""

import os
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np

from bench.corpus import passages
from bench.figures import check
from tests.servers.install import CACHE
from wakeline.domain.model import DEFAULT_MODEL, ModelSpec
from wakeline.domain.names import short_hash
from wakeline.index.folder import IndexFolder, ModelChoice
from wakeline.index.text.view import TextReader
from wakeline.index.vectors.array import Hashes, Vectors
from wakeline.index.vectors.view import PROBE, VectorWriter, model_folder, read_coverage
from wakeline.text.embedding import load_embedder

REAL = 1500
_WEIGHTS = (1.0, 0.6, 0.4)
_SECTIONS_PER_WRITE = 10_000


def give_vectors(index: Path) -> int:
    """Make the default model that of an index that nothing is writing, and leave no vector pending. Returns how many.

    They go through the real writer, so the approximate index is trained and extended as it is in use.
    """
    folder, model = IndexFolder(index), ModelChoice(DEFAULT_MODEL)
    with folder.locked():
        text, place = TextReader(folder.text).snapshot(), model_folder(folder, model)
        writer = VectorWriter(place, _real()[0])
        check(not read_coverage(place).rows, "the index had no vectors")
        written: set[int] = set()
        for low in range(1, text.mark.serial + 1, _SECTIONS_PER_WRITE):
            span = [(low, min(low + _SECTIONS_PER_WRITE - 1, text.mark.serial))]
            sections = text.newest(span, _SECTIONS_PER_WRITE)
            hashes = sorted({passage.text_hash for s in sections for passage in s.passages} - written - {0})
            writer.add(hashes, _blends(np.array(hashes, np.int64)), text.mark.generation, span)
            written.update(hashes)
        folder.remember(model)
    check(not read_coverage(place).pending(text.mark), "every passage was given a vector")
    return len(written)


def vectors_of(texts: Iterable[str]) -> Vectors:
    """What `give_vectors` gives passages with these texts."""
    return _blends(np.fromiter(map(short_hash, texts), np.int64))


def _blends(hashes: Hashes) -> Vectors:
    pool = _real()[1:]
    made = sum(weight * pool[hashes // REAL**place % REAL] for place, weight in enumerate(_WEIGHTS))
    return made / np.linalg.norm(made, axis=1, keepdims=True)


@cache
def _real() -> Vectors:
    """The vector by which an index knows its model, and then the pool."""
    if not (path := CACHE / f"real-vectors-{short_hash(repr([DEFAULT_MODEL, PROBE, passages(REAL)])):x}.npy").exists():
        vectors = load_embedder(ModelSpec(DEFAULT_MODEL)).embed_passages([PROBE, *passages(REAL)])
        CACHE.mkdir(parents=True, exist_ok=True)
        np.save(draft := path.with_suffix(f".{os.getpid()}.npy"), vectors)
        draft.replace(path)
    return np.load(path)


if __name__ == "__main__":
    print(f"{give_vectors(Path(sys.argv[1])):,} vectors")

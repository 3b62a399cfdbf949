"""Vectors taken over from the live views, so that the next ones embed only what is new."""

from pathlib import Path

import numpy as np

from wakeline.index import spans
from wakeline.index.text.view import TextSnapshot
from wakeline.index.vectors.reader import VectorReader
from wakeline.index.vectors.view import VectorWriter, read_coverage

_SECTIONS_AT_ONCE = 5_000


def lend(lender: Path, borrower: Path, text: TextSnapshot) -> None:
    """Of the texts that wait for a vector. Nothing else may be writing the borrower."""
    if not (held := read_coverage(lender)).rows:
        return
    reader, view = VectorReader(lender), VectorWriter(borrower, np.array(held.probe, np.float32))
    waiting = view.coverage.pending(text.mark)
    while waiting and (sections := list(text.newest(waiting, _SECTIONS_AT_ONCE))):
        wanted = {p.text_hash for section in sections for p in section.passages if p.text_hash}
        hashes = np.array([text_hash for text_hash in wanted if not view.has(text_hash)], np.int64)
        found, vectors = reader.vectors(held, hashes)
        lacking = set(hashes[~found].tolist())
        unmet = [(s.serial, s.serial) for s in sections if any(p.text_hash in lacking for p in s.passages)]
        passed = spans.without(waiting, [(1, sections[-1].serial - 1)] if sections[-1].serial > 1 else [])
        view.append(hashes[found].tolist(), vectors, text.mark.generation, spans.without(passed, unmet))
        waiting = spans.without(waiting, passed)
    view.tidy()

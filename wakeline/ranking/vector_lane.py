"""One query's vector lane: its nearest sections, and how far each candidate stands out from the index at large."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wakeline.index import spans
from wakeline.index.text.finder import Finder
from wakeline.index.text.sections import Section, length
from wakeline.index.vectors.array import Hashes, Vectors
from wakeline.index.vectors.reader import VectorReader
from wakeline.index.vectors.view import Coverage
from wakeline.ranking.candidates import Candidate
from wakeline.ranking.vector_background import Background, unit
from wakeline.ranking.vector_chance import Chance

_WIDEST = 25_600
_EXACT_SECTIONS, _MOST_EXACT = 1_000, 20_000
_LENGTH_BIAS = 1.0
"""A longer text has more chances to be near anything: so many deviations for each factor of e."""
_AT_ONCE = 500


@dataclass(frozen=True)
class Store:
    reader: VectorReader
    coverage: Coverage
    own: tuple[Hashes, Vectors] | None = None
    """Those of one view, so that the others can neither crowd them out nor slow their search."""

    @property
    def size(self) -> int:
        return self.coverage.rows if self.own is None else len(self.own[0])

    def within(self, texts: Hashes | None) -> "Store":
        if texts is None:
            return self
        held, vectors = self.reader.vectors(self.coverage, texts)
        return Store(self.reader, self.coverage, (texts[held], vectors))

    def of(self, sections: Sequence[Section]) -> tuple[np.ndarray, Vectors]:
        """Which of their passages have vectors, and those vectors."""
        hashes = np.array([passage.text_hash for section in sections for passage in section.passages], np.int64)
        return self.reader.vectors(self.coverage, hashes)

    def nearest(self, finder: Finder, vector: Vectors, limit: int) -> list[Section]:
        """Look further afield while the nearest vectors are of texts that are gone, or outside the scope."""
        size, width = _size_of_scope(finder), 3 * limit
        while size > _EXACT_SECTIONS and (width <= _WIDEST or size > _MOST_EXACT):
            cosines = self._nearest_texts(vector, width)
            found = finder.with_text({text_hash: cosine + 2 for text_hash, cosine in cosines.items()}, limit)
            if len(found) == limit or len(cosines) < width or width > _WIDEST:
                return found
            width *= 6
        sections = finder.everything(_MOST_EXACT)
        return [sections[at] for at in np.argsort(-self.cosines(sections, vector), kind="stable")[:limit]]

    def _nearest_texts(self, vector: Vectors, limit: int) -> dict[int, float]:
        if self.own is None:
            return self.reader.nearest(self.coverage, vector, limit)
        cosines = np.einsum("ij,j->i", self.own[1], vector)  # Rounded as the reader's are.
        order = np.argsort(-cosines, kind="stable")[:limit]
        return dict(zip(self.own[0][order].tolist(), cosines[order].tolist(), strict=True))

    def cosines(self, sections: Sequence[Section], vector: Vectors) -> np.ndarray:
        """Of each section's nearest passage; -2 if it has no vector."""
        held, vectors = self.of(sections)
        cosines, sizes = np.full(len(held), -2.0), np.array([len(section.passages) for section in sections], int)
        cosines[held] = vectors @ vector
        return np.maximum.reduceat(cosines, np.cumsum(sizes) - sizes) if len(sections) else cosines


def _size_of_scope(finder: Finder) -> float:
    scope, tallies = finder.scope, finder.view.mark.tallies
    if scope.collections is None:
        return float("inf")
    sections = sum(tallies[name][1].sections for name in scope.collections if name in tallies)
    return sections if scope.records is None else min(sections, len(scope.records))


class VectorLane:
    def __init__(self, store: Store, background: Background, chance: Chance, vector: Vectors, finder: Finder) -> None:
        self._chance = chance
        self._store, self._background, self._vector, self._finder = store, background, vector, finder
        self._focused = background.focus(vector)
        self._mean, self._deviation = background.spread(self._focused)
        self._pending = store.coverage.pending(finder.view.mark)

    def nearest(self, limit: int) -> list[Section]:
        return self._store.nearest(self._finder, self._vector, limit)

    def score(self, candidates: Sequence[Candidate]) -> None:
        for at in range(0, len(candidates), _AT_ONCE):
            self._score(candidates[at : at + _AT_ONCE])

    def _score(self, candidates: Sequence[Candidate]) -> None:
        """Half by a section's nearest passage, and half by their sum, in which the first ones weigh more."""
        held, vectors = self._store.of([candidate.section for candidate in candidates])
        sizes = np.array([len(candidate.section.passages) for candidate in candidates])
        starts = np.cumsum(sizes) - sizes
        focused, cosines = np.zeros((len(held), len(self._vector)), np.float32), np.full(len(held), -2.0)
        focused[held], cosines[held] = self._background.focus(vectors), vectors @ self._vector
        leads = np.full(len(held), -2.0)
        leads[held] = self._chance.leads(vectors, self._vector)
        best_leads = np.maximum.reduceat(leads, starts).tolist()
        near = np.where(held, focused @ self._focused, -2)
        shares = np.zeros((len(sizes), len(held)), np.float32)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        shares[owners, np.arange(len(held))] = (1 + np.arange(len(held)) - starts[owners]) ** -0.5
        overall = (np.maximum.reduceat(near, starts) + unit(shares @ focused) @ self._focused) / 2
        scores = (overall - self._mean) / self._deviation - _LENGTH_BIAS * self._relative_lengths(candidates)
        by_passage = np.where(held, (near - self._mean) / self._deviation, 0).tolist()
        best, is_whole = np.maximum.reduceat(cosines, starts).tolist(), np.logical_and.reduceat(held, starts).tolist()
        for at, (candidate, start) in enumerate(zip(candidates, starts.tolist(), strict=True)):
            candidate.vector_pending = not is_whole[at] and spans.holds(self._pending, candidate.section.serial)
            candidate.vector_withheld = candidate.section.is_partial
            if is_whole[at]:
                candidate.vector, candidate.cosine = float(scores[at]), best[at]
                candidate.is_near = best_leads[at] > self._chance.near
                candidate.is_close = best_leads[at] > self._chance.close
                candidate.passage_vectors = by_passage[start : start + sizes[at]]

    def _relative_lengths(self, candidates: Sequence[Candidate]) -> np.ndarray:
        tallies = self._finder.view.mark.tallies
        own = [sum(length(passage.terms) for passage in candidate.section.passages) for candidate in candidates]
        usual = [(tally := tallies[c.section.collection][1]).terms / tally.sections for c in candidates]
        lengths: np.ndarray = np.log((np.array(own) + 1) / (np.array(usual) + 1)).clip(-3, 3)
        return lengths

"""Pseudo-relevance feedback: a document that uses the same rare words as a best hit is likely to be relevant too.

It only reorders the candidates. Adding the words to the query and searching again would cost twice and could drift.
"""

from collections.abc import Sequence

import numpy as np

from wakeline.ranking.candidates import Candidate, Link, by_score
from wakeline.ranking.edges import Edge
from wakeline.ranking.link_lane import lift
from wakeline.ranking.term_arrays import Tokens

_COMPARED = 40
_STRENGTH = 1.0


def feed_back(starts: Sequence[Candidate], candidates: Sequence[Candidate]) -> None:
    prose = by_score(c for c in candidates if c.matches and c.section.is_prose)[:_COMPARED]
    rows = [at for at, candidate in enumerate(prose) if any(candidate is seed for seed in starts)]
    if not rows:
        return
    for row, alike in zip(rows, _similarities(prose, rows), strict=True):
        seed = prose[row]
        link = Link("feedback", seed.section.id, "")
        for candidate, similarity in zip(prose, alike.tolist(), strict=True):
            if candidate.section.id != seed.section.id:
                edge = Edge(candidate.section, similarity, link)
                lift(candidate, edge, _STRENGTH * similarity * seed.score**2, seed.score)


def _similarities(candidates: Sequence[Candidate], rows: list[int]) -> np.ndarray:
    """Cosines of term vectors, in which a term is as rare as it is among the candidates."""
    tokens, count = Tokens([candidate.section for candidate in candidates]), len(candidates)
    kept = tokens.is_plain() & tokens.is_passage[tokens.piece_of]
    encoded = tokens.terms.dictionary_encode()
    width = len(encoded.dictionary)
    cells = tokens.section_of[tokens.piece_of[kept]] * width + encoded.indices.to_numpy()[kept]
    cells, counts = np.unique(cells, return_counts=True)
    owners, terms = np.divmod(cells, width)
    values = counts / (counts + 1.1) * np.log((count + 1) / np.bincount(terms, minlength=width)[terms])
    values /= np.sqrt(np.bincount(owners, values**2, count))[owners].clip(1e-9)
    seeds = np.zeros((len(rows), width))
    for at, row in enumerate(rows):
        seeds[at, terms[owners == row]] = values[owners == row]
    return np.array([np.bincount(owners, values * seed[terms], count) for seed in seeds])

"""What the vector lane learns of one view at large, kept while that changes little."""

import threading
from dataclasses import dataclass

import numpy as np

from wakeline.index.text.finder import Finder, Scope
from wakeline.index.text.view import TextSnapshot
from wakeline.index.vectors.array import Vectors
from wakeline.ranking.vector_background import Background
from wakeline.ranking.vector_chance import Chance
from wakeline.ranking.vector_lane import Store

_SAMPLED_SECTIONS, _SAMPLED_VECTORS = 1000, 2500
_NEIGHBOURS = 24
_DRIFT = 0.1
"""The share by which the view may grow or shrink before it is sampled again."""
_DRIFT_WHILE_EMBEDDING = 1.0
"""Sampling takes as long as many searches, and a backfill would soon make it due again."""


@dataclass(frozen=True)
class Sampled:
    decoys: dict[str, Vectors]
    sizes: tuple[int, int]
    background: Background
    chances: dict[str, Chance]


class Sampler:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._known: Sampled | None = None

    def of(self, store: Store, view: TextSnapshot, decoys: dict[str, Vectors]) -> Sampled:
        """`decoys` are by script, and are another object for another model."""
        sizes, coverage = (view.size, store.size), store.coverage
        is_embedding = coverage.generation == view.mark.generation and coverage.pending(view.mark)
        drift = _DRIFT_WHILE_EMBEDDING if is_embedding else _DRIFT
        with self._lock:
            known = self._known
            if known is None or known.decoys is not decoys or not np.allclose(sizes, known.sizes, drift):
                finder = Finder(view, Scope())
                _, sample = store.of(finder.sample(_SAMPLED_SECTIONS))
                background = Background.of(sample[:_SAMPLED_VECTORS], np.concatenate(list(decoys.values())))
                chances = {
                    script: Chance.of(own, (store.of(store.nearest(finder, each, _NEIGHBOURS))[1] for each in own))
                    for script, own in decoys.items()
                }
                known = self._known = Sampled(decoys, sizes, background, chances)
            return known

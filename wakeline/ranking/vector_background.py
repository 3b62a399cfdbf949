"""What the index's vectors are like at large, so that those of a query's candidates can be measured against them."""

from dataclasses import dataclass

import numpy as np

from wakeline.index.vectors.array import Vectors

_DIRECTIONS = 32
_DAMPING = 10
_PRIOR_TEXTS = 20


@dataclass(frozen=True)
class Background:
    """The directions that all of an index's texts share tell none of them apart, so they are damped."""

    mean: Vectors
    directions: Vectors
    damping: Vectors
    covariance: Vectors
    """Of the sample, once focused."""
    centre: Vectors

    @classmethod
    def of(cls, sample: Vectors, others: Vectors) -> "Background":
        vectors = np.concatenate([sample, others])  # A handful of texts has no shape of its own.
        trust = len(vectors) / (len(vectors) + _PRIOR_TEXTS)
        variances, directions = np.linalg.eigh(np.cov(vectors.T))
        kept = 1 / np.sqrt(1 + trust**4 * variances[-_DIRECTIONS:].clip(0) / (_DAMPING * variances.mean() + 1e-12))
        shape = trust * vectors.mean(0), directions[:, -_DIRECTIONS:].astype(np.float32), (1 - kept).astype(np.float32)
        focused = _focused(vectors, *shape)
        return cls(*shape, np.cov(focused.T).astype(np.float32), focused.mean(0))

    def focus(self, vectors: Vectors) -> Vectors:
        return _focused(vectors, self.mean, self.directions, self.damping)

    def spread(self, query: Vectors) -> tuple[float, float]:
        """The mean and standard deviation of a focused query's cosines with the index's texts."""
        return float(self.centre @ query), max(float(query @ self.covariance @ query), 1e-6) ** 0.5


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None].clip(1e-9)
    return scaled


def _focused(vectors: Vectors, mean: Vectors, directions: Vectors, damping: Vectors) -> Vectors:
    centred = vectors - mean
    centred -= (centred @ directions * damping) @ directions.T
    return unit(centred)

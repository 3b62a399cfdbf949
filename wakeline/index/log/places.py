"""Where the log's entries lie in its table, once some have been removed or moved."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


class Places:
    """Of the entries that the table had at one moment. Later ones follow them in order."""

    def __init__(self, edits: int = 0, seqs: NDArray[np.int64] | None = None) -> None:
        """`seqs` are in the table's order."""
        self.edits = edits
        seqs = np.empty(0, np.int64) if seqs is None else seqs
        order = np.argsort(seqs, kind="stable")
        shifts = order - seqs[order]
        # Neighbours mostly lie together, so only the first of each run is kept.
        firsts = np.flatnonzero(np.diff(shifts, prepend=shifts[:1] + 1))
        last = int(seqs.max(initial=0))
        self._starts = np.concatenate([[0], seqs[order[firsts]], [last + 1]])
        self._shifts = np.concatenate([[0], shifts[firsts], [len(seqs) - last - 1]])

    def of(self, seqs: Sequence[int]) -> list[int]:
        """An entry that is not there gets the place of another."""
        places = self._shifts[np.searchsorted(self._starts, seqs, side="right") - 1] + seqs
        return sorted(set(places.clip(0).tolist()))

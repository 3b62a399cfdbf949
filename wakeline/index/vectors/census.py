"""Which texts the text view has, and so which vectors are live."""

import time
from collections.abc import Iterable

import numpy as np

from wakeline.index.text.view import TextSnapshot
from wakeline.index.vectors.array import Hashes

_SECTIONS_AT_ONCE = 20_000
_LEAST_DEAD = 1000
_MOST_DEAD_PER_LIVE = 0.5
"""A collection holds the old table beside the new, so the view peaks at two and a half times its live vectors."""
_LOOK_SECONDS = 5.0
_PATIENCE_SECONDS = 60.0


class Census:
    """Says when too many vectors are dead: at the start, or for a while, so that a table has time to be reloaded."""

    def __init__(self) -> None:
        self._look_at = self._due_at = 0.0

    def is_due(self, text: TextSnapshot, rows: int) -> bool:
        if (now := time.monotonic()) < self._look_at:
            return False
        self._look_at = now + _LOOK_SECONDS
        # A view that is being made again lacks texts that will return.
        is_wasteful = rows > _LEAST_DEAD and bool(text.mark.recipe) and _are_too_many_dead(text, rows)
        is_due = is_wasteful and now >= self._due_at
        if is_due or not is_wasteful:
            self._due_at = now + _PATIENCE_SECONDS
        return is_due


def _are_too_many_dead(text: TextSnapshot, rows: int) -> bool:
    most_live = text.count([(1, max(1, text.mark.serial))])
    return rows - most_live > max(most_live * _MOST_DEAD_PER_LIVE, _LEAST_DEAD)


def live_hashes(text: TextSnapshot, also: Iterable[int] = ()) -> Hashes:
    parts, highest = [np.fromiter(also, np.int64)], text.mark.serial
    while highest and (sections := list(text.newest([(1, highest)], _SECTIONS_AT_ONCE))):
        parts.append(np.fromiter((passage.text_hash for each in sections for passage in each.passages), np.int64))
        highest = sections[-1].serial - 1
    return np.concatenate(parts)

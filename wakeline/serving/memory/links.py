"""The links that memories were given when they were written."""

from collections.abc import Iterator

import numpy as np

from wakeline.domain.memory import Memory
from wakeline.index.frames.cache import Field
from wakeline.serving.memory.bank import Bank

_LINKS = Field("links", "text[]")


def linking(bank: Bank) -> Iterator[Memory]:
    """Those that have any links."""
    if bank.exists and "links" in bank.snapshot.stored(bank.collection):
        lists = bank.snapshot.cells(bank.collection, [_LINKS])[_LINKS]["value"]
        yield from bank.at(np.flatnonzero(lists.list.len().fill_null(0).to_numpy()))

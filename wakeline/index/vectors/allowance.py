"""A trickle of changes is embedded at full priority, or a busy machine would starve it. A stream gives way."""

import time
from collections.abc import Callable
from typing import TypeVar

from wakeline.text.embedding.embedder import Urgency

T = TypeVar("T")

_SHARE_OF_A_CORE = 0.2
_MOST_SECONDS = 0.5
"""That can be saved up, or owed."""


class Allowance:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._updated, self._seconds = clock, clock(), _MOST_SECONDS
        self._token_seconds: float | None = None

    def run(self, embed: Callable[[Urgency], T], tokens: float, demand: float) -> T:
        """`embed` does `tokens` of the `demand` that came since the last call. One call at a time.

        All of the demand is charged, at the model's best speed, so that being slowed never counts as being busy.
        """
        began = self._clock()
        saved = min(_MOST_SECONDS, self._seconds + (began - self._updated) * _SHARE_OF_A_CORE)
        self._updated, self._seconds = began, max(-_MOST_SECONDS, saved - demand * (self._token_seconds or 0))
        if self._seconds <= 0:
            return embed("fresh")
        result = embed("awaited")
        measured = (self._clock() - began) / tokens
        self._token_seconds = min(self._token_seconds or measured, measured)
        return result

"""The [memory] section. docs/memory.md describes it."""

from typing import Annotated

from pydantic import Field

from wakeline.config.base import Section
from wakeline.config.durations import duration_or, seconds_in


class MemoryConfig(Section):
    half_life_days: float = Field(default=90, gt=0, le=1e6)
    block_chars: int = Field(default=2000, ge=1, le=100_000)
    unused_days: float = Field(default=365, gt=0, le=1e6)
    consolidate_every: Annotated[str, duration_or("never")] = "never"

    @property
    def consolidate_seconds(self) -> float | None:
        return seconds_in(self.consolidate_every)

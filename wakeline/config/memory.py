"""The [memory] section. docs/memory.md describes it."""

from pydantic import Field

from wakeline.config.section import Section


class MemoryConfig(Section):
    half_life_days: float = Field(default=90, gt=0, le=1e6)
    block_chars: int = Field(default=2000, ge=1, le=100_000)

"""How long the past is kept."""

from typing import Annotated

from wakeline.config.base import Section
from wakeline.config.durations import duration_or, seconds_in


class HistoryConfig(Section):
    keep: Annotated[str, duration_or("forever")] = "forever"

    @property
    def keep_seconds(self) -> float | None:
        return seconds_in(self.keep)

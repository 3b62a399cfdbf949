"""When the writer compacts and trims its log."""

import math
import time
from pathlib import Path

from wakeline.index.log import retention
from wakeline.index.log.table import KEEP_VERSIONS, Log
from wakeline.index.records.latest import Latest

_APPENDS_PER_COMPACTION = 100
_ENTRIES_PER_WHOLE_COMPACTION = 25_000
_REST = 20
"""Times as long as a trim took, so that a large log is not read all the time."""


class LogCare:
    """One thread tells it of appends, and one tidies. What fails stays due."""

    def __init__(self, log: Path, latest: Latest, keep_seconds: float | None) -> None:
        self._location, self._latest, self._keep_seconds = log, latest, keep_seconds
        latest.log.settle()
        self.appends = latest.log.unmerged()  # A writer that is killed again and again must still compact.
        self._compacted_appends, self._compacted_seq = 0, latest.seq
        self._has_trimmed = self._has_holes = False
        self._trim_at = time.monotonic() + retention.interval(None)
        self._prune_at = math.inf

    @property
    def is_fragmented(self) -> bool:
        return self.appends - self._compacted_appends >= _APPENDS_PER_COMPACTION

    def tidy(self, *, closing: bool, compact: bool) -> None:
        """A writer that lives only for a moment, as under cron, trims when it closes."""
        began, appends, seq = time.monotonic(), self.appends, self._latest.seq
        if began >= self._trim_at or (closing and not self._has_trimmed):
            self._has_holes |= retention.trim(Log(self._location), self._latest, self._keep_seconds)
            rest = max(retention.interval(self._keep_seconds), _REST * (time.monotonic() - began))
            self._trim_at, self._prune_at, self._has_trimmed = time.monotonic() + rest, began, True
        if self._has_holes or (compact and appends - self._compacted_appends > 1):
            is_whole = closing or self._has_holes or seq - self._compacted_seq >= _ENTRIES_PER_WHOLE_COMPACTION
            Log(self._location).compact(lightly=not is_whole)
            self._compacted_appends, self._has_holes = appends, False
            self._compacted_seq = seq if is_whole else self._compacted_seq
            self._prune_at = time.monotonic() + KEEP_VERSIONS.total_seconds() + 1
        elif began >= self._prune_at:
            Log(self._location).prune()
            self._prune_at = math.inf

"""A follower that also looks after the folder's log: the writer, or a replica."""

from wakeline.domain.rules import Rules
from wakeline.index.folder import IndexFolder
from wakeline.index.log.care import LogCare
from wakeline.index.records.follower import Follower


class LogKeeper(Follower):
    def __init__(self, folder: IndexFolder, rules: Rules, keep_seconds: float | None) -> None:
        super().__init__(folder, rules)
        self._care = LogCare(folder.log, self.latest, keep_seconds)

    def tidy(self, *, closing: bool = False) -> None:
        """Fold, trim and compact if it is due. It runs beside commits."""
        with self._tidying:
            is_due = closing or self.latest.fullness >= 1 or self._care.is_fragmented
            if closing or (is_due and self.latest.fullness >= 0.1):
                self.latest.fold()
            self._care.tidy(closing=closing, compact=is_due)
            self.latest.prune()

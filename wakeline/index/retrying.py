"""Having the process that writes an index try its rejects again, and counting what came of it."""

import math
import time
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from wakeline.domain.errors import WakelineError
from wakeline.domain.names import positions_in, short_hash
from wakeline.index import generations, requests
from wakeline.index.folder import IndexFolder
from wakeline.index.log.table import Log
from wakeline.index.records.latest import Latest
from wakeline.index.rejects import Cure, Rejects, reject_in

_NOT_RETRYABLE = {
    Cure.PUSH: "Pushes cannot be retried, as their bodies are not kept: {count:,}. Correct them and push them again.",
    Cure.CORRECT_LINE: (
        "Lines of a recording that are not Kafka records cannot be retried: {count:,}. "
        "Put corrected ones in a new file, and `wakeline replay` it."
    ),
    Cure.RESEND: (
        "Events with no payload cannot be retried: {count:,}. "
        "Update their rows, or have Debezium take a snapshot, so that they are sent again."
    ),
}
_AGAIN = (
    "Tried and still rejected: {count:,}. Each one's message says what to correct. "
    "A running writer needs a restart to follow a changed config."
)
_BLANKED = (
    "Of those, kept without a column that was excluded then: {count:,}. "
    "If the config wants that column now, update their rows so that they are sent again."
)


@dataclass(frozen=True)
class Outcome:
    taken_in: int
    left: int
    hints: list[str]
    failures: list[WakelineError]
    """One for each source that could not be tried, or not to the end."""


class Retry:
    """Of the rejects that one source, or every source, has now."""

    def __init__(self, folder: IndexFolder, source: str | None = None) -> None:
        self._folder, self._source = folder, source
        self.to_read: dict[str, set[str]] = defaultdict(set)
        """Tables and files by source. The writer must be following these sources."""
        self.to_decode: set[str] = set()
        """Streams. Any writer will do for them."""
        tried = array("q")
        with self._rejects() as rejects:
            for entry in rejects:
                if (cure := rejects.cure(entry)) is Cure.READ:
                    self.to_read[entry.source].update(rejects.to_read(entry))
                elif cure is Cure.DECODE:
                    self.to_decode.add(entry.source)
                if cure.is_retryable:
                    tried.append(short_hash(entry.id))
        self._tried = np.sort(np.array(tried, np.int64))

    def run(self, seconds: float = math.inf) -> Outcome:
        """A source that fails holds up no other. What the writer has begun within `seconds`, it finishes."""
        deadline, failures = time.monotonic() + seconds, {}
        for source in sorted({*self.to_decode, *self.to_read}):
            try:
                if source in self.to_decode:
                    requests.decode_again(self._folder, source, deadline)
                if source in self.to_read:
                    requests.read_again(self._folder, source, self.to_read[source], deadline)
            except WakelineError as error:
                failures[source] = error
        return self._outcome(failures)

    def _outcome(self, failures: dict[str, WakelineError]) -> Outcome:
        """By id and not by count, as new rejects may have come meanwhile."""
        left = stayed = 0
        advice: Counter[str] = Counter()
        with self._rejects() as rejects:
            for entry in rejects:
                left += 1
                was_tried = bool(positions_in(self._tried, np.array([short_hash(entry.id)]))[0] >= 0)
                stayed += was_tried
                if not (cure := rejects.cure(entry)).is_retryable:
                    advice[_NOT_RETRYABLE[cure]] += 1
                elif was_tried and entry.source not in failures:
                    advice[_AGAIN] += 1
                    advice[_BLANKED] += "blanked" in (reject_in(entry).payload or ())
        order = (_AGAIN, _BLANKED, *_NOT_RETRYABLE.values())
        hints = [text.format(count=advice[text]) for text in order if advice[text]]
        return Outcome(len(self._tried) - stayed, left, hints, list(failures.values()))

    @contextmanager
    def _rejects(self) -> Iterator[Rejects]:
        self._folder.manifest()
        with generations.held(self._folder) as live:
            yield Rejects(Latest(live.latest, Log(live.log)), self._source)

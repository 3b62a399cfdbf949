"""What could not be taken in, and what a second try of each would take. Eight bytes of each are held, and no more."""

import enum
from collections import defaultdict
from collections.abc import Iterator

import msgspec
import numpy as np
from numpy.typing import NDArray

from wakeline.domain.change import Reject
from wakeline.domain.entry import Entry, Kind
from wakeline.domain.pushes import PUSHED
from wakeline.domain.saved_state import MIRRORED, MOUNTS
from wakeline.index.records.latest import Latest

_read_reject = msgspec.json.Decoder(Reject).decode


class Cure(enum.Enum):
    READ = enum.auto()
    """Its table or file is read again."""
    DECODE = enum.auto()
    """A stream's event is decoded again from its payload."""
    PUSH = enum.auto()
    """The inbox does not keep what it has handed on."""
    CORRECT_LINE = enum.auto()
    """A recording's line that is no record never becomes one."""
    RESEND = enum.auto()
    """No payload was kept."""

    @property
    def is_retryable(self) -> bool:
        return self in (Cure.READ, Cure.DECODE)


def reject_in(entry: Entry) -> Reject:
    return _read_reject(entry.body or "")


class Rejects:
    """Those of one source, or of all, as `latest` has them."""

    def __init__(self, latest: Latest, source: str | None) -> None:
        self._latest, self._source = latest, source
        self._tables: dict[str, set[str]] = defaultdict(set)
        self._folders: set[str] = set()
        for entry in (entry for batch in latest.scan(Kind.STATE) for entry in batch):
            if entry.key == MOUNTS:
                self._folders.add(entry.source)
            elif entry.key and entry.key.startswith(MIRRORED):
                self._tables[entry.source].add(entry.key.removeprefix(MIRRORED))

    def __iter__(self) -> Iterator[Entry]:
        """In no promised order."""
        return (entry for batch in self._latest.scan(Kind.REJECT) for entry in batch if self._is_chosen(entry))

    def places(self) -> NDArray[np.int64]:
        """Their numbers in the log, oldest first."""
        return np.sort(np.fromiter((entry.seq for entry in self), np.int64))

    def at(self, places: NDArray[np.int64]) -> list[Entry]:
        """In this order, but for any that have been replaced and trimmed meanwhile."""
        return self._latest.log.find(places.tolist()) if len(places) else []

    def cure(self, entry: Entry) -> Cure:
        if entry.source == PUSHED:
            return Cure.PUSH
        if self.to_read(entry):
            return Cure.READ
        if (payload := reject_in(entry).payload) is None:
            return Cure.RESEND
        return Cure.DECODE if "topic" in payload else Cure.CORRECT_LINE

    def to_read(self, entry: Entry) -> list[str]:
        """Its file, or its table. A table's name may have a slash, so a row's id can fit several."""
        item, tables = str(entry.item), self._tables[entry.source]
        if entry.source in self._folders:
            return [item]
        return [item[:at] for at, letter in enumerate(item) if letter == "/" and item[:at] in tables]

    def _is_chosen(self, entry: Entry) -> bool:
        return self._source in (None, entry.source)

"""Reading a range of a prefix's topics, to save it."""

import heapq
import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from operator import itemgetter
from typing import Any

from kafka import TopicPartition
from kafka.errors import KafkaError, LogTruncationError, OffsetOutOfRangeError

from wakeline.config import SourceConfig
from wakeline.connectors.kafka import clients
from wakeline.connectors.kafka.watcher import Extent, Watcher
from wakeline.connectors.recording.bounds import Bound
from wakeline.connectors.recording.lines import Line
from wakeline.domain.errors import Unavailable, UsageError, WakelineError
from wakeline.domain.names import choose_from

_WAIT_MS = 100
_SILENCE_SECONDS = 20
_TIMESTAMP_TYPES = {0: "create", 1: "logappend"}


class _Part:
    """What is wanted of one partition."""

    def __init__(self, start: int, end: int) -> None:
        self.fetched = self.given = start
        self.end = max(start, end)
        self.held: deque[Any] = deque()
        self.size = 0


class Range:
    """Its ends are fixed when it is made. Records of aborted transactions are left out, as `sync` leaves them."""

    def __init__(self, consumer: Any, extents: dict[TopicPartition, Extent], capacity: int, first: Bound, last: Bound):
        self._consumer, self._capacity = consumer, capacity
        starts = self._offsets(extents, first, inclusive_end=False)
        ends = self._offsets(extents, last, inclusive_end=True)
        for at in first.offsets.keys() & last.offsets.keys():
            if first.offsets[at] > last.offsets[at]:
                raise UsageError(f"{first.option} is after {last.option} for {at[0]}:{at[1]}.", "Swap them.")
        self._parts = {at: _Part(starts[at], ends[at]) for at in sorted(extents)}
        cut = (at for at, extent in extents.items() if 0 < extent.start == starts[at] and at not in first.offsets)
        self.shortened = sorted({at.topic for at in cut})
        """Topics whose earlier records have expired, and may have been in the range."""
        consumer.assign(list(self._parts))
        for at, part in self._parts.items():
            consumer.seek(at, part.fetched)

    @property
    def left(self) -> int:
        return sum(part.end - part.given for part in self._parts.values())

    @property
    def following(self) -> list[str]:
        """Where the range after this one begins."""
        return [f"{at.topic}:{at.partition}:{part.end}" for at, part in self._parts.items()]

    def lines(self) -> Iterator[Line]:
        """Partitions are merged by their timestamps, and each keeps its own order."""
        return map(itemgetter(1), heapq.merge(*map(self._of, self._parts.values()), key=itemgetter(0)))

    def _offsets(
        self, extents: dict[TopicPartition, Extent], bound: Bound, inclusive_end: bool
    ) -> dict[TopicPartition, int]:
        """The first offset of the range, or the first after it."""
        offsets = {at: extent.end if inclusive_end else extent.start for at, extent in extents.items()}
        if bound.moment is not None:
            millis = bound.moment // 1000 + 1 if inclusive_end else -(-bound.moment // 1000)
            found = self._consumer.offsets_for_times(dict.fromkeys(extents, max(0, millis)))
            offsets = {at: min(found[at].offset, e.end) if found.get(at) else e.end for at, e in extents.items()}
        for (topic, partition), offset in bound.offsets.items():
            name = f"{topic}:{partition}"
            if (extent := extents.get(at := TopicPartition(topic, partition))) is None:
                known = [f"{known.topic}:{known.partition}" for known in sorted(extents)]
                raise UsageError(f"{bound.option} names {name}, which the source lacks.", choose_from(name, known))
            if not extent.start <= offset <= extent.end - inclusive_end:
                holds = f"offsets {extent.start} to {extent.end - 1}" if extent.end > extent.start else "no records"
                raise UsageError(f"{bound.option} asks for offset {offset}, and {name} holds {holds}.", "Give another.")
            offsets[at] = offset + inclusive_end
        return offsets

    def _of(self, part: _Part) -> Iterator[tuple[int, Line]]:
        clock = 0
        while self._await(part):
            record = part.held.popleft()
            part.size, part.given = part.size - _size(record), record.offset + 1
            timestamp = record.timestamp if record.timestamp is not None and record.timestamp >= 0 else None
            clock = max(clock, timestamp or 0)
            place = record.partition, record.offset, timestamp, _TIMESTAMP_TYPES.get(record.timestamp_type)
            yield clock, Line(record.topic, record.key, record.value, record.headers, *place)
        part.given = part.end

    def _await(self, part: _Part) -> bool:
        """Until it has a record in hand. False at its end."""
        fetched, since = part.fetched, time.monotonic()
        while not part.held and part.fetched < part.end:
            if part.fetched > fetched:
                fetched, since = part.fetched, time.monotonic()
            elif time.monotonic() - since > _SILENCE_SECONDS:
                raise Unavailable(
                    f"Kafka has sent nothing for {_SILENCE_SECONDS} seconds.", "Check that it is running."
                )
            self._fetch()
        return bool(part.held)

    def _fetch(self) -> None:
        consumer = self._consumer
        idle = {at for at, part in self._parts.items() if part.size >= self._capacity or part.fetched >= part.end}
        paused = consumer.paused()
        consumer.pause(*idle - paused)
        consumer.resume(*paused - idle)
        for at, records in consumer.poll(timeout_ms=_WAIT_MS, max_records=5000).items():
            part = self._parts[at]
            part.held += (wanted := [record for record in records if record.offset < part.end])
            part.size += sum(map(_size, wanted))
        for at in self._parts.keys() - idle:  # Transaction markers take offsets too.
            self._parts[at].fetched = consumer.position(at, timeout_ms=_WAIT_MS) or self._parts[at].fetched


def _size(record: Any) -> int:
    return len(record.value or b"") + len(record.key or b"") + 300


@contextmanager
def open_range(name: str, source: SourceConfig, first: Bound, last: Bound) -> Iterator[Range]:
    """It joins no group and commits no offset."""
    settings, prefix = clients.client_settings(name, source), source.address.prefix
    with closing(Watcher(name, source)) as watcher:
        extents = watcher.survey().partitions
    if not extents:
        raise UsageError(f"No topic begins with {prefix!r}.", "Check the prefix, and this user's right to DESCRIBE.")
    capacity = clients.capacity_for(len(extents))
    consumer = clients.open_consumer(settings, capacity)
    try:
        yield Range(consumer, extents, capacity, first, last)
    except (OffsetOutOfRangeError, LogTruncationError):
        raise WakelineError("Records expired while they were being read.", "Begin later, with --from.") from None
    except KafkaError as error:
        raise clients.explained(error, settings) from None
    finally:
        clients.release(consumer)

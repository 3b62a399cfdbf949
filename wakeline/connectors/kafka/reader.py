"""One consumer, which reads from whatever offsets it is given. The writer has one, or each worker has."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from kafka import TopicPartition
from kafka.errors import KafkaError, LogTruncationError, OffsetOutOfRangeError

from wakeline.connectors.kafka import clients
from wakeline.domain.errors import Unavailable

BATCH_RECORDS = 6000
WAIT_MS = 100


class Cursor(NamedTuple):
    topic_id: str | None
    offset: int
    end: int
    """The partition is known to reach this far."""
    has_room: bool


class Read(NamedTuple):
    records: list[Any]
    offset: int
    """The next to ask for."""


class Reader:
    def __init__(self, settings: dict[str, Any], partition_bytes: int) -> None:
        self._settings = settings
        self._consumer = clients.open_consumer(settings, partition_bytes)
        self._places: dict[TopicPartition, tuple[str | None, int]] = {}

    def read(self, cursors: Mapping[TopicPartition, Cursor], wait_ms: int = WAIT_MS) -> dict[TopicPartition, Read]:
        """For the partitions that have moved on."""
        try:
            self._aim(cursors)
            return self._read(cursors, wait_ms)
        except (OffsetOutOfRangeError, LogTruncationError):
            # Connecting anew compares each offset with what the broker holds, and names the gap.
            raise Unavailable("Kafka no longer holds an offset that was being read.") from None
        except KafkaError as error:
            raise clients.explained(error, self._settings) from None

    def close(self) -> None:
        clients.release(self._consumer)

    def _aim(self, cursors: Mapping[TopicPartition, Cursor]) -> None:
        if cursors.keys() != self._places.keys():
            self._consumer.assign(list(cursors))
            self._places = {}
        for at, cursor in cursors.items():
            if self._places.get(at) != cursor[:2]:
                self._consumer.seek(at, cursor.offset)
                self._places[at] = cursor[:2]
        full, paused = {at for at, cursor in cursors.items() if not cursor.has_room}, self._consumer.paused()
        self._consumer.pause(*full - paused)
        self._consumer.resume(*paused - full)

    def _read(self, cursors: Mapping[TopicPartition, Cursor], wait_ms: int) -> dict[TopicPartition, Read]:
        polled, reads = self._consumer.poll(timeout_ms=wait_ms, max_records=BATCH_RECORDS), {}
        for at, cursor in cursors.items():
            records = polled.get(at, [])
            offset = records[-1].offset + 1 if records else cursor.offset
            if offset < cursor.end:  # Transaction markers take offsets too.
                offset = self._consumer.position(at, timeout_ms=WAIT_MS) or offset
            if offset != cursor.offset:
                reads[at], self._places[at] = Read(records, offset), (cursor.topic_id, offset)
        return reads


def headers_of(record: Any) -> dict[str, bytes]:
    return {name: value for name, value in record.headers if value is not None}

"""A worker's part of a Kafka source: the protocol, checksums, decompression and parsing, for some partitions."""

import threading
import time
from collections.abc import Iterable, Mapping
from typing import Any

from kafka import TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import KafkaError
from msgspec import Struct

from wakeline.config import SourceConfig
from wakeline.connectors.debezium.avro import Registry, open_registry
from wakeline.connectors.kafka import clients, parcels
from wakeline.connectors.kafka.reader import WAIT_MS, Cursor, Read, Reader
from wakeline.connectors.workers import Kit
from wakeline.domain.errors import Unavailable

_SILENCE_SECONDS = 15
_BRIEF_WAIT_MS = 10


def reading(source: str) -> str:
    return f"read {source}"


class FetchJob(Struct):
    source: str
    cursors: dict[TopicPartition, Cursor]
    capacity: int

    @property
    def task(self) -> str:
        return reading(self.source)

    def run(self, kit: Kit) -> dict[TopicPartition, Read]:
        source = kit.source(self.source, "kafka")
        return kit.kept((Post, self.source), Post).fetch(self, source)


class Post:
    """A worker's connections for one source."""

    def __init__(self) -> None:
        self._source: SourceConfig | None = None
        self._settings: dict[str, Any] = {}
        self._registry: Registry | None = None
        self._reader: Reader | None = None
        self._topic_ids: dict[str, str | None] = {}
        self._waited: dict[TopicPartition, float] = {}
        self._turn = threading.Lock()

    def fetch(self, job: FetchJob, source: SourceConfig) -> dict[TopicPartition, Read]:
        with self._turn:
            try:
                if source != self._source:  # The writer reads its config again after a reindex.
                    self._configure(job.source, source)
                reads = self._read(job)
            except Exception:
                self._disconnect()
                raise
            return {at: Read(parcels.pack(records, self._registry), offset) for at, (records, offset) in reads.items()}

    def close(self) -> None:
        self._disconnect()
        if self._registry:
            self._registry.close()
        self._source = self._registry = None

    def _configure(self, name: str, source: SourceConfig) -> None:
        self.close()
        self._settings = clients.client_settings(name, source)
        self._registry = open_registry(source)
        self._source = source

    def _read(self, job: FetchJob) -> dict[TopicPartition, Read]:
        topic_ids = {at.topic: cursor.topic_id for at, cursor in job.cursors.items()}
        if self._reader is None or not topic_ids.items() <= self._topic_ids.items():
            self._disconnect()
            self._check(topic_ids, job.cursors)
            self._reader = Reader(self._settings, job.capacity)
        # A partition that is full now may have room in a moment, and the writer can say so only in its next job.
        wait_ms = WAIT_MS if all(cursor.has_room for cursor in job.cursors.values()) else _BRIEF_WAIT_MS
        began = time.monotonic()
        reads = self._reader.read(job.cursors, wait_ms)
        self._notice_silence(job.cursors, reads, time.monotonic() - began)
        return reads

    def _check(self, topic_ids: dict[str, str | None], partitions: Iterable[TopicPartition]) -> None:
        """Its config may lead to another cluster with topics of the same names, such as one for staging."""
        admin = clients.open_admin(self._settings)
        try:
            self._topic_ids = {topic["name"]: topic.get("topic_id") for topic in admin.describe_topics()}
            if others := sorted(topic for topic, _ in topic_ids.items() - self._topic_ids.items()):
                remedy = "Check that its config names the writer's Kafka, and a user that may read the topic."
                raise Unavailable(f"It does not find the topic {others[0]} that the writer does.", remedy)
            # Only a partition's leader answers this, so it shows that the host reaches each one.
            admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST), timeout_ms=10_000)
        except KafkaError as error:
            raise clients.explained(error, self._settings) from None
        finally:
            clients.release(admin)

    def _notice_silence(
        self, cursors: Mapping[TopicPartition, Cursor], reads: Mapping[TopicPartition, Any], seconds: float
    ) -> None:
        """A consumer that has lost a broker only returns nothing, while the writer may still reach that broker."""
        due = (at for at, cursor in cursors.items() if cursor.has_room and cursor.offset < cursor.end)
        self._waited = {at: self._waited.get(at, 0) + seconds for at in due if at not in reads}
        if any(waited > _SILENCE_SECONDS for waited in self._waited.values()):
            cause = f"Kafka has not answered it for {_SILENCE_SECONDS} seconds."
            raise Unavailable(cause, "Check that its host reaches every broker.")

    def _disconnect(self) -> None:
        if reader := self._reader:
            self._reader, self._waited = None, {}
            reader.close()

"""Keeps track of a prefix's partitions and their ends, and tells a consumer group how far we are.

It has a thread and a connection of its own, as a broker answers nothing else on one where a fetch is waiting.
"""

import threading
import time
from typing import NamedTuple

from kafka import OffsetAndMetadata, TopicPartition
from kafka.admin import OffsetSpec
from kafka.errors import KafkaError, NoError

from wakeline.config.sections import SourceConfig
from wakeline.connectors.kafka import clients
from wakeline.domain.errors import Unavailable, WakelineError

_INTERVAL_SECONDS = 0.5
_LEAST_REST_SECONDS = 0.02
_SILENCE_SECONDS = 15


class Extent(NamedTuple):
    start: int
    end: int
    topic_id: str | None


class Survey(NamedTuple):
    began: float
    """On `time.monotonic()`. Everything produced before then lies below the ends."""
    partitions: dict[TopicPartition, Extent]


class Watcher:
    def __init__(self, name: str, source: SourceConfig) -> None:
        self._settings = clients.client_settings(name, source)
        self._prefix, self._group = source.address.prefix, source.group or f"wakeline-{name}"
        self._admin = clients.open_admin(self._settings)
        self._survey = Survey(0, {})
        self._error: WakelineError | None = None
        self._closing = threading.Event()
        self._surveyed = threading.Event()
        self._hurried = threading.Event()
        self._durable: dict[TopicPartition, int] = {}
        self._committed: dict[TopicPartition, int] = {}
        self.commit_fault: str | None = None
        self._thread = threading.Thread(target=self._watch, name=f"watch-{self._prefix}", daemon=True)
        self._thread.start()

    def survey(self) -> Survey:
        self._surveyed.wait(_SILENCE_SECONDS)
        if self._error:
            raise self._error
        if time.monotonic() - self._survey.began > _SILENCE_SECONDS:
            raise Unavailable(f"Kafka has not answered for {_SILENCE_SECONDS} seconds.", "Check that it is running.")
        return self._survey

    def hurry(self) -> None:
        self._hurried.set()

    def note_durable(self, offsets: dict[TopicPartition, int]) -> None:
        self._durable = self._durable | offsets

    def close(self) -> None:
        self._closing.set()
        self._hurried.set()
        self._thread.join(5)
        clients.release(self._admin)

    def _watch(self) -> None:
        try:
            while True:
                self._survey = self._look()
                self._surveyed.set()
                if not self._closing.wait(_LEAST_REST_SECONDS):
                    self._hurried.wait(_INTERVAL_SECONDS)
                self._hurried.clear()
                closing = self._closing.is_set()
                self._commit(attempts=20 if closing else 1)
                if closing:
                    return
        except KafkaError as error:
            self._error = clients.explained(error, self._settings)
            self._surveyed.set()

    def _look(self) -> Survey:
        began = time.monotonic()
        topic_ids = {
            TopicPartition(topic["name"], partition["partition_index"]): topic.get("topic_id")
            for topic in self._admin.describe_topics()
            if f"{topic['name']}.".startswith(f"{self._prefix}.")
            for partition in topic["partitions"]
        }
        if not topic_ids:
            return Survey(began, {})
        starts, ends = (
            self._admin.list_partition_offsets(dict.fromkeys(topic_ids, spec), "read_committed", timeout_ms=10_000)
            for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST)
        )
        return Survey(began, {at: Extent(starts[at].offset, ends[at].offset, topic_ids[at]) for at in topic_ids})

    def _commit(self, attempts: int) -> None:
        """The group is only for lag tools, so a failure here must not stop the reading."""
        durable = {at: offset for at, offset in self._durable.items() if at in self._survey.partitions}
        for attempt in range(attempts if durable and durable != self._committed else 0):
            time.sleep(0.2 if attempt else 0)
            try:
                offsets = {at: OffsetAndMetadata(offset, "", -1) for at, offset in durable.items()}
                faults = set(self._admin.alter_group_offsets(self._group, offsets).values()) - {NoError}
            except KafkaError as error:
                faults = {type(error)}
            if not faults:
                self._committed, self.commit_fault = durable, None
                return
            if lasting := [fault.__name__ for fault in faults if not fault.retriable]:
                self.commit_fault = (
                    f"Offsets could not be committed to the group {self._group} ({lasting[0]}), so lag tools do not "
                    "see them. Grant this user READ on it, or set `group` to one that no consumer has joined."
                )
                return

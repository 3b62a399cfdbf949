"""A Kafka source: every partition of every topic under a prefix, resumed from the offsets in the log."""

import time
from collections import deque
from contextlib import ExitStack

from kafka import TopicPartition

from wakeline.config import SourceConfig
from wakeline.connectors.connector import State
from wakeline.connectors.debezium.decoder import Decoder
from wakeline.connectors.debezium.order import IN_FLIGHT_SECONDS
from wakeline.connectors.kafka import backlog, clients
from wakeline.connectors.kafka.backlog import Partition
from wakeline.connectors.kafka.fetcher import Fetcher
from wakeline.connectors.kafka.reader import BATCH_RECORDS, WAIT_MS
from wakeline.connectors.kafka.spread import SpreadFetcher
from wakeline.connectors.kafka.watcher import Extent, Survey, Watcher
from wakeline.connectors.message import Fetch, Message
from wakeline.connectors.workers import Workers
from wakeline.domain.change import Batch
from wakeline.domain.errors import WakelineError
from wakeline.domain.positions import Reach, forms_of

_BATCH_SECONDS = 0.4
_GAP_REMEDY = (
    "Changes in between are lost to this index. Have Debezium take a new snapshot (stop the connector, delete its "
    "offsets, resume it), then run this command once with --accept-gap."
)


class KafkaConnector:
    finite = False

    def __init__(
        self,
        name: str,
        source: SourceConfig,
        decoder: Decoder,
        state: State,
        workers: Workers | None,
        *,
        accept_gap: bool,
    ) -> None:
        self._decoder, self._accept_gap, self._prefix = decoder, accept_gap, source.address.prefix
        self._saved = {key: value for key, value in state.items() if key.startswith("offset:")}
        self._settings = clients.client_settings(name, source)
        self._partitions: dict[TopicPartition, Partition] = {}
        self._notices: list[str] = []
        self._opened = time.monotonic()
        self._complete_until = 0.0
        self._passed: tuple[str, ...] = ()
        self._in_flight = deque([(self._opened, decoder.passed)])
        """The database's positions, each with when it was seen. Earlier changes may still be on their way."""
        self.behind: int | None = None
        self.checked_at: float | None = None
        self.remark: str | None = None
        with ExitStack() as resources:
            resources.callback(decoder.close)
            self._watcher = Watcher(name, source)
            resources.callback(self._watcher.close)
            self._survey = Survey(0, {})
            self._unreached: deque[Survey] = deque(maxlen=600)
            partitions = len(self._watcher.survey().partitions)
            self._capacity = clients.capacity_for(partitions + 1)
            self._fetcher = (
                SpreadFetcher(self._settings, self._capacity, name, workers, self._watcher.hurry)
                if workers
                else Fetcher(self._settings, self._capacity)
            )
            resources.callback(self._fetcher.close)
            self._resources = resources.pop_all()

    @property
    def drained(self) -> bool:
        return self._complete_until >= self._opened and not self._decoder.awaits_sweep

    @property
    def complete_until(self) -> float:
        return self._complete_until and time.time() - (time.monotonic() - self._complete_until)

    @property
    def reach(self) -> Reach:
        while self._in_flight and self._in_flight[0][0] + IN_FLIGHT_SECONDS < self._complete_until:
            self._passed = self._in_flight.popleft()[1]
        offsets = (f"{at.topic}:{at.partition}:{p.passed - 1}" for at, p in self._partitions.items() if p.passed)
        # Until a change has shown which database is behind the topics, it may be any.
        seen = forms_of(self._decoder.passed)
        forms = ("lsn",) if "lsn" in seen else ("binlog", "gtid") if seen else ("lsn", "binlog", "gtid")
        return Reach(self.complete_until, (*self._passed, *offsets), (*forms, "offset"), "debezium")

    def hurry(self) -> None:
        self._watcher.hurry()

    def poll(self) -> Fetch | None:
        self._follow(self._watcher.survey())
        messages = self._gather()
        self._measure()
        offsets = {
            _state_name(at): [partition.passed, partition.topic_id] for at, partition in self._partitions.items()
        }
        state = {name: offset for name, offset in offsets.items() if offset != self._saved.get(name)}
        if not state and not self._notices and not self._decoder.awaits_sweep:
            return None
        self._saved |= state
        notices, self._notices = self._notices, []
        return Fetch(messages, state, self._complete_until, notices=notices)

    def decode(self, raw: Fetch) -> Batch:
        before, batch = self._decoder.passed, self._decoder.decode(raw)
        if (passed := self._decoder.passed) != before:
            self._in_flight.append((time.monotonic(), passed))
        return batch

    def acknowledge(self, raw: Fetch) -> None:
        offsets = {at: raw.state[_state_name(at)][0] for at in self._partitions if _state_name(at) in raw.state}
        self._watcher.note_durable(offsets)

    def close(self) -> None:
        self._resources.close()

    def _follow(self, survey: Survey) -> None:
        """Take on new partitions, and let go of deleted ones."""
        if survey is self._survey:
            return
        self._survey = survey
        self._unreached.append(survey)
        self.checked_at = time.time() - (time.monotonic() - survey.began)
        held = {at: partition.topic_id for at, partition in self._partitions.items()}
        if held == {at: extent.topic_id for at, extent in survey.partitions.items()}:
            return
        self._partitions = {
            at: self._partitions[at] if held.get(at, "") == extent.topic_id else self._resume(at, extent)
            for at, extent in survey.partitions.items()
        }

    def _resume(self, at: TopicPartition, extent: Extent) -> Partition:
        offset, topic_id = self._saved.get(_state_name(at), (0, extent.topic_id))
        where = f"{at.topic} (partition {at.partition})"
        if topic_id and extent.topic_id and topic_id != extent.topic_id:
            gap = f"The topic {at.topic} is not the one that was being read: it has been deleted and made again."
        elif offset < extent.start:
            gap = f"Offsets {offset} to {extent.start - 1} of {where} expired before they were read."
        elif offset > extent.end:
            gap = f"{where} was read up to offset {offset}, and now ends at {extent.end}."
        else:
            if offset:
                self._watcher.note_durable({at: offset})
            return Partition(offset, extent.topic_id)
        if self._saved and not self._accept_gap:
            raise WakelineError(gap, _GAP_REMEDY, code="offset_expired")
        self._notices.append(f"{gap} Rows may be missing or outdated until Debezium takes a new snapshot.")
        return Partition(extent.start, extent.topic_id)

    def _gather(self) -> list[Message]:
        """One record is passed on at once; a backlog is batched, up to a size or a deadline."""
        messages: list[Message] = []
        deadline = time.monotonic() + _BATCH_SECONDS
        if not self._partitions:
            time.sleep(WAIT_MS / 1000)
        while self._partitions:
            self._fetcher.fetch(self._partitions, self._survey)
            unfinished = [p for at, p in self._partitions.items() if p.fetched < self._survey.partitions[at].end]
            messages += backlog.release(self._partitions.values(), unfinished, self._capacity)
            if not unfinished or len(messages) >= BATCH_RECORDS or time.monotonic() > deadline:
                self._fetcher.fetch_ahead(self._partitions, self._survey)
                break
        return messages

    def _measure(self) -> None:
        while self._unreached and not self._lag(self._unreached[0]):
            self._complete_until = self._unreached.popleft().began
        self.behind = self._lag(self._survey)
        self.remark = self._watcher.commit_fault
        if not self._partitions:
            self.remark = f"No topic begins with {self._prefix!r} yet. Check the prefix, and `wakeline connect`."

    def _lag(self, survey: Survey) -> int:
        return sum(
            max(0, extent.end - partition.passed)
            for at, extent in survey.partitions.items()
            if (partition := self._partitions.get(at)) and partition.topic_id == extent.topic_id
        )


def _state_name(at: TopicPartition) -> str:
    return f"offset:{at.topic}:{at.partition}"

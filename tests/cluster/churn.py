"""Many partitions in which each key is updated, deleted and made again, and what an index should make of them."""

import random
import re
import secrets
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from kafka import KafkaProducer

from tests.debezium import Record, Stream
from wakeline.domain.entry import Kind
from wakeline.domain.values import from_json
from wakeline.index.folder import IndexFolder
from wakeline.index.log.table import Log

_WORDS = ["kettle", "lantern", "running", "harbours", "walnut", "meadow", "copper", "violins", "orchard", "granite"]
_PARTITIONS = {"notes": 12, "flat": 5}


class Churn:
    """The records of `flat` have no positions, so nothing but their order says which is the newest."""

    def __init__(self, kafka) -> None:
        self._kafka, self.prefix = kafka, f"t{secrets.token_hex(4)}"
        self.url = f"kafka://{kafka.address}/{self.prefix}"
        self._stream, self._random = Stream(self.prefix), random.Random(8)
        self.sent = 0
        self.versions: dict[str, list[int | None]] = defaultdict(list)
        """Of each record, the `turn` that it had after each change, or None after a delete."""
        for table, partitions in _PARTITIONS.items():
            kafka.create_topic(self.topic(table), partitions)

    def topic(self, table: str) -> str:
        return f"{self.prefix}.public.{table}"

    def send(self, count: int, midway: Callable[[], object] = lambda: None) -> None:
        with closing(KafkaProducer(bootstrap_servers=self._kafka.address, compression_type="lz4")) as producer:
            sent = []
            for number in range(count):
                if number == count // 2:
                    midway()
                table, key = self._random.choice(list(_PARTITIONS)), self._random.randrange(300)
                message = self._change(table, key).message("")
                sent.append(producer.send(message.topic, message.value, message.key, None, key % _PARTITIONS[table]))
            producer.flush()
            for future in sent:
                future.get(timeout=60)

    def is_logged(self) -> bool:
        return sum(self._kafka.committed(f"wakeline-{self.prefix}").values()) == self.sent

    def _change(self, table: str, key: int) -> Record:
        self.sent += 1
        versions = self.versions[f"{self.prefix}.public.{table}/{key}"]
        exists = bool(versions) and versions[-1] is not None
        deletes = exists and self._random.random() < 0.25
        versions.append(None if deletes else self.sent)
        row = {
            "id": key,
            "turn": self.sent,
            "body": " ".join([f"turn{self.sent}", *self._random.choices(_WORDS, k=20)]),
        }
        if table == "flat":
            return Record(self.topic(table), {"id": key}, None if deletes else row)
        if deletes:
            return self._stream.delete(table, **row)
        return (self._stream.update if exists else self._stream.insert)(table, **row)


def logged_versions(index: Path) -> dict[str, list[int | None]]:
    """As `Churn.versions`."""
    versions = defaultdict(list)
    for entry in log_entries(index):
        if entry.kind == Kind.RECORD:
            versions[entry.id].append(None if entry.deleted else from_json(entry.body)["turn"])
    return versions


def log_entries(index: Path) -> list:
    log = Log(IndexFolder(index).log)
    return [entry for batch in log.read(0, log.head()) for entry in batch]


def shares(output: str, noun: str) -> dict[int, int]:
    """How many of these each worker is reported to have done."""
    found = re.findall(rf"^Worker (\d+): .*?([\d,]+) {noun}", output, re.MULTILINE)
    return {int(worker): int(count.replace(",", "")) for worker, count in found}

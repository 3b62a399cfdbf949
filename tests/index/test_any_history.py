"""Any history of changes, in any batches, with redeliveries and restarts, leaves the index of its final state."""

import random
import zlib
from collections import defaultdict, deque

import pytest

from tests.debezium import UNAVAILABLE, Record, Stream
from tests.mirror import Mirror
from wakeline.index.text.view import TextReader

WORDS = ["kettle", "lamp", "주전자", "의자", "blue", "접이식"]


class History:
    """A database that takes random writes, and the records that Debezium would send for them."""

    def __init__(self, chance: random.Random, *, mysql: bool, ordered: bool) -> None:
        self.chance, self.ordered = chance, ordered
        self.stream = Stream(mysql=mysql, schemas=chance.random() < 0.8)
        self.stream.keys["bag"] = ()
        self.tables: dict[str, dict[int, dict]] = {"one": {}, "two": {}}
        self.bag: list[dict] = []
        self.records: list[Record] = []
        self.unsaved = 0
        """Where the records begin whose offsets the connector may not have saved."""

    def make(self, steps: int) -> None:
        actions = {self.write: 10, self.delete: 3, self.change_key: 2, self.truncate: 1, self.change_bag: 4}
        actions |= {self.reread: 1, self.crash: 2, self.outage: 0.7, self.producer_retry: 1, self.alter: 0.5}
        if self.stream.mysql:
            actions |= {self.drop: 0.5} | ({self.swap: 1} if self.ordered else {})
        self.outage()
        for action in self.chance.choices(list(actions), list(actions.values()), k=steps):
            action()

    def snapshot(self, stream: Stream) -> list[Record]:
        return stream.snapshot(bag=self.bag, **{name: list(rows.values()) for name, rows in self.tables.items()})

    def pick(self) -> tuple[str, int, dict | None]:
        table, key = self.chance.choice(list(self.tables)), self.chance.randrange(5)
        return table, key, self.tables[table].get(key)

    def write(self, **more: str) -> None:
        table, key, old = self.pick()
        row = (old or {}) | {"id": key, "name": self.chance.choice(WORDS), "body": self.text()} | more
        sent = row
        if old and not self.stream.mysql and self.chance.random() < 0.5:
            row["body"], sent = old["body"], row | {"body": UNAVAILABLE}
        self.tables[table][key] = row
        self.records.append((self.stream.update if old else self.stream.insert)(table, **sent))

    def alter(self) -> None:
        self.write(colour=self.chance.choice(WORDS))

    def text(self) -> str:
        return " ".join(self.chance.choices(WORDS, k=self.chance.choice([2, 2, 90])))

    def delete(self) -> None:
        table, key, old = self.pick()
        if old:
            del self.tables[table][key]
            delete = self.stream.delete(table, **old)
            self.records += [delete, Record(delete.topic, delete.key, None)]

    def change_key(self) -> None:
        table, key, old = self.pick()
        if old and (new_key := self.chance.randrange(5)) not in self.tables[table]:
            row = self.tables[table][new_key] = self.tables[table].pop(key) | {"id": new_key}
            toasted = self.ordered and not self.stream.mysql
            self.records += self.stream.change_key(table, old, row | {"body": UNAVAILABLE} if toasted else row)

    def truncate(self) -> None:
        table = self.chance.choice([*self.tables, "bag"])
        self.tables.get(table, self.bag).clear()
        self.records.append(self.stream.truncate(table))

    def drop(self) -> None:
        table = self.pick()[0]
        self.tables[table].clear()
        self.records.append(self.stream.drop(table))

    def swap(self) -> None:
        self.tables = {"one": self.tables["two"], "two": self.tables["one"]}
        self.records += self.stream.rename(("one", "spare"), ("two", "one"), ("spare", "two"))

    def change_bag(self) -> None:
        row = {"word": self.chance.choice(WORDS[:2])}
        if not self.bag or self.chance.random() < 0.5:
            copied = 1 if self.stream.mysql else self.chance.choice([1, 3])
            self.bag += [row] * copied
            self.records += self.stream.commit([self.stream.event("c", "bag", after=row) for _ in range(copied)])
            return
        old = self.bag.pop(self.chance.randrange(len(self.bag)))
        if self.chance.random() < 0.5:
            self.records.append(self.stream.delete("bag", **old))
        else:
            self.bag.append(row)
            self.records.append(self.stream.update("bag", old, **row))

    def reread(self) -> None:
        table = self.pick()[0]
        self.records += [self.stream.incremental(table, **row) for row in self.tables[table].values()]

    def crash(self) -> None:
        """The connector goes back to an earlier transaction. It reads no snapshot row twice."""
        streamed = [r for r in self.records[self.unsaved :] if r.value and r.payload.get("op") != "r"]
        places = sorted({_place(record) for record in streamed})
        if places:
            start = self.chance.choice(places)
            once = {(_place(r), r.payload.get("ts_ns", r.payload["ts_ms"])): r for r in streamed if _place(r) >= start}
            self.unsaved = len(self.records)
            self.records += self.stream.resend(list(once.values()))

    def producer_retry(self) -> None:
        """Kafka gets the last few records twice, byte for byte."""
        self.records += self.records[-self.chance.randrange(1, 5) :]

    def outage(self) -> None:
        """Writes that are never streamed, and then a new snapshot."""
        sent = len(self.records)
        for action in self.chance.choices([self.write, self.delete, self.change_bag, self.truncate], k=4):
            action()
        self.write()  # A snapshot of no rows sends nothing at all.
        self.records[sent:] = self.snapshot(self.stream)
        self.unsaved = len(self.records)


def _place(record: Record) -> int:
    return record.payload["source"].get("lsn") or record.payload["source"]["pos"]


def skewed(records: list[Record], chance: random.Random) -> list:
    """Spread over partitions that run ahead of each other at random. A table without a key has one."""
    lanes = defaultdict(deque)
    for number, record in enumerate(records):
        key = record.key and record.key.get("payload", record.key)
        lane = record.topic, zlib.crc32(repr(key).encode()) % 3
        lanes[lane].append(record.message(f"test:{number}", lane))
    messages = []
    while waiting := [lane for lane in lanes.values() if lane]:
        lane = chance.choice(waiting)
        messages += [lane.popleft() for _ in range(min(len(lane), chance.choice([1, 3, 20])))]
    return messages


def contents(mirror: Mirror) -> tuple:
    mirror.derive()
    text = TextReader(mirror.folder.text).snapshot()
    chunks = sorted((s.id, s.number, s.title, [p.words for p in s.passages]) for s in text.newest([(1, 2**60)], 10_000))
    counts = {collection.name: collection.records for collection in mirror.status().collections if collection.records}
    return mirror.records(), chunks, counts, {word: sorted(mirror.found(word, limit=100)) for word in WORDS[1:3]}


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("ordered", [True, False], ids=["ordered", "skewed"])
@pytest.mark.parametrize("mysql", [False, True], ids=["postgres", "mysql"])
def test_any_history_leaves_the_index_of_its_final_state(tmp_path, mysql, ordered, seed):
    chance = random.Random(f"{mysql} {ordered} {seed}")
    history = History(chance, mysql=mysql, ordered=ordered)
    history.make(steps=70)
    waiting = deque(history.records if ordered else skewed(history.records, chance))

    streamed = Mirror(tmp_path / "streamed")
    while waiting:
        size = min(len(waiting), chance.choice([1, 2, 7, 30]))
        streamed.feed(*(waiting.popleft() for _ in range(size)), complete=ordered)
        if chance.random() < 0.15:
            chance.choice([streamed.derive, streamed.writer.latest.fold])()
        if chance.random() < 0.2:
            streamed.restart()
    streamed.feed()

    loaded = Mirror(tmp_path / "loaded")
    stream = Stream(mysql=mysql)
    stream.keys = history.stream.keys
    loaded.feed(*history.snapshot(stream))
    assert len(loaded.records()) == len(history.bag) + sum(map(len, history.tables.values()))
    assert contents(streamed) == contents(loaded)
    assert not [reject for reject in streamed.rejects() if reject["reason"] != "table_unseen"]

"""`wakeline record` and kcat, against a real broker."""

import json
import secrets
import subprocess
from contextlib import closing

import pytest
from kafka import KafkaProducer

from tests.debezium import Stream
from tests.servers import install
from wakeline.config import SourceConfig
from wakeline.connectors.kafka import clients
from wakeline.connectors.recording import topics as reading
from wakeline.connectors.recording.bounds import bound_of
from wakeline.connectors.recording.compression import read_lines
from wakeline.connectors.recording.lines import Line, read_line
from wakeline.domain import times
from wakeline.domain.errors import UsageError

pytestmark = pytest.mark.servers

NOW = times.now() // 1000 - 3_600_000
AWKWARD = [
    (b'{"id":1}', '{"a": 1.10, "글": "\\u00e9"}'.encode(), [("run", b"1"), ("run", b"\xff\xfe"), ("empty", b"")]),
    (b'{"id":1}', None, []),
    (None, b"null", []),
    (b"\0\0\0\0\1\2", b"\0\0\0\0\2" + bytes(range(256)), []),
    (b"text", b'{\n"pretty": true\n}', []),
]


@pytest.fixture
def prefix():
    return f"t{secrets.token_hex(4)}"


def send(kafka, topic, records, partition=0, step=1, start=0):
    with closing(KafkaProducer(bootstrap_servers=kafka.address)) as producer:
        sent = [
            producer.send(topic, value, key, headers, partition, NOW + start + step * at)
            for at, (key, value, headers) in enumerate(records)
        ]
        for future in sent:
            future.get(timeout=60)


def awkward_lines(kafka, prefix):
    kafka.create_topic(topic := f"{prefix}.t")
    send(kafka, topic, AWKWARD)
    return [Line(topic, *record, 0, at, NOW + at, "create") for at, record in enumerate(AWKWARD)]


def places(kafka, prefix, first=(), last=()):
    source = SourceConfig(url=f"kafka://{kafka.address}/{prefix}")
    with reading.open_range(prefix, source, bound_of("--from", [*first]), bound_of("--until", [*last])) as wanted:
        return [f"{line.topic[-1]}{line.partition}:{line.offset}" for line in wanted.lines()]


def test_every_byte_is_saved(program, kafka, prefix):
    lines = awkward_lines(kafka, prefix)
    report = program.json("record", f"kafka://{kafka.address}/{prefix}", "all.jsonl.zst")
    assert (report["records"], report["next"]) == (5, [f"{prefix}.t:0:5"])
    assert list(map(read_line, read_lines(program.folder / "all.jsonl.zst"))) == lines
    assert [path.name for path in program.folder.iterdir()] == ["all.jsonl.zst"]
    assert kafka.committed(f"wakeline-{prefix}") == {}


def test_kcats_output_gives_every_byte(kafka, prefix):
    lines = awkward_lines(kafka, prefix)
    command = [install.kcat(), "-C", "-b", kafka.address, "-t", f"{prefix}.t", "-e", "-J"]
    dump = subprocess.run(command, capture_output=True, check=True, timeout=60).stdout
    assert list(map(read_line, dump.splitlines())) == lines


def test_a_range_is_cut_by_times_or_offsets_and_merged_by_time(kafka, prefix):
    a, b, three = f"{prefix}.a", f"{prefix}.b", [(None, b"{}", [])] * 3
    kafka.create_topic(a, partitions=3)
    kafka.create_topic(b)
    send(kafka, a, three, 0, step=30)
    send(kafka, b, three, 0, step=30, start=10)
    send(kafka, a, three, 1, step=30, start=20)
    every = [f"{partition}:{offset}" for offset in range(3) for partition in ("a0", "b0", "a1")]

    def at(millis):
        return times.iso((NOW + millis) * 1000)

    assert places(kafka, prefix) == every
    assert places(kafka, prefix, [at(20)], [at(60)]) == every[2:7]
    assert places(kafka, prefix, [at(81)]) == places(kafka, prefix, [], ["1960-01-01"]) == []
    assert places(kafka, prefix, [at(60), f"{b}:0:1"], [f"{b}:0:1"]) == ["b0:1", "a0:2", "a1:2"]
    kafka.delete_records(b, before=1)
    for first, last, says in [
        ([f"{b}:0:0"], [], "holds offsets 1 to 2"),
        ([], [f"{b}:0:3"], "holds offsets 1 to 2"),
        ([f"{b}:1:0"], [], "which the source lacks"),
        ([f"{b}:0:2"], [f"{b}:0:1"], "is after --until"),
        (["yesterday"], [], "neither a time nor an offset"),
    ]:
        with pytest.raises(UsageError, match=says):
            places(kafka, prefix, first, last)


def test_partitions_larger_than_what_is_held_are_merged_and_aborted_records_left_out(kafka, prefix, monkeypatch):
    monkeypatch.setattr(clients, "_HELD_BYTES", 0)
    for start, name in enumerate("ab"):
        kafka.create_topic(f"{prefix}.{name}")
        send(kafka, f"{prefix}.{name}", [(None, b"x" * 2000, [])] * 300, step=2, start=start)
    with closing(KafkaProducer(bootstrap_servers=kafka.address, transactional_id=prefix)) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(f"{prefix}.a", b"{}").get(timeout=60)
        producer.abort_transaction()
    assert places(kafka, prefix) == [f"{name}0:{offset}" for offset in range(300) for name in "ab"]


def test_replaying_ranges_in_turn_gives_what_sync_gives(program, kafka, prefix):
    stream, url = Stream(prefix), f"kafka://{kafka.address}/{prefix}"
    kafka.create_topic(topic := f"{prefix}.public.notes", partitions=2)
    kafka.produce(topic, [(r.key, r.value) for r in (stream.insert("notes", id=n, body="글") for n in range(9))])
    following = program.json("record", url, "1.gz")["next"]
    later = [*stream.change_key("notes", {"id": 1, "body": "글"}, {"id": 11, "body": "new"})]
    kafka.produce(topic, [(r.key, r.value) for r in later])
    assert program.json("record", url, "2.xz", *(f"--from={place}" for place in following))["records"] == 3
    program("replay", "1.gz", "2.xz", "--model", "none")
    program("sync", url, "--once", "--model", "none", "--index", "live")
    replayed, live = (
        sorted(json.dumps([record["id"], record["values"]]) for record in program.export(*index))
        for index in ([], ["--index", "live"])
    )
    assert (replayed, len(live)) == (live, 9)


def test_a_failure_leaves_no_file(program, kafka):
    for source, file, says, status in [
        (f"kafka://{kafka.address}/nothing", "a.gz", "No topic begins with", 2),
        (f"kafka://{kafka.address}/nothing", "missing/a.gz", "Cannot write", 1),
        ("sqlite:///shop.db", "a.gz", "not a Kafka source", 2),
    ]:
        assert says in program("record", source, file, exits=status).stderr
    assert list(program.folder.iterdir()) == []

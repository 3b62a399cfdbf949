"""The Kafka source, against a real broker."""

import secrets
from contextlib import closing

import pytest
from kafka import KafkaConsumer, TopicPartition

from tests.connectors.test_values import MONEY
from tests.debezium import Stream
from tests.servers.process import wait_until
from wakeline.config.sections import SourceConfig
from wakeline.connectors.kafka.watcher import Watcher

pytestmark = pytest.mark.servers


class Topics:
    """A prefix of the test's own, and Debezium-shaped records under it."""

    def __init__(self, kafka):
        self.kafka, self.prefix = kafka, f"t{secrets.token_hex(4)}"
        self.stream = Stream(self.prefix)
        self.url = f"kafka://{kafka.address}/{self.prefix}"
        self.notes = f"{self.prefix}.public.notes"

    def send(self, *records, partition=0, **options):
        if records[0].topic not in self.kafka.topics():
            self.kafka.create_topic(records[0].topic)
        self.kafka.produce(records[0].topic, [(r.key, r.value) for r in records], partition, **options)

    def send_notes(self, ids, **options):
        self.send(*(self.stream.insert("notes", id=n, body=f"note{n}") for n in ids), **options)


@pytest.fixture
def topics(kafka):
    return Topics(kafka)


def ids(program):
    return sorted(record["key"]["id"] for record in program.export())


def test_topics_and_partitions_that_appear_later_are_read_and_a_group_sees_the_offsets(program, kafka, topics):
    service = program.start("run", topics.url, "--model", "none")
    service.wait(lambda: "No topic begins with" in str(service.status()["sources"]), "the remark")
    topics.send(Stream(topics.prefix + "x").insert("notes", id=9, body="another connector's"))
    topics.send_notes([1, 2])
    service.wait(lambda: service.search("note2")["results"], "the new topic")
    kafka.add_partitions(topics.notes, 2)
    topics.send_notes([3], partition=1)
    service.wait(lambda: service.search("note3")["results"], "the new partition")

    offsets = {(topics.notes, 0): 2, (topics.notes, 1): 1}
    service.wait(lambda: kafka.committed(f"wakeline-{topics.prefix}") == offsets, "the group's offsets")
    assert service.stop() == 0
    assert ids(program) == [1, 2, 3]


def test_the_remark_on_a_group_that_a_consumer_has_joined_ends_when_it_leaves(kafka, topics):
    topics.send_notes([1])
    group = f"{topics.prefix}-lag"
    with closing(Watcher("shop", SourceConfig(url=topics.url, group=group))) as watcher:
        joining = {"bootstrap_servers": kafka.address, "group_id": group, "enable_auto_commit": False}
        with closing(KafkaConsumer(topics.notes, **joining)) as member:
            wait_until(lambda: member.poll(timeout_ms=100) or member.assignment(), "the consumer to join")
            watcher.note_durable({TopicPartition(topics.notes, 0): 1})
            assert group in wait_until(lambda: watcher.commit_fault, "the remark")
        wait_until(lambda: kafka.committed(group) == {(topics.notes, 0): 1}, "the group's offsets")
    assert watcher.commit_fault is None


def test_sync_once_resumes_from_the_log_and_reads_every_compression(program, kafka, topics):
    for start, codec in enumerate(["gzip", "snappy"]):
        topics.send_notes([start], compression_type=codec)
    program("sync", topics.url, "--once", "--model", "none")
    kafka.delete_records(topics.notes, before=2)  # It could not read these again.
    for start, codec in enumerate(["lz4", "zstd"], 2):
        topics.send_notes([start], compression_type=codec)
    assert program.json("sync", topics.url, "--once")["vectors"]["model"] is None
    assert ids(program) == [0, 1, 2, 3]
    assert kafka.committed(f"wakeline-{topics.prefix}") == {(topics.notes, 0): 4}


def test_a_backlog_is_read_in_commit_order_across_topics(program, topics):
    stream = Stream(topics.prefix, mysql=True)
    filler = "x" * 2000  # Several fetches' worth.
    topics.send(*(stream.insert("blue", id=n, body=filler) for n in range(4000)))
    topics.send(stream.insert("green", id=1, body="was green"))
    topics.send(*stream.rename(("blue", "spare"), ("green", "blue"), ("spare", "green")))
    topics.send(stream.update("blue", id=1, body="now blue"))
    program("sync", topics.url, "--once", "--model", "none")
    assert [record["values"] for record in program.export("blue")] == [{"id": 1, "body": "now blue"}]
    assert [record["values"]["body"] for record in program.export("green")] == [filler] * 4000


def test_a_second_snapshot_is_swept_only_once_every_partition_has_given_its_rows(program, kafka, topics):
    kafka.create_topic(topics.notes, 2)
    for rows in ([1, 2, 3, 4], [1, 2, 4]):
        records = topics.stream.snapshot(notes=[{"id": n, "body": "kept"} for n in rows])
        for record in reversed(records):  # The last row's partition is ahead.
            topics.send(record, partition=record.payload["after"]["id"] % 2)
        program("sync", topics.url, "--once", "--model", "none")
        assert ids(program) == rows


def test_an_undecodable_record_is_rejected_with_its_position_and_the_stream_goes_on(program, kafka, topics):
    topics.send_notes([1])
    kafka.produce(topics.notes, [(None, b"{broken")])
    topics.send_notes([2])
    assert "1 reject" in program("sync", topics.url, "--once", "--model", "none").stderr
    (reject,) = program.json("rejects")["rejects"]
    assert (reject["item"], reject["reason"]) == (f"{topics.notes}:0:1", "malformed")
    assert reject["payload"] == {"topic": topics.notes, "value": "{broken"}
    assert ids(program) == [1, 2]


@pytest.mark.parametrize("loss", ["expired", "deleted and made again"])
def test_a_gap_stops_the_source_with_the_remedy_until_it_is_accepted(program, kafka, topics, loss):
    topics.send_notes([1])
    program("sync", topics.url, "--once", "--model", "none")
    if loss == "expired":
        topics.send_notes([2, 3])
        kafka.delete_records(topics.notes, before=2)
    else:
        kafka.delete_topic(topics.notes)
        topics.send_notes([3])

    error = program("sync", topics.url, "--once", exits=1).stderr
    assert loss in error
    assert "--accept-gap" in error
    (source,) = program.json("status")["sources"]
    assert source["state"] == "stalled"
    assert ids(program) == [1]

    assert "Rows may be missing" in program("sync", topics.url, "--once", "--accept-gap").stderr
    assert ids(program) == [1, 3]


def test_an_unreachable_broker_is_shown_and_retried_while_queries_are_answered(program, kafka, topics):
    topics.send_notes([1])
    service = program.start("run", topics.url, "--model", "none")
    service.wait(lambda: service.search("note1")["results"], "the first record")
    kafka.stop()
    try:
        service.wait(lambda: service.status()["sources"][0]["state"] == "stalled", "the stall")
        assert kafka.address in program("status").stdout
        assert service.http.get("/readyz").status_code == 503
        reply = service.search("note1")
        assert reply["results"]
        assert "stalled" in reply["hints"][0]
    finally:
        kafka.start()
    topics.send_notes([2])
    service.wait(lambda: service.search("note2")["results"], "the record sent after the outage")
    service.wait(lambda: service.http.get("/readyz").status_code == 200, "readiness")


def secure_config(kafka, topics, ca_file):
    return f"""
        [sources.secure]
        url = "kafka://{kafka.secure_address}/{topics.prefix}"
        [sources.secure.kafka]
        security_protocol = "SASL_SSL"
        sasl_mechanism = "{kafka.sasl_mechanism}"
        sasl_plain_username = "{kafka.user}"
        sasl_plain_password = "${{KAFKA_PASSWORD}}"
        bootstrap_timeout_ms = 3000
        {f'ssl_cafile = "{ca_file}"' if ca_file else ""}"""


def test_tls_and_sasl_settings_are_passed_through_and_the_password_is_stored_nowhere(
    program, kafka, topics, monkeypatch
):
    monkeypatch.setenv("KAFKA_PASSWORD", kafka.password)
    program.configure(secure_config(kafka, topics, kafka.ca_file))
    topics.send_notes([1])
    program("sync", "--once", "--model", "none")
    assert [record["id"] for record in program.export()] == ["secure.public.notes/1"]
    assert kafka.password.encode() not in program.stored_bytes()


@pytest.mark.parametrize(("trusted", "cause"), [(True, "refused the login"), (False, "certificate")])
def test_a_failed_login_names_its_cause_and_not_the_password(program, kafka, topics, monkeypatch, trusted, cause):
    monkeypatch.setenv("KAFKA_PASSWORD", "wrong-s3cret")
    program.configure(secure_config(kafka, topics, kafka.ca_file if trusted else None))
    service = program.start("run", "--model", "none")
    service.wait(lambda: cause in str(service.status()["sources"][0]["message"]), "the cause", timeout=30)
    assert "wrong-s3cret" not in service.output()
    assert b"wrong-s3cret" not in program.stored_bytes()


def test_rejects_are_retried_while_their_topic_is_followed(program, topics):
    topics.stream.types["price"] = MONEY
    topics.send(*(topics.stream.insert("notes", id=n, body="old", price="???") for n in (1, 2)))
    program("sync", topics.url, "--once", "--model", "none")
    program.configure('[tables.notes]\nexclude = ["price"]')
    service = program.start("run", topics.url)
    topics.send(topics.stream.update("notes", id=2, body="new", price="???"))
    service.wait(lambda: service.search("new")["results"], "the newer version")
    assert service.http.post("/v1/rejects/retry", json={}).json() == {"taken_in": 2, "left": 0, "hints": []}
    topics.send(topics.stream.insert("notes", id=3, body="later", price="???"))
    service.wait(lambda: service.search("later")["results"], "the stream to go on")
    assert sorted(record["values"]["body"] for record in program.export()) == ["later", "new", "old"]

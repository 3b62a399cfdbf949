"""What a worker makes of one job, in this process."""

import threading
from concurrent.futures import Future
from contextlib import closing, nullcontext
from functools import partial
from http.server import HTTPServer
from types import SimpleNamespace

import pytest
from kafka import TopicPartition

from tests.connectors import test_avro as avro
from tests.embedding_endpoint import EmbeddingEndpoint
from tests.servers.process import HOST, wait_until
from wakeline.config.sections import EmbeddingConfig, FilesConfig, SourceConfig
from wakeline.connectors.debezium.avro import AvroSchema, Registry
from wakeline.connectors.debezium.wire import Wire
from wakeline.connectors.documents import spread
from wakeline.connectors.documents.pool import Pool
from wakeline.connectors.kafka import backlog, parcels
from wakeline.connectors.kafka.fetch_job import FetchJob, Post
from wakeline.connectors.kafka.reader import Cursor
from wakeline.connectors.kafka.watcher import Watcher
from wakeline.connectors.workers import Kit
from wakeline.domain.errors import Unavailable
from wakeline.flows.cluster.text_jobs import Embed


@pytest.fixture
def registry():
    with HTTPServer((HOST, 0), avro.Registry) as server:
        server.schemas, server.failure = dict(avro.SCHEMAS), None
        server.url = f"http://user:s3cret@{HOST}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def through_a_worker(values, registry=None):
    records = [SimpleNamespace(offset=n, timestamp=0, key=v, value=v, headers=[]) for n, v in enumerate(values)]
    partition = backlog.Partition(0, None)
    parcels.unpack(parcels.pack(records, registry), TopicPartition("t", 0), partition)
    return partition.release(1)


def test_any_bytes_arrive_as_they_were():
    values = [None, b"", b"\0", b'{"schema":', b'{"schema":1,"payload":2}', b'{"schema":1,"pay', b'{"schema":1,"']
    values += reversed(values)
    assert [(message.key, message.value) for message in through_a_worker(values)] == [(v, v) for v in values]


def test_a_workers_avro_counts_only_if_it_had_the_writers_schema(registry, monkeypatch):
    data = avro.framed(1, {"id": 7})
    with closing(Registry(registry.url)) as own, closing(Registry(registry.url)) as other:
        (good,) = through_a_worker([data], own)
        registry.failure = 503
        (undecoded,) = through_a_worker([data], other)
        registry.schemas[1], registry.failure = avro.record("Key", other="int"), None
        (misread,) = through_a_worker([data], other)
        assert (undecoded.avro_value, misread.avro_value[1]) == (None, {"other": 7})
        for message in (undecoded, misread):
            assert Wire(own).read(message.value, decoded=message.avro_value)[1] == {"id": 7}
        monkeypatch.delattr(AvroSchema, "read")
        assert Wire(own).read(good.value, decoded=good.avro_value)[1] == {"id": 7}


@pytest.mark.servers
def test_avro_comes_through_workers_with_its_values(program, kafka, churn, registry):
    records = [avro.event("c", key, id=key) for key in range(4)]
    for partition, record in enumerate(records):
        kafka.produce(churn.topic("notes"), [(record.key, record.value)], partition)
    program.configure(f'[sources.{churn.prefix}]\nurl = "{churn.url}"\nschema_registry = "{registry.url}"')
    assert "Worker 1: 2 Kafka records" in program("sync", "--once", "--model", "none", "--workers", 2).stderr
    rows = sorted((record["values"] for record in program.export()), key=lambda row: row["id"])
    assert rows == [avro.STORED | {"id": key} for key in range(4)]


@pytest.mark.servers
def test_a_worker_reads_only_the_writers_topic_and_takes_up_new_settings(kafka, churn):
    source, at = SourceConfig(url=churn.url), TopicPartition(churn.topic("flat"), 0)
    kafka.produce(at.topic, [(1, 2)], 0)
    with closing(Watcher("shop", source)) as watcher:
        extents = watcher.survey().partitions
    job, namesake = (
        FetchJob("shop", {at: Cursor(extents[TopicPartition(topic, 0)].topic_id, 0, 1, True)}, 1 << 20)
        for topic in (at.topic, churn.topic("notes"))
    )
    with closing(Post()) as post:
        with pytest.raises(Unavailable, match="does not find the topic"):
            post.fetch(namesake, source)
        assert wait_until(lambda: post.fetch(job, source), "the record")[at].offset == 1
        with pytest.raises(Unavailable, match="Cannot connect"):
            post.fetch(
                job, SourceConfig(url=churn.url, kafka={"security_protocol": "SSL", "bootstrap_timeout_ms": 300})
            )


class _Losing:
    """Worker 1 is the only choice, and loses every job."""

    count = 2

    def __init__(self):
        self.sent = []

    def available(self, task):
        return [1]

    def credit(self, *_): ...

    def submit(self, worker, job):
        self.sent.append(job.path)
        (lost := Future()).set_result(None)
        return lost


def test_a_file_that_is_too_large_to_send_or_is_lost_on_the_way_is_parsed_here(tmp_path, monkeypatch):
    monkeypatch.setattr(spread, "_MOST_BYTES_SENT", 100)
    monkeypatch.setattr(spread.Loads, "least_busy", lambda *_: nullcontext(1))
    workers = _Losing()
    with closing(spread.open_pool(FilesConfig(), workers)) as pool, closing(Pool(FilesConfig())) as alone:
        for name, text in {"small.txt": "kettle", "large.txt": "kettle " * 20}.items():
            (path := tmp_path / name).write_text(text)
            ours, usual = (each.submit(partial(path.open, "rb", 0), len(text), name).result() for each in (pool, alone))
            assert ours == usual
            assert text.strip() in repr(ours.parsed)
    assert workers.sent == ["small.txt"]


def test_a_worker_embeds_by_its_own_settings_with_the_writers_prefix():
    texts = [f"kettle {n} " * 12 for n in range(6)]
    with EmbeddingEndpoint(api_key="its-own") as endpoint:
        own = EmbeddingConfig(model="m", endpoint=endpoint.url, api_key="its-own", batch_tokens=64)
        assert len(Embed(texts, "the-writers", "passage: ").run(Kit({}, own))) == 6
    assert sorted(endpoint.texts) == [f"passage: {text}" for text in texts]
    assert len(endpoint.requests) > 1

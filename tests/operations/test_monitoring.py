"""What docs/operations.md says of /readyz and /metrics."""

import json
import re
import threading
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from tests.embedding_endpoint import EmbeddingEndpoint
from tests.mirror import MODELS
from tests.servers.process import wait_until
from tests.servers.sqlite import SQLiteFile
from wakeline.cli.sources import connector_opener
from wakeline.config import SourceConfig
from wakeline.connectors.direct.connector import DirectConnector
from wakeline.connectors.message import Message
from wakeline.flows import silence
from wakeline.flows.pipeline import open_pipeline
from wakeline.flows.upkeep import Upkeep
from wakeline.serving.http import make_app
from wakeline.serving.service import Service

MANUAL = Path(__file__).parents[2] / "docs" / "operations.md"
CELL = "zqcell7731"


def client_of(mirror) -> TestClient:
    return TestClient(make_app(Service(mirror.folder, mirror.config, MODELS)), "http://localhost:8750")


def scrape(http) -> dict[str, float]:
    """By name without `wakeline_`, and then the labels' values."""
    families = text_string_to_metric_families(http.get("/metrics").raise_for_status().text)
    samples = (sample for family in families for sample in family.samples)
    return {" ".join([s.name.removeprefix("wakeline_"), *s.labels.values()]): s.value for s in samples}


def shows(http, **wanted) -> bool:
    found = scrape(http)
    return all(found.get(name.replace("__", " ")) == value for name, value in wanted.items())


@pytest.mark.servers
@pytest.mark.slow
def test_a_server_beside_a_writer_reports_each_fault_and_logs_no_value(program, postgres, monkeypatch, request):
    monkeypatch.setenv("WAKELINE_LOG", "json")
    database, endpoint = postgres.create_database(), EmbeddingEndpoint().__enter__()
    request.addfinalizer(endpoint.__exit__)
    database.execute(f"CREATE TABLE t (id text PRIMARY KEY, body text); INSERT INTO t VALUES ('{CELL}', '{CELL}')")
    program.configure(
        f'sources.shop.url = "{database.url}"\nembedding = {{model = "any", endpoint = "{endpoint.url}"}}'
    )
    writer = program.start("sync")
    writer.wait(lambda: endpoint.count, "the first vector", timeout=300)
    server = program.start("serve")
    http = server.http

    def until(**wanted) -> None:
        writer.wait(lambda: shows(http, **wanted), str(wanted))

    until(source_state__shop__current=1, source_lag_seconds__shop=0, source_pending_vectors__shop=0, writer_running=1)
    server.wait(lambda: http.get("/readyz").is_success, "readiness")
    assert server.search(CELL)["results"]
    http.post("/v1/filter", json={"collection": "t", "where": [{"column": CELL, "value": CELL}]})
    before = writer.wait(lambda: (now := scrape(http)).get("source_state shop current") and now, "a calm moment")
    exposed = {name.split()[0] for name in before}
    documented = set(re.findall(r"wakeline_(\w+)", MANUAL.read_text()))
    assert documented - exposed == {"call_seconds"}
    assert {name for name in exposed - documented if not name.startswith("call")} == set()

    with database.connect() as open_transaction:  # It keeps the slot from moving on.
        open_transaction.execute("BEGIN; INSERT INTO t VALUES ('held', '')")
        database.execute("SELECT pg_logical_emit_message(true, 'filler', repeat('x', 5000000))")
        writer.wait(lambda: scrape(http).get("source_retained_bytes shop", 0) > 5_000_000, "the retained WAL")
        open_transaction.execute("ROLLBACK")

    endpoint.status = 503  # Its reply quotes the texts.
    database.execute(f"INSERT INTO t SELECT n, '{CELL} number ' || n FROM generate_series(1, 5) n")
    until(embedding_failing=1, source_pending_vectors__shop=5, source_records__shop=6)
    assert scrape(http)["source_changes_total shop"] == before["source_changes_total shop"] + 5
    assert http.get("/readyz").is_success
    endpoint.status = 200
    until(embedding_failing=0, source_pending_vectors__shop=0)

    postgres.stop()
    try:
        until(source_state__shop__stalled=1, source_lag_seconds__shop=None, source_retained_bytes__shop=None)
        reply = http.get("/readyz")
        assert (reply.status_code, reply.json()["error"]["code"]) == (503, "stalled")
        assert "Postgres" in reply.json()["error"]["hints"][0]
        assert http.get("/healthz").is_success
        found = server.search(CELL)
        assert found["results"] and found["freshness"]["sources"][0]["state"] == "stalled"
    finally:
        postgres.start()
    writer.wait(lambda: http.get("/readyz").is_success, "readiness after the outage")

    writer.process.kill()
    server.wait(lambda: shows(http, writer_running=0, source_lag_seconds__shop=None), "the writer's death")
    assert http.get("/readyz").is_success
    output = writer.output() + server.output()
    assert CELL not in output and "s3cret" not in output
    assert any("Postgres" in json.loads(line)["message"] for line in writer.output().splitlines())
    assert all(json.loads(line)["level"] for line in output.splitlines())


@pytest.fixture
def following(mirror, tmp_path):
    """A client of an index that follows a database in this process."""
    database = SQLiteFile(tmp_path / "shop.db", "WAL")
    database.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
    opener = connector_opener("shop", SourceConfig(url=database.url), mirror.config, mirror.folder)
    with open_pipeline(mirror.folder, mirror.config, MODELS, "none", once=False) as pipeline:
        pipeline.read({"shop": [opener]})
        client = client_of(mirror)
        wait_until(lambda: shows(client, source_state__shop__current=1, source_records__shop=1), "the first row")
        yield client


def test_a_source_that_hangs_without_an_error_is_stalled_until_it_answers(following, monkeypatch):
    answers = threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr(DirectConnector, "poll", lambda _: answers.wait(300) and None)
        patch.setattr(silence, "STALLED_SECONDS", 0.1)
        try:
            wait_until(lambda: "has not answered" in following.get("/readyz").text, "the stall")
            assert shows(following, source_state__shop__stalled=1)
        finally:
            answers.set()
    wait_until(lambda: following.get("/readyz").is_success, "readiness")


def test_failing_compaction_is_shown_and_leaves_the_service_ready(following, monkeypatch):
    assert shows(following, maintenance_failing=0)
    monkeypatch.setattr(Upkeep, "maintenance_fault", "Compaction failed.")
    wait_until(lambda: shows(following, maintenance_failing=1), "the failure")
    wait_until(lambda: following.get("/readyz").is_success, "readiness")


def test_rejects_and_pushes_are_counted_and_a_refused_request_is_not(mirror):
    mirror.feed(Message("test:1", "shop.public.t", None, b"not JSON"))
    client = client_of(mirror)
    assert (
        client.post("/v1/search", json={"query": "a"}, headers={"origin": "https://other.example"}).status_code == 403
    )
    client.put("/v1/records/notes/a", json={"text": "a note"}).raise_for_status()
    assert shows(client, source_rejects__shop=1, call_seconds_count__put=1, call_seconds_count__search=None)


def test_it_is_alive_but_not_ready_while_the_models_load(mirror, monkeypatch):
    monkeypatch.setattr(Service, "warm_up", lambda *_: False)
    client = client_of(mirror)
    reply = client.get("/readyz")
    assert (reply.status_code, reply.json()["error"]["code"]) == (503, "starting")
    assert client.get("/healthz").is_success

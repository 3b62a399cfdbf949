"""Listing rejects, and retrying them beside a running writer."""

import sqlite3
from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from tests.connectors.test_values import MONEY
from tests.debezium import Stream, write_log
from tests.mirror import MODELS
from wakeline.domain.change import Batch, Reject
from wakeline.domain.errors import Unavailable
from wakeline.flows import redecoding
from wakeline.flows.pipeline import open_pipeline
from wakeline.index.activity import Activity, publish
from wakeline.index.retrying import Retry
from wakeline.serving.http import make_app
from wakeline.serving.service import Service

WITHOUT_PRICE = '[tables.priced]\nexclude = ["price"]\n'
TOKENS = """
[tokens.all]
secret = "all-secret-0123456789"
[tokens.limited]
secret = "limited-secret-0123456789"
collections = ["priced"]
"""
SELDOM = """
[sources.db]
url = "sqlite:///db.sqlite"
poll_seconds = 86400
[sources.docs]
url = "./docs"
mode = "polling"
poll_seconds = 86400
"""


def badly_priced(keys, name="kettle"):
    stream = Stream()
    stream.types["price"] = MONEY
    return [stream.insert("priced", id=key, name=name, price="???") for key in keys]


def client_of(mirror):
    mirror.derive()
    return TestClient(make_app(Service(mirror.folder, mirror.config, MODELS)), "http://localhost")


def writing(mirror):
    return open_pipeline(mirror.folder, mirror.config, MODELS, "none", once=False)


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def test_rejects_are_paged_newest_first_and_without_payloads(mirror):
    mirror.feed(*badly_priced(range(5), name="private"))
    mirror.writer.latest.fold()
    mirror.writer.commit(Batch("pushed", [Reject("pushed:7", "malformed", "No good.")]))
    client = client_of(mirror)

    def page(query):
        reply = client.get(f"/v1/rejects?{query}").raise_for_status().json()
        return reply["total"], [(reject["item"], reject["retryable"]) for reject in reply["rejects"]]

    assert page("source=&limit=2") == (6, [("pushed:7", False), ("test:5", True)])
    assert page("source=shop&offset=3") == (5, [("test:2", True), ("test:1", True)])
    assert page(f"offset={10**30}") == (6, [])
    shown = client.get("/v1/rejects")
    assert [*shown.json()["rejects"][1]] == ["source", "item", "reason", "message", "rejected_at", "retryable"]
    assert "private" not in shown.text


def test_a_reply_says_when_its_source_has_rejects(mirror):
    def rejects(token="all"):
        headers = {"authorization": f"Bearer {token}-secret-0123456789"}
        reply = client_of(mirror).post("/v1/filter", json={"collection": "priced"}, headers=headers)
        (source,) = reply.raise_for_status().json()["freshness"]["sources"]
        return source.get("rejects", "left out")

    mirror.restart(TOKENS)
    stream = Stream()
    stream.types["price"] = MONEY
    mirror.feed(*(stream.insert("priced", id=key, name="old", price="AQ==") for key in range(2)))
    assert (rejects(), rejects("limited")) == ("left out", "left out")
    mirror.feed(*(stream.update("priced", id=key, name="new", price="???") for key in range(2)))
    assert (rejects(), rejects("limited")) == (2, 1)
    mirror.restart(TOKENS + WITHOUT_PRICE)
    with writing(mirror) as pipeline:
        pipeline.read({})
        assert Retry(mirror.folder).run().left == 0
    mirror.restart()
    assert rejects() == "left out"


def test_mistakes_and_a_missing_writer_are_explained(mirror):
    mirror.feed(*badly_priced([1]))
    client = client_of(mirror)
    for query in ("limit=0", "limit=many", "offset=-1", "sorce=shop"):
        assert refusal(client.get(f"/v1/rejects?{query}")) == (400, "invalid_request")
    assert "Did you mean 'shop'?" in client.get("/v1/rejects?source=shopp").text
    assert refusal(client.post("/v1/rejects/retry", json={"source": "shopp"})) == (400, "unknown_source")
    assert refusal(client.post("/v1/rejects/retry", json=[])) == (400, "invalid_request")
    assert refusal(client.post("/v1/rejects/retry", content="{}")) == (415, "unsupported")
    unwritten = client.post("/v1/rejects/retry", json={})
    assert refusal(unwritten) == (503, "not_following")
    assert "wakeline rejects --retry" in unwritten.text


def test_events_are_retried_in_parts_and_overwrite_nothing_newer(mirror, monkeypatch):
    monkeypatch.setattr(redecoding, "_AT_ONCE", 3)
    stream = Stream()
    stream.types["price"] = MONEY
    mirror.feed(*(stream.insert("priced", id=key, name="old", price="???") for key in range(10)))
    mirror.feed(stream.update("priced", id=4, name="new", price="AQ=="), stream.insert("other", id=1, price="???"))
    mirror.writer.commit(Batch("shop", [Reject("test:99", "rows_unseen", "Gone.")]))
    mirror.writer.commit(Batch("pushed", [Reject("pushed:7", "malformed", "No good.")]))
    mirror.restart(WITHOUT_PRICE)
    client = client_of(mirror)
    with writing(mirror) as pipeline:
        pipeline.read({})
        pushes = client.post("/v1/rejects/retry", json={"source": "pushed"}).json()
        reply = client.post("/v1/rejects/retry", json={}).json()
    assert (pushes["taken_in"], pushes["left"], reply["taken_in"], reply["left"]) == (0, 1, 10, 3)
    for hint, words in zip(reply["hints"], ("still rejected: 1", "push them again", "no payload"), strict=True):
        assert words in hint
    assert [row["name"] for row in mirror.rows("priced")] == ["old"] * 4 + ["new"] + ["old"] * 5
    assert not [*mirror.folder.requests.iterdir()]


def test_a_column_that_one_table_excludes_is_kept_in_the_payloads_of_another(mirror):
    mirror.feed(*badly_priced([1]))
    before = mirror.rejects()
    mirror.restart('[tables.other]\nexclude = ["name"]')
    with writing(mirror) as pipeline:
        pipeline.read({})
        assert Retry(mirror.folder).run().left == 1
    assert "kettle" in before[0]["payload"]["value"]
    assert "kettle" in mirror.rejects()[0]["payload"]["value"]


def test_a_payload_that_lacks_a_wanted_column_is_explained(mirror):
    mirror.restart('[tables.priced]\nexclude = ["name"]')
    mirror.feed(*badly_priced([1]))
    mirror.restart(WITHOUT_PRICE)
    with writing(mirror) as pipeline:
        pipeline.read({})
        assert "excluded then: 1" in Retry(mirror.folder).run().hints[-1]


def test_a_failed_retry_is_reported_and_the_writer_goes_on(mirror, monkeypatch):
    def out_of_reach(*_):
        raise Unavailable("The registry is down.")

    mirror.feed(*badly_priced([1]))
    mirror.restart(WITHOUT_PRICE)
    with writing(mirror) as pipeline:
        pipeline.read({})
        with monkeypatch.context() as patched:
            patched.setattr(redecoding.Decoder, "retry", out_of_reach)
            failed = Retry(mirror.folder).run()
        assert (failed.taken_in, failed.left, failed.hints) == (0, 1, [])
        assert "The registry is down." in str(*failed.failures)
        assert Retry(mirror.folder).run().taken_in == 1


def test_a_retry_does_not_wait_for_ever_on_a_writer_that_is_paused_or_gone(mirror):
    mirror.feed(*badly_priced([1]))
    with mirror.folder.claimed():
        publish(mirror.folder, Activity())
        assert "has not finished" in str(*Retry(mirror.folder).run(seconds=0).failures)
    assert "The writer stopped" in str(*Retry(mirror.folder).run().failures)
    assert not [*mirror.folder.requests.iterdir()]


@pytest.mark.slow
@pytest.mark.parametrize("way", ["run", "serve", "command"])
def test_rows_files_and_events_are_retried_beside_a_running_writer(program, way):
    def execute(script):
        with closing(sqlite3.connect(program.folder / "db.sqlite")) as database:
            database.executescript(script)

    execute(
        """CREATE TABLE "a/b" (id int PRIMARY KEY, size int); INSERT INTO "a/b" VALUES (1, 1), (2, 'x'), (3, 'y')"""
    )
    (docs := program.folder / "docs").mkdir()
    (docs / "stock.json").write_text("[{")
    log = write_log(program.folder / "log.jsonl", badly_priced([1, 2]))
    log.write_text(log.read_text() + "not json\n")
    program("replay", log, "--model", "none")
    program.configure(SELDOM + WITHOUT_PRICE)
    writer = program.start("run" if way == "run" else "sync")
    service = writer if way == "run" else program.start("serve")

    def listed():
        return sorted((r["source"], r["retryable"]) for r in service.http.get("/v1/rejects").json()["rejects"])

    writer.wait(lambda: len(listed()) == 6, "every reject")
    assert listed() == [("db", True)] * 2 + [("docs", True), ("shop", False)] + [("shop", True)] * 2
    execute('UPDATE "a/b" SET size = 2 WHERE id = 2')
    (docs / "stock.json").write_text('[{"id": 1, "name": "bolt"}]')
    if way == "command":
        said = program("rejects", "--retry").stderr
        assert "Took in 4." in said
    else:
        reply = service.http.post("/v1/rejects/retry", json={}).json()
        assert (reply["taken_in"], reply["left"]) == (4, 2)
        said = " ".join(reply["hints"])
    assert "still rejected: 1" in said
    assert "not Kafka records" in said
    assert listed() == [("db", True), ("shop", False)]
    assert len(program.export()) == 5
    assert writer.stop() == 0


@pytest.mark.slow
def test_the_command_becomes_the_writer_and_names_a_source_that_the_writer_does_not_follow(program):
    (docs := program.folder / "docs").mkdir()
    (docs / "stock.json").write_text("[{")
    program("replay", write_log(program.folder / "log.jsonl", badly_priced([1])), "--model", "none")
    program("sync", "./docs", "--once")
    program.configure(WITHOUT_PRICE)
    assert "The address of docs is not known" in program("rejects", "--retry", "pushed", exits=2).stderr
    assert "Took in 1." in program("rejects", "--retry", "./docs").stderr
    writer = program.start("run", "pushed")
    assert "No process follows it" in program("rejects", "--retry", exits=1).stderr
    assert "docs could not be read again" in writer.http.post("/v1/rejects/retry", json={}).json()["hints"][0]

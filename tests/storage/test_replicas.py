"""The program, with its tables in a real S3 server."""

import json
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.embedding_endpoint import EmbeddingEndpoint
from tests.program import Background
from tests.servers.seaweed import KEYS

pytestmark = pytest.mark.servers


class Shop:
    def __init__(self, path: Path) -> None:
        self._path, self.section = path, f'[sources.shop]\nurl = "sqlite:///{path}"\n'
        self.run("CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT)")
        for number in range(1, 21):
            self.put(number, f"copper kettle number {number} with a walnut handle")

    def run(self, sql: str, *values: object) -> None:
        with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
            database.execute(sql, values)

    def put(self, number: int, body: str) -> None:
        self.run("REPLACE INTO notes VALUES (?, ?)", number, body)


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path / "shop.db")


@pytest.fixture
def endpoint():
    with EmbeddingEndpoint() as endpoint:
        yield endpoint


def embedding(endpoint: EmbeddingEndpoint, model: str = "first") -> str:
    return f'[embedding]\nmodel = "{model}"\nendpoint = "{endpoint.url}"\n'


def keys(service: Background, query: str, **arguments) -> list:
    return [result["key"] for result in service.search(query, **arguments)["results"]]


def freshness(service: Background) -> dict:
    return next(each for each in service.search("kettle")["freshness"]["sources"] if each["source"] == "shop")


def becomes(service: Background, *states: str, saying: str = "") -> dict:
    def reached() -> dict | None:
        now = freshness(service)
        return now if now["state"] in states and saying in (now["message"] or "") else None

    return service.wait(reached, f"freshness to be {states} {saying}")


def holding(files: dict[str, bytes], text: bytes) -> list[str]:
    return [name for name, data in files.items() if text in data]


def files_of(folder: Path) -> dict[str, bytes]:
    return {str(path): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_replica_answers_as_the_writer_does_and_embeds_only_queries(s3, url, machine, shop, endpoint):
    one = machine("one", s3.section(url) + shop.section + embedding(endpoint))
    other = machine("other", s3.section(url, "reader") + embedding(endpoint))
    assert "There is no index at s3://" in other("serve", "--replica", exits=1).stderr
    writer = one.start("run")
    writer.search("kettle", after="now")
    assert "listen" in other("serve", "--replica", "--listen", writer.http.base_url.netloc.decode(), exits=None).stderr
    replica = other.start("serve", "--replica")

    for number in range(30, 33):
        shop.put(number, f"granite lantern{number}")
        assert keys(replica, f"lantern{number}", after="now", timeout=60)[0] == {"id": number}
    pushed = writer.http.put("/v1/records/memos/a.txt", json={"text": "harbour violins"}).raise_for_status().json()
    assert keys(replica, "violins", after=pushed["position"], timeout=60)[0] == {"path": "a.txt"}
    for service in (writer, replica):
        service.wait(lambda service=service: not service.status()["vectors"]["pending"], "the vectors")
    found = replica.search("walnut number 7", limit=3)
    assert found["results"] == writer.search("walnut number 7", limit=3)["results"]
    assert "vector" in json.dumps(found["results"][0]["why"])
    assert sum("lantern31" in text and "granite" in text for text in endpoint.texts) == 1
    turned = {"query": "walnut number 7", "limit": 3, "cursor": found["next_cursor"]}
    assert writer.search(**turned)["results"] == replica.search(**turned)["results"]

    for refused in (
        replica.http.put("/v1/records/memos/b.txt", json={"text": "x"}),
        replica.http.delete("/v1/records/memos"),
        replica.http.post("/v1/rejects/retry", json={}),
    ):
        assert (refused.status_code, refused.json()["error"]["code"]) == (403, "read_only")
    for command in (["reindex"], ["purge", "notes/1"], ["verify"], ["rejects", "--retry"]):
        assert "read-only replica" in other(*command, exits=2).stderr

    one.configure(s3.section(url) + shop.section + embedding(endpoint, "second"))
    one("reindex")
    replica.wait(lambda: replica.status()["vectors"] == {"model": "second", "pending": 0, "error": None}, "the model")
    assert replica.search("walnut number 7")["results"] == writer.search("walnut number 7")["results"]

    assert (writer.stop(), becomes(replica, "unknown")["lag_seconds"], replica.stop()) == (0, None, 0)
    assert other.export() == one.export()
    for key in (key.encode() for pair in KEYS.values() for key in pair):
        assert not holding(files_of(one.index) | files_of(other.index) | s3.objects(url), key)
        assert key.decode() not in writer.output() + replica.output()


def test_queries_go_on_while_the_bucket_or_the_writer_is_down_and_say_so(s3, url, machine, shop):
    config = s3.section(url) + shop.section
    one, other = machine("one", config), machine("other", config)
    writer = one.start("run", "--model", "none")
    writer.search("kettle", after="now")
    replica = other.start("serve", "--replica")
    becomes(replica, "current")

    s3.kill()
    try:
        shop.put(40, "granite meadow")
        becomes(replica, "behind", "unknown", saying="does not answer")
        becomes(writer, "stalled", saying="does not answer")
        assert not keys(writer, "meadow")
        assert replica.stop() == 0
        replica = other.start("serve", "--replica")
        assert len(keys(replica, "kettle", limit=50)) == 20
        assert freshness(replica)["state"] == "unknown"
        assert replica.http.post("/v1/search", json={"query": "meadow", "after": "now"}).status_code == 503
    finally:
        s3.start()
    becomes(replica, "current")
    assert keys(replica, "meadow", after="now", timeout=60) == [{"id": 40}]

    writer.stop(signal.SIGKILL)
    becomes(replica, "unknown", saying="fallen silent")


def test_another_machine_takes_over_and_the_old_writer_is_fenced(s3, url, machine, shop, endpoint):
    config = s3.section(url) + shop.section + embedding(endpoint)
    one, other = machine("one", config), machine("other", config)
    old = one.start("run")
    old.http.put("/v1/records/memos/a.txt", json={"text": "harbour violins"}).raise_for_status()
    old.search("violins", after="now")
    old.wait(lambda: not old.status()["vectors"]["pending"], "the vectors")
    assert f"being written by process {old.process.pid} on " in other("sync", "--once", exits=1).stderr

    embedded = len(endpoint.texts)
    old.process.send_signal(signal.SIGSTOP)
    shop.put(1, "granite meadow")
    new = other.start("run")
    old.process.send_signal(signal.SIGCONT)
    assert old.process.wait(120) == 1
    assert f"being written by process {new.process.pid} on " in old.output()

    new.http.delete("/v1/records/memos/a.txt").raise_for_status()
    assert keys(new, "meadow", after="now")[0] == {"id": 1}
    assert not [text for text in endpoint.texts[embedded:] if "kettle" in text]
    assert new.stop() == 0

    back = one.start("run")
    back.http.put("/v1/records/memos/b.txt", json={"text": "orchard"}).raise_for_status()
    assert keys(back, "orchard", after="now")[0] == {"path": "b.txt"}
    assert back.stop() == 0
    assert [record for record in one.export() if record["key"] != {"path": "b.txt"}] == other.export()


def test_a_purge_reaches_the_bucket_and_every_replica(s3, url, machine, shop, endpoint):
    config, secret = s3.section(url) + shop.section + embedding(endpoint), "zqxjvkwpbfyg"
    one, near, far = machine("one", config), machine("near", config), machine("far", config)
    shop.put(50, f"kettle of {secret}")
    writer = one.start("run")
    writer.search("kettle", after="now")
    assert far.start("serve", "--replica").stop() == 0
    replica = near.start("serve", "--replica")
    shop.run("DELETE FROM notes WHERE id = 50")
    replica.search("kettle", after="now", timeout=60)
    before = s3.objects(url)
    assert all(holding(files, secret.encode()) for files in (before, files_of(near.index), files_of(far.index)))

    one("purge", "notes/50")
    after = s3.objects(url)
    assert not holding(after, secret.encode())
    assert before.keys() & after.keys() <= {"state.json", "asked"}

    shop.put(51, "granite meadow")
    table = json.loads(after["state.json"])["log"]["table"]
    for program, service in ((near, replica), (far, far.start("serve", "--replica"))):
        service.wait(
            lambda p=program, s=service: keys(s, "kettle") and table in (p.index / "bucket.json").read_text(), "it"
        )
        assert keys(service, "meadow", after="now", timeout=60)[0] == {"id": 51}
        assert service.stop() == 0
        assert not holding(files_of(program.index), secret.encode())
        assert program.export() == one.export()


def test_an_index_moves_into_a_bucket_and_out_again(s3, url, machine, shop, tmp_path):
    one, other = machine("one", shop.section), machine("other", shop.section)
    for program in (one, other):
        program("sync", "--once", "--model", "none")
        program.configure(s3.section(url) + shop.section)
    one("sync", "--once")
    for command in (("sync", "--once"), ("serve", "--replica")):
        assert "holds another" in other(*command, exits=2).stderr

    one("backup", tmp_path / "copy")
    one.configure(shop.section)
    assert "the config has no [storage]" in one("sync", "--once", exits=2).stderr
    shop.put(60, "granite meadow")
    one("sync", "--once", "--index", tmp_path / "copy")
    assert len(one.export("--index", tmp_path / "copy")) == 21

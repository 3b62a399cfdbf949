"""`wakeline reindex` beside a running `wakeline run`, with a database that goes on changing."""

import itertools
import shutil
import signal
import sqlite3
import subprocess
import threading
from contextlib import closing, contextmanager

import pytest

from tests.embedding_endpoint import EmbeddingEndpoint
from tests.program import PROGRAM
from tests.servers.process import wait_until
from wakeline.index.folder import IndexFolder
from wakeline.index.text.finder import Finder, Scope
from wakeline.index.text.view import TextReader

pytestmark = pytest.mark.slow

ROWS = 60


@pytest.fixture
def shop(program):
    with EmbeddingEndpoint() as endpoint:
        yield Shop(program, endpoint)


class Shop:
    def __init__(self, program, endpoint):
        self.program, self.endpoint, self.folder = program, endpoint, IndexFolder(program.index)
        self.sql("CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, note TEXT)")
        self.sql("CREATE TABLE makers (id INTEGER PRIMARY KEY, name TEXT)")
        self.sql("INSERT INTO makers VALUES (1, 'Acme'), (2, 'Globex')")
        self.sql("INSERT INTO products VALUES " + ",".join(f"({n}, 'kettle {n}', 'walnut')" for n in range(ROWS)))
        self.configure("{name}")

    def sql(self, statement):
        with closing(sqlite3.connect(self.program.folder / "shop.db", timeout=60)) as database, database:
            database.execute(statement)

    def configure(self, template, model="first"):
        self.program.configure(f"""
            sources.shop = {{ url = "sqlite:///shop.db", poll_seconds = 0.1 }}
            tables.products.template = "{template}"
            embedding = {{ model = "{model}", endpoint = "{self.endpoint.url}" }}
        """)

    def run(self):
        running = self.program.start("run")
        running.search("kettle", after="now", timeout=60)
        running.wait(lambda: running.status()["vectors"]["pending"] == 0, "the vectors")
        return running

    def embedded(self):
        return {text for text in self.endpoint.texts if any(word in text for word in ("kettle", "Acme", "Globex"))}

    @contextmanager
    def in_use(self, running):
        """Writes, each of which a search must then find."""
        done, faults, rounds = threading.Event(), [], itertools.count(1000)

        def use():
            try:
                while not done.is_set():
                    self.sql(f"INSERT INTO products VALUES ({(key := next(rounds))}, 'lamp L{key}', 'oak')")
                    assert by_text(running, f"L{key}", after="now", timeout=60)[0] == key
                    done.wait(0.1)
            except Exception as error:  # noqa: BLE001 - asserted below
                faults.append(error)

        (user := threading.Thread(target=use)).start()
        try:
            yield
        finally:
            done.set()
            user.join()
        assert faults == []
        assert next(rounds) > 1001


def by_text(running, query, **arguments):
    results = running.search(query, limit=100, **arguments)["results"]
    return [result["key"]["id"] for result in results if result["why"].get("text") or result["why"].get("literal")]


def test_a_new_template_is_noticed_costed_and_applied_while_every_query_succeeds(program, shop):
    running = shop.run()
    shop.configure("{name} {note}")
    (warning,) = program.json("status")["warnings"]
    assert "[tables.products]" in warning
    assert "wakeline reindex" in warning
    cost = program.json("reindex", "--dry-run")
    assert cost["changes"] == ["the text of [tables.products]"]
    assert (cost["records"], cost["vectors_reused"], cost["texts_to_embed"]) == (ROWS + 2, 2, ROWS)
    assert (shop.folder.generation, by_text(running, "walnut")) == (0, [])

    shop.endpoint.texts.clear()
    assert running.wait(lambda: running.http.get("/readyz").is_success, "the model")
    with shop.in_use(running):
        program("reindex")
    assert running.http.get("/readyz").is_success
    assert len(shop.embedded()) == ROWS  # And not the makers, whose text is as it was.
    assert len(by_text(running, "walnut")) == ROWS
    shop.sql("INSERT INTO products VALUES (500, 'stool', 'birch')")
    assert by_text(running, "birch", after="now", timeout=60) == [500]
    assert running.status()["warnings"] == []
    running.wait(lambda: [path.name for path in program.index.glob("views*")] == ["views-1"], "the old views to go")
    program("verify")
    assert running.stop() == 0
    assert "read again" not in running.output()


def test_a_new_model_takes_over_with_its_vectors_and_a_kill_loses_no_work(program, shop):
    running = shop.run()
    shop.configure("{name}", model="second")
    shop.endpoint.texts.clear()
    with subprocess.Popen([PROGRAM, "reindex"], cwd=program.folder, stderr=subprocess.DEVNULL) as killed:
        running.process.send_signal(signal.SIGSTOP)  # It cannot step aside, so the switch waits.
        try:
            wait_until(lambda: shop.folder.locks.is_held("borrow"), "the switch", timeout=120)
        finally:
            killed.kill()
            killed.wait()
            running.process.send_signal(signal.SIGCONT)
    assert len(shop.embedded()) == ROWS + 2
    assert running.status()["vectors"]["model"] == "first"
    assert by_text(running, "kettle", after="now", timeout=60)

    shop.endpoint.texts.clear()
    program("reindex")
    assert running.status()["vectors"] == {"model": "second", "pending": 0, "error": None}
    assert running.search("kettle")["results"][0]["why"]["vector"] > 0
    assert shop.embedded() <= {"kettle"}
    assert running.stop() == 0


def test_another_config_than_the_writers_is_refused(program, shop):
    shop.run()
    (program.folder / "other.toml").write_text("")
    assert "wakeline.toml" in program("reindex", "--config", "other.toml", exits=2).stderr


def test_a_sync_applies_a_change_in_place_and_says_why(program, shop):
    program("sync", "--once")
    shop.configure("{name} {note}", model="second")
    said = program("sync", "--once").stderr
    assert "the text of [tables.products]" in said
    assert "from first to second" in said
    assert len(program.json("search", "walnut", "--limit", 100)["results"]) >= ROWS


def test_a_server_notices_that_its_index_was_made_again(program, shop):
    def names():
        reply = server.http.post("/v1/filter", json={"collection": "makers"}).raise_for_status().json()
        return {result["values"]["name"] for result in reply["results"]}

    program("sync", "--once")
    server = program.start("serve")
    assert names() == {"Acme", "Globex"}
    shop.sql("UPDATE makers SET name = 'Initech' WHERE id = 1")
    shutil.rmtree(program.index)
    program("sync", "--once")
    assert names() == {"Initech", "Globex"}
    assert by_text(server, "Initech") == [1]


def test_run_starts_on_a_text_view_whose_stored_fields_are_damaged(program, shop):
    program("sync", "--once")
    for path in shop.folder.text.glob("*.store"):
        path.write_bytes(b"\xff" * (len(kept := path.read_bytes()) - 400) + kept[-400:])
    running = program.start("run")
    running.wait(lambda: len(by_text(running, "kettle")) == ROWS, "the view to be made again")


def test_a_missing_config_and_a_misspelt_template_are_refused(program, shop):
    program("sync", "--once")
    shop.configure("{name} {notte}")
    assert "Did you mean 'note'" in program("reindex", exits=2).stderr
    (program.folder / "wakeline.toml").unlink()
    for command in (["reindex"], ["purge", "products/1"]):
        assert "[tables.products]" in program(*command, exits=2).stderr
    assert shop.folder.generation == 0


def test_the_analysers_new_words_are_applied_and_no_text_is_embedded_again(program, shop):
    def terms():
        (section,) = Finder(TextReader(shop.folder.text).snapshot(), Scope()).records(["shop.makers/3"])
        return section.passages[0].terms.split()

    shop.sql("INSERT INTO makers VALUES (3, '아이스아메리카노 커피')")
    program("sync", "--once")
    assert "아이스아메리카노" not in terms()
    with (program.folder / "wakeline.toml").open("a") as config:
        config.write('profiles.shop.words = ["아이스아메리카노"]')
    assert program.json("reindex", "--dry-run")["changes"] == ["the profiles' `words`"]
    shop.endpoint.texts.clear()
    program("reindex")
    assert "아이스아메리카노" in terms()
    assert shop.embedded() == set()


def test_searches_are_whole_while_deleted_views_are_made_again(program, shop):
    running = shop.run()
    shutil.rmtree(shop.folder.views, ignore_errors=True)

    def is_made_again():
        assert len(by_text(running, "kettle")) == ROWS
        return TextReader(shop.folder.text).snapshot().size == ROWS + 2

    running.wait(is_made_again, "the views")

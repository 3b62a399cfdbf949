"""`wakeline backup` of an index that is being written, and the copy in its place."""

import itertools
import shutil
import threading
from contextlib import closing

import pytest

from tests.debezium import Stream, write_log
from tests.embedding_endpoint import EmbeddingEndpoint
from tests.frames.tables import Tables
from tests.servers.process import wait_until
from tests.servers.sqlite import SQLiteFile
from wakeline.domain.values import from_json
from wakeline.index.folder import IndexFolder
from wakeline.index.log import retention
from wakeline.index.log.table import Log
from wakeline.index.upkeep import backup
from wakeline.serving import listings

ACCOUNTS = 20


class Bank(threading.Thread):
    """Every transaction moves money, so only a state between two of them sums to nothing."""

    def __init__(self, database):
        super().__init__(daemon=True)
        self.database, self.done, self.transfers = database, threading.Event(), 0
        database.execute("CREATE TABLE accounts (id int PRIMARY KEY, owner varchar(20), balance int)")
        database.execute("INSERT INTO accounts VALUES " + ",".join(f"({n}, 'owner {n}', 0)" for n in range(ACCOUNTS)))

    def run(self):
        for n in itertools.takewhile(lambda _: not self.done.wait(0.02), itertools.count(1)):
            one, other = n % ACCOUNTS, (n + 7) % ACCOUNTS
            change = f"CASE id WHEN {one} THEN {n} ELSE -{n} END"
            self.database.execute(f"UPDATE accounts SET balance = balance + {change} WHERE id IN ({one}, {other})")
            self.transfers = n

    def go_on(self):
        wanted = self.transfers + 20
        wait_until(lambda: self.transfers > wanted, "more transfers")

    def close(self):
        self.done.set()
        self.join()


def balances(records):
    return {r["key"]["id"]: r["values"]["balance"] for r in records if r["collection"].endswith("accounts")}


@pytest.mark.slow
@pytest.mark.parametrize(
    "engine", ["sqlite", *(pytest.param(e, marks=pytest.mark.servers) for e in ("postgres", "mysql"))]
)
def test_a_copy_made_under_writes_is_of_one_moment_and_resumes_without_embedding(program, request, engine):
    is_file, copy = engine == "sqlite", program.folder / "copy"
    database = SQLiteFile(program.folder / "bank.db") if is_file else request.getfixturevalue(engine).create_database()
    with EmbeddingEndpoint() as endpoint, closing(bank := Bank(database)):
        program.configure(f"""
            sources.bank = {{ url = "{database.url}", poll_seconds = 0.05 }}
            tables.accounts.template = "{{owner}}"
            embedding = {{ model = "m", endpoint = "{endpoint.url}" }}
        """)
        bank.start()
        running = program.start("run")
        running.http.put("/v1/records/notes/a.txt", content="A lantern").raise_for_status()
        running.search("owner", after="now", timeout=60)
        running.wait(lambda: running.status()["vectors"]["pending"] == 0, "the vectors")
        bank.go_on()
        assert program.json("backup", copy)["vectors"] == ACCOUNTS + 1
        copied = balances(program.export("--index", copy))
        assert (len(copied), sum(copied.values()), any(copied.values())) == (ACCOUNTS, 0, True)

        database.execute("INSERT INTO accounts VALUES (100, 'later', 0)")
        bank.go_on()
        running.search("owner", after="now", timeout=60)  # The source has been told of more than the copy has.
        assert running.stop() == 0
        database.execute("DELETE FROM accounts WHERE id = 100")
        shutil.rmtree(program.index)
        copy.rename(program.index)
        endpoint.texts.clear()
        running = program.start("run")
        bank.go_on()
        bank.close()
        assert running.search("lantern", after="now", timeout=60)["results"][0]["id"] == "pushed.notes/a.txt"
        running.wait(lambda: running.status()["vectors"]["pending"] == 0, "the vectors")
        now = {row["id"]: row["balance"] for row in database.rows("SELECT * FROM accounts")}
        assert balances(program.export()) == now != copied
        assert not [text for text in endpoint.texts if "owner" in text or "A lantern" in text]
        assert running.stop() == 0
    if engine == "postgres":
        program("detach", "bank")


@pytest.mark.slow
def test_a_push_that_was_only_accepted_is_in_the_copy(program):
    program("sync", "pushed", "--once", "--model", "none")
    program.start("serve").http.put("/v1/records/notes/a.txt", content="durable").raise_for_status()
    program("backup", "copy")
    program("sync", "pushed", "--once", "--index", "copy")
    assert [record["id"] for record in program.export("--index", "copy")] == ["pushed.notes/a.txt"]


def test_a_trim_during_the_copy_takes_no_record_out_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr(backup, "_AT_ONCE", 4)
    shop, trims = Tables(tmp_path / "index"), []
    shop.put("t", {"name": "text"}, dict.fromkeys(range(10), ("old",)))

    def overtake(job, done, left):
        if done and len(trims) < 3:
            shop.put("t", {"name": "text"}, dict.fromkeys(range(10), (f"new {len(trims)}",)))
            trims.append(retention.trim(Log(shop.folder.log), shop.writer.latest, 0))

    (copy := tmp_path / "copy").mkdir()
    head, _ = backup.back_up(shop.folder, copy, overtake)
    assert trims == [True] * 3
    assert Log(copy / "log").head() == head == shop.writer.head
    records = listings.records(IndexFolder(copy), None)[1]
    assert {record["id"]: from_json(bytes(record["values"])) for record in records} == shop.records()


@pytest.mark.slow
def test_a_backup_overwrites_nothing(program):
    assert "There is no index" in program("backup", "copy", exits=2).stderr
    program("replay", write_log(program.folder / "log.jsonl", [Stream().insert("t", id=1)]), "--model", "none")
    assert "is inside the index" in program("backup", program.index / "copy", exits=2).stderr
    for taken in (".", "log.jsonl"):
        assert "is not an empty folder" in program("backup", taken, exits=2).stderr
    assert sorted(path.name for path in program.folder.iterdir()) == [".wakeline", "log.jsonl"]

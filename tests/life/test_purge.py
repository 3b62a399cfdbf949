"""`wakeline purge`, after which every file is searched for what it erased."""

import datetime as dt

import lancedb
import numpy as np
import pytest

from tests.debezium import Record, Stream, write_log
from tests.embedding_endpoint import EmbeddingEndpoint
from tests.frames.tables import Tables
from tests.life.search import holders
from tests.mirror import MODELS, Mirror
from tests.servers.sqlite import SQLiteFile
from wakeline.config import Config
from wakeline.domain.change import Batch, Provenance, Reshape
from wakeline.domain.errors import UsageError
from wakeline.domain.schema import Column, Schema
from wakeline.domain.version import Version
from wakeline.flows.purging import purge_log
from wakeline.flows.reindexing import reindex
from wakeline.index import lance
from wakeline.index.erasure import erasing, target
from wakeline.index.folder import IndexFolder
from wakeline.index.log.table import Log

SECRET, OLDER = "zyzzyva", "quokkaberry"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setattr(erasing, "_READERS_SECONDS", 0)
    return Mirror(tmp_path / "index")


def purge(shop, *ids, column=None):
    def chosen(catalog):
        rules = shop.config.rules()
        return [target.of_columns(catalog, rules, ids[0], [column])] if column else target.of_records(catalog, ids)

    shop.writer.close()
    erased = purge_log(shop.folder, shop.config, MODELS, chosen)
    assert reindex(shop.folder, shop.config, MODELS, None, lambda *_: False, afresh=True)
    shop.restart()
    return erased


def left(index):
    return holders(index, SECRET) | holders(index, OLDER)


def settle(shop):
    shop.derive()
    shop.writer.tidy(closing=True)


def test_the_search_finds_a_word_in_every_store_also_when_it_is_compressed_or_deleted(shop):
    stream = Stream()
    shop.feed(*(stream.insert("t", id=n, name=f"{SECRET[:5]} {SECRET[:5]}{n} " * 50) for n in range(300)))
    shop.feed(stream.insert("t", id=1000, name=f"{SECRET[:5]} {SECRET}"))
    shop.derive()
    shop.feed(stream.delete("t", id=1000))
    settle(shop)
    found = holders(shop.folder.path, SECRET)
    assert {"log/table.lance", "views/latest/table.lance", "views/text/terms"} <= found
    (store,) = (name for name in found if name.endswith(".store"))
    assert SECRET.encode() not in (shop.folder.path / store).read_bytes()
    assert not any(name.startswith("views/text") for name in holders(shop.folder.path, OLDER))


def test_the_search_reads_the_rows_that_a_table_has_only_marked_as_deleted(tmp_path):
    rows = [{"id": n, "name": f"{SECRET if n == 7 else 'plain'} " * 50} for n in range(100)]
    table = lancedb.connect(tmp_path).create_table("table", rows)
    table.delete("id = 7")
    lance.prune(table, dt.timedelta(0))
    assert len(table.list_versions()) == 1
    assert "table.lance" in holders(tmp_path, SECRET)
    assert not holders(tmp_path, OLDER)


def test_a_record_goes_with_its_key_its_past_its_rejects_and_the_text_that_others_borrowed(shop):
    shop.restart(
        'tables.orders = { references = [{ columns = ["email"], table = "people" }], borrow = ["email.name"] }'
    )
    stream = Stream()
    stream.keys["people"], key = ("email",), f"{SECRET}@example.com"
    made = [stream.insert("people", email=key, name=OLDER), stream.insert("people", email="b", name="Grace")]
    shop.feed(*made, stream.insert("orders", id=1, email=key))
    assert "orders/1" in shop.found(OLDER)
    settle(shop)
    shop.feed(stream.update("orders", id=1, email="b"), stream.update("people", email=key, name=SECRET))
    broken = [stream.update("people", email=email, name=name) for email, name in ((key, OLDER), ("b", "Hopper"))]
    shop.feed(*(record.with_payload(op="?") for record in broken), stream.delete("people", email=key))
    settle(shop)
    assert len(shop.rejects()) == 2

    erased = purge(shop, f"people/{key}")
    assert (erased.versions, erased.live, erased.payloads) == (3, 0, 1)
    assert holders(shop.folder.path, OLDER) == set()
    assert "Hopper" in shop.rejects()[1]["payload"]["value"]
    assert holders(shop.folder.path, SECRET)  # It is a value in the past of another record.
    purge(shop, "orders/1")
    assert left(shop.folder.path) == set()
    assert shop.tables() == {"public.people": [{"email": "b", "name": "Grace"}]}
    assert shop.status().records == 1


def test_changes_that_are_sent_again_do_not_bring_it_back_but_a_new_one_does(shop):
    stream = Stream()
    sent = [stream.insert("t", id=1, name=OLDER), stream.insert("t", id=2, name="kept")]
    sent.append(stream.update("t", id=1, name=SECRET))
    shop.feed(*sent)
    assert purge(shop, "t/1").live == 1
    shop.feed(*sent, *stream.resend(sent))
    settle(shop)
    assert left(shop.folder.path) == set()
    shop.feed(stream.update("t", id=1, name="anew"))
    assert [row["name"] for row in shop.rows("t")] == ["anew", "kept"]
    assert shop.status().records == 2


def test_a_record_goes_under_its_tables_former_name_too(shop):
    stream = Stream(mysql=True)
    shop.feed(stream.insert("old", id=1, name=OLDER), stream.insert("old", id=2, name="kept"))
    shop.feed(*stream.rename(("old", "new")))
    shop.feed(stream.update("new", id=1, name=SECRET))
    settle(shop)
    with pytest.raises(UsageError, match=r"is now shop\.inventory\.new"):
        purge(shop, "old/1")
    purge(shop, "new/1")
    assert left(shop.folder.path) == set()
    assert shop.rows("new") == [{"id": 2, "name": "kept"}]


def test_identical_rows_of_a_table_without_a_key_go_together(shop):
    stream = Stream()
    stream.keys["t"] = ()
    shop.feed(*(stream.insert("t", name=name) for name in (SECRET, SECRET, "kept")))
    first = next(record for record, values in shop.records().items() if values["name"] == SECRET)
    assert purge(shop, first).live == 2
    assert (left(shop.folder.path), shop.rows("t")) == (set(), [{"name": "kept"}])


def test_the_files_of_writes_that_a_kill_cut_short_go_too(shop):
    shop.feed(Stream().insert("t", id=1, name=SECRET))
    for name in ("data/.tmpAbC123", "data/0101uncommitted.lance", "data/0101staged.lance#1"):
        (shop.folder.log / "table.lance" / name).write_text(SECRET)
    purge(shop, "t/1")
    assert left(shop.folder.path) == set()


def people_with_a_secret(shop):
    stream = Stream()
    shop.feed(*(stream.insert("t", id=key, name=f"name{key}", ssn=OLDER) for key in range(3)))
    shop.feed(stream.update("t", id=1, name="renamed", ssn=SECRET), stream.delete("t", id=2))
    shop.feed(stream.update("t", id=0, name="unread", ssn=SECRET).with_payload(op="?"))
    shop.feed(Record("shop.public.t", None, b"\xff" + SECRET.encode()))
    settle(shop)
    return stream


def test_a_column_goes_from_every_version_and_the_rest_of_the_past_stays(shop):
    people_with_a_secret(shop)
    shop.restart('tables.t.exclude = ["ssn"]')
    assert purge(shop, "t", column="ssn").payloads == 2
    assert left(shop.folder.path) == set()
    assert [reject["payload"] for reject in shop.rejects()] == [None, None]
    assert shop.rows("t") == [{"id": 0, "name": "name0"}, {"id": 1, "name": "renamed"}]
    assert next(entry.body for entry in shop.log() if entry.id.endswith("t/1")) == '{"id":1,"name":"name1"}'


def test_rewriting_the_log_counts_what_is_left(shop, monkeypatch):
    monkeypatch.setattr("wakeline.index.log.table._READ_AT_ONCE", 10)
    stream, counts = Stream(), []
    shop.feed(*(stream.insert("t", id=key, ssn=SECRET) for key in range(50)))
    shop.restart('tables.t.exclude = ["ssn"]')
    shop.writer.close()

    def chosen(catalog):
        return [target.of_columns(catalog, shop.config.rules(), "t", ["ssn"])]

    purge_log(shop.folder, shop.config, MODELS, chosen, lambda *count: counts.append(count))
    head = Log(shop.folder.log).head()
    assert len(set(counts)) > 5
    assert counts == sorted(counts)
    assert ({done + left for done, left in counts}, counts[-1]) == ({head}, (head, 0))


def test_a_column_goes_under_its_former_name_and_another_that_took_that_name_stays(shop):
    tables = Tables(shop.folder.path)
    tables.put("t", {"code": "text"}, {1: (OLDER,), 2: (OLDER,)})
    schema = Schema((Column("id", "integer"), Column("ssn", "text")), ("id",))
    tables.writer.commit(Batch("shop", [Reshape("shop.t", Version(), Provenance(), schema, {"code": "ssn"})]))
    tables.put("t", {"ssn": "text", "code": "text"}, {1: (SECRET, "kept")})
    settle(tables)
    tables.restart('tables.t.exclude = ["ssn"]')
    purge(tables, "t", column="ssn")
    assert left(shop.folder.path) == set()
    assert tables.rows("t") == [{"id": 1, "code": "kept"}, {"id": 2}]


def test_a_delete_that_comes_before_the_views_are_replaced_does_not_write_the_column_again(shop):
    stream = people_with_a_secret(shop)
    shop.restart('tables.t.exclude = ["ssn"]')
    rules = shop.config.rules()
    purge_log(shop.folder, shop.config, MODELS, lambda catalog: [target.of_columns(catalog, rules, "t", ["ssn"])])
    shop.restart()
    shop.feed(stream.delete("t", id=1), stream.delete("t", id=2))
    assert left(shop.folder.log) == set()


@pytest.mark.parametrize(
    ("names", "column", "message"),
    [
        (["t/1", "t/99"], None, "holds nothing of shop.public.t/99. Nothing was erased"),
        (["t"], None, "is no record's id"),
        (["u/1"], None, "No collection is named"),
        (["t"], "snn", "has never had a column 'snn'"),
        (["t"], "id", "is part of the ids"),
        (["t"], "ssn", "Add it to `exclude`"),
    ],
)
def test_a_mistake_is_explained_and_erases_nothing(shop, names, column, message):
    stream = Stream()
    shop.feed(stream.insert("t", id=1, ssn=SECRET))
    before = shop.log()
    with pytest.raises(UsageError, match=message):
        purge(shop, *names, column=column)
    assert (shop.log(), shop.status().warnings) == (before, [])


@pytest.mark.parametrize("step", ["edit", "settle", "shred"])
def test_a_purge_that_is_cut_short_leaves_a_working_index_says_so_and_can_be_finished(shop, monkeypatch, step):
    stream = Stream()
    shop.feed(stream.insert("t", id=1, name=SECRET), stream.insert("t", id=2, name="kept"))
    settle(shop)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Log, step, lambda log, *_: 1 / 0 if step != "settle" or log.trimmed().underway else None)
        purge(shop, "t/1")
    shop.restart()
    shop.feed(stream.insert("t", id=3, name="kept"))
    assert sorted(shop.found(f"kept {SECRET}")) == ["t/2", "t/3"]
    assert "has not ended" in shop.status().warnings[0]
    purge(shop, "t/1")
    assert left(shop.folder.path) == set()


@pytest.mark.slow
def test_beside_a_running_service_rows_files_pushes_and_their_vectors_go(program):
    database, drop = SQLiteFile(program.folder / "shop.db"), program.folder / "drop"
    database.execute("CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, ssn TEXT)")
    database.execute(f"INSERT INTO people VALUES (1, '{SECRET}', 'x'), (2, 'Grace', '{OLDER}')")
    drop.mkdir()
    (drop / f"{SECRET}.txt").write_text(f"{SECRET} wrote")
    (drop / "kept.txt").write_text("A lantern")
    with EmbeddingEndpoint() as endpoint:
        config = f"""
            sources.shop = {{ url = "{database.url}", poll_seconds = 0.1 }}
            sources.drop.url = "drop"
            embedding = {{ model = "m", endpoint = "{endpoint.url}" }}
        """
        program.configure(config)
        running = program.start("run")
        pushed = running.http.put(f"/v1/records/notes/{SECRET}.txt", content=f"About {SECRET}").json()
        running.http.put("/v1/records/parts", json={"rows": [{"id": 1, "name": SECRET}, {"id": 2, "name": "bolt"}]})
        ids = [
            hit["id"] for hit in running.search(SECRET, after="now", timeout=60)["results"] if hit["why"].get("text")
        ]
        assert len(ids) == 4
        assert pushed["id"] in ids
        running.wait(lambda: running.status()["vectors"]["pending"] == 0, "the vectors")
        before = running.http.post("/v1/history", json={"id": "people/2"}).json()["results"][0]["logged_at"]
        assert SECRET in running.http.post("/v1/filter", json={"collection": "people", "as_of": before}).text
        database.execute("DELETE FROM people WHERE id = 1")
        (drop / f"{SECRET}.txt").unlink()
        running.search("x", after="now", timeout=60)
        doomed = np.asarray(endpoint.embed([text for text in endpoint.texts if SECRET in text]))
        assert _has_vector(program.index, doomed)

        assert "2 records had not been deleted" in program("purge", *ids).stderr
        program.configure(f'{config}\ntables.people.exclude = ["ssn"]')
        assert program.json("purge", "people", "--column", "ssn")["versions"] == 1

        database.execute(f"INSERT INTO people VALUES (3, 'Edsger', '{OLDER}')")
        assert running.search("Edsger", after="now", timeout=60)["results"][0]["key"] == {"id": 3}
        for tool, arguments in (("history", {}), ("filter", {"collection": "people", "as_of": before})):
            reply = running.http.post(f"/v1/{tool}", json=arguments).text
            assert "Grace" in reply
            assert not any(word in reply for word in (SECRET, OLDER))
        assert (running.status()["warnings"], running.status()["records"]) == ([], 4)
        assert not [path for path in program.index.rglob("*.sqlite*") if SECRET.encode() in path.read_bytes()]
        program("verify")
        assert running.stop() == 0
    assert left(program.index) == set()
    assert not _has_vector(program.index, doomed)
    assert endpoint.texts.count(next(text for text in endpoint.texts if "lantern" in text)) == 1


def _has_vector(index, vectors):
    stored = np.concatenate([np.fromfile(path, np.float32) for path in index.rglob("vectors.f32")]).reshape(-1, 256)
    return (stored @ (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).T).max() > 0.999


@pytest.mark.slow
def test_a_push_that_is_still_in_the_inbox_goes_too(program):
    program("sync", "pushed", "--once", "--model", "none")
    service = program.start("serve")
    service.http.put("/v1/records/notes/a.txt", content=SECRET).raise_for_status()
    service.http.put("/v1/records/notes/b.txt", content="kept").raise_for_status()
    assert holders(program.index / "inbox", SECRET)
    program("purge", "notes/a.txt")
    assert left(program.index) == set()
    assert [record["id"] for record in program.export()] == ["pushed.notes/b.txt"]


@pytest.mark.slow
def test_no_backup_is_made_while_a_purge_has_not_ended(program):
    records = [Stream().insert("t", id=1, name=SECRET)]
    program("replay", write_log(program.folder / "log.jsonl", records), "--model", "none")
    (program.index / "views-1").symlink_to("missing")  # The next views cannot be made.
    assert "has not ended" in program("purge", "t/1", exits=1).stderr
    assert "has not ended" in program("backup", "copy", exits=1).stderr
    (program.index / "views-1").unlink()
    program("purge", "t/1")
    program("backup", "copy")
    assert left(program.index) | left(program.folder / "copy") == set()


@pytest.mark.slow
def test_only_the_purge_that_was_cut_short_ends_its_warning_and_a_spreadsheet_goes_whole(program):
    (drop := program.folder / "drop").mkdir()
    (drop / "staff.csv").write_text(f"Payroll of {SECRET}\n\nid,name,pay\n1,{OLDER},5\n2,Ann,6\n")
    for name in ("a", "b"):
        (drop / f"{name}.txt").write_text("A lantern")
    program.configure('sources.drop.url = "drop"\nembedding.model = "none"')
    program("sync", "--once")
    assert holders(program.index, SECRET)
    (drop / "staff.csv").unlink()
    program("sync", "--once")
    assert "--all" in program("purge", "documents/staff.csv", exits=2).stderr
    assert "would index it" in program("backup", drop / "copy", exits=2).stderr

    folder = IndexFolder(program.index)
    purge_log(folder, Config(), MODELS, lambda catalog: target.of_records(catalog, ["documents/a.txt"]))
    assert "an earlier one" in program("purge", "staff", "--all").stderr
    assert left(program.index) == set()
    assert "has not ended" in program("backup", "copy", exits=None).stderr
    program("purge", "documents/a.txt")
    assert program.json("status")["warnings"] == []

"""Sources with `redact = true`."""

import json

from tests.debezium import Record, Stream
from tests.direct.live import Live
from tests.secrets.fakes import encoded, github
from tests.servers.sqlite import SQLiteFile

KEY, MARK = github(), "[redacted: GitHub token]"
SHOP = '[sources.shop]\nurl = "kafka://127.0.0.1:1/shop"\nredact = true'


def test_a_stream_and_its_rejects_are_redacted_before_the_log(mirror):
    mirror.restart(SHOP)
    stream = Stream()
    good = stream.insert("users", id=1, note=f"one\n{KEY}")
    stream.types["age"] = {"type": "int32"}
    bad, harmless = stream.insert("users", id=2, age="old", note=f"a\n{KEY}"), stream.insert("users", id=3, age="old")
    mirror.feed(good, bad, harmless, Record(good.topic, good.key, f'{{"after": "{KEY}'.encode()))
    assert mirror.rows("users") == [{"id": 1, "note": f"one\n{MARK}"}]
    (kept,) = (reject for reject in mirror.rejects() if reject["payload"])
    assert '"id":3' in kept["payload"]["value"].replace(" ", "")
    assert sum("may hold a secret" in reject["message"] for reject in mirror.rejects()) == 2
    assert KEY not in repr(mirror.log())


def test_turning_it_on_redacts_stored_rows_and_a_secret_key_is_reported(mirror):
    stream = Stream()
    mirror.feed(stream.insert("users", id=1, note=KEY))
    mirror.restart(SHOP.replace("sources.shop", "sources.other"))
    assert mirror.rows("users") == [{"id": 1, "note": KEY}]
    mirror.restart(SHOP)
    assert mirror.rows("users") == [{"id": 1, "note": MARK}]
    mirror.feed(stream.insert("tokens", id=KEY))
    assert "(GitHub token) is in a key of shop.public.tokens" in mirror.status().model_dump_json()


def test_a_database_still_verifies_and_turning_it_off_brings_the_text_back(tmp_path):
    database = SQLiteFile(tmp_path / "shop.db", "WAL")
    live = Live(tmp_path / "index", "sqlite", database, f"url = {json.dumps(database.url)}\npoll_seconds = 0.01")
    live.sql(f"""
        CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT, doc JSON, raw BLOB, day DATE);
        INSERT INTO notes VALUES (1, 'a {KEY}', '{{"a": ["{KEY}"]}}', randomblob(48), '2024-03-01');
        CREATE TABLE bag (body TEXT);
        INSERT INTO bag VALUES ('{KEY}'), ('{github()}'), ('{encoded(3)}');
    """)
    try:
        live.restart("redact = true\n[secrets.patterns]\nyear = '2024-'")
        live.settle()
        (note,) = live.rows("notes")
        assert (note["body"], note["doc"], note["day"]) == (f"a {MARK}", {"a": [MARK]}, "2024-03-01")
        assert len(note["raw"]) == 64
        assert live.rows("bag").count({"body": MARK}) == 2
        assert live.verify().equal
        live.sql(f"DELETE FROM bag WHERE body = '{KEY}'")
        live.settle()
        assert live.rows("bag").count({"body": MARK}) == 1
        assert KEY not in repr(live.log())
        for setting, body in (("", KEY), ("redact = true", MARK)):
            live.restart(setting)
            live.settle()
            assert live.rows("notes")[0]["body"] == f"a {body}"
            assert live.verify().equal
    finally:
        live.stop()


def test_a_folder_is_redacted_and_read_again_when_the_setting_changes(program):
    (drop := program.folder / "drop").mkdir()
    (drop / "a.md").write_text(f"Use {KEY}\n\n# Leave\n\nFifteen days.")
    (drop / "b.csv").write_text(f"Exported with {KEY}\n\nid,note,size\n1,{KEY},2\n2,x,3\n")
    for setting, shown in (("true", MARK), ("false", KEY)):
        program.configure(f'[sources.drop]\nurl = "drop"\nredact = {setting}')
        program("sync", "--once", "--model", "none")
        stored = {record["id"]: record["values"] for record in program.export()}
        values = stored["drop.documents/a.md"]
        assert values["text"].startswith(f"Use {shown}")
        assert values["text"][values["outline"][0]["at"] :].startswith("Leave")
        assert stored["drop.b/1"]["note"] == shown
        assert (KEY.encode() in program.stored_bytes()) == (shown == KEY)
        program("verify")

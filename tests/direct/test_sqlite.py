import pytest

from tests.servers.sqlite import SQLiteFile
from wakeline.domain.errors import Unavailable

pytestmark = pytest.mark.on("sqlite")

CELLS = [
    ("INTEGER", "9007199254740993", "integer", 9007199254740993),
    ("INT", "''", "integer", None),
    ("NUMERIC(10,2)", "1", "decimal(10,2)", "1.00"),
    ("DECIMAL(10,2)", "0.125", "decimal(10,2)", "0.125"),
    ("DECIMAL", "1e20", "decimal", "100000000000000000000"),
    ("DOUBLE PRECISION", "-9e999", "float", "-Infinity"),
    ("BOOLEAN", "'TRUE'", "boolean", True),
    ("DATETIME", "'2024-02-29 13:05:00.5'", "timestamp", "2024-02-29T13:05:00.500000"),
    ("DATETIME", "'2024-03-01T09:00:00+09:00'", "timestamp", "2024-03-01T00:00:00+00:00"),
    ("TIMESTAMP", "1709251200", "timestamp", "2024-03-01T00:00:00"),
    ("TIMESTAMP", "1709251200000", "timestamp", "2024-03-01T00:00:00"),
    ("DATETIME", "julianday('2024-03-01 06:00')", "timestamp", "2024-03-01T06:00:00"),
    ("DATETIME", "julianday('2024-03-01 12:00')", "timestamp", "2024-03-01T12:00:00"),
    ("DATE", "'03/01/2024'", "date", "03/01/2024"),
    ("DATE", "20240301", "date", "20240301"),
    ("DATETIME", "20240301", "timestamp", "20240301"),
    ("JSON", """'{"b": 1, "a": [true]}'""", "json", {"a": [True], "b": 1}),
    ("BLOB", "x'00ff'", "bytes", "AP8="),
    ("NVARCHAR(10)", "'007'", "text", "007"),
    ("", "7", "any", 7),
    ("UUID", "'ab-cd'", "any", "ab-cd"),
]


def test_each_declared_type_has_the_interfaces_spelling(live):
    declared, literals, types, values = zip(*CELLS, strict=True)
    live.sql(f"CREATE TABLE t ({', '.join(f'c{n} {kind}' for n, kind in enumerate(declared))})")
    live.sql(f"INSERT INTO t VALUES ({', '.join(literals)})")
    live.settle()
    assert tuple(live.collection("t").columns.values()) == types
    assert tuple(live.rows("t")[0].values()) == values


def test_keys_that_sqlite_keeps_apart_are_not_merged_silently(live):
    live.sql("""
        CREATE TABLE t (id PRIMARY KEY, note text);
        INSERT INTO t VALUES (1, 'number'), ('1', 'text'), (NULL, 'a'), (NULL, 'b'), (2, CAST(x'ff' AS text))""")
    live.settle()
    assert sorted(reject["reason"] for reject in live.rejects()) == ["bad_value", "duplicate_key", "duplicate_key"]


def test_the_insides_of_a_full_text_index_and_a_broken_view_are_left_out(live):
    live.sql("""
        CREATE TABLE "a.`b" (id INTEGER PRIMARY KEY AUTOINCREMENT, twice int AS (id * 2));
        CREATE VIRTUAL TABLE words USING fts5(body);
        CREATE TABLE gone (id); CREATE VIEW broken AS SELECT id FROM gone; DROP TABLE gone;
        INSERT INTO "a.`b" DEFAULT VALUES""")
    live.settle()
    assert live.records() == {'shop."a.`b"/1': {"id": 1, "twice": 2}}


def test_a_foreign_key_to_what_cannot_be_read_does_not_stop_the_source(live):
    live.sql("""
        CREATE TABLE child (id INTEGER PRIMARY KEY, parent int REFERENCES broken (id));
        CREATE TABLE gone (id); CREATE VIEW broken AS SELECT id FROM gone; DROP TABLE gone""")
    live.sql("PRAGMA foreign_keys = OFF; INSERT INTO child VALUES (1, 2)")
    live.settle()
    assert live.records() == {"shop.child/1": {"id": 1, "parent": 2}}


@pytest.mark.on("sqlite-journal")
def test_a_file_that_goes_missing_is_an_outage_and_one_put_in_its_place_is_followed(live, tmp_path):
    live.sql("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)")
    live.settle()
    restored = SQLiteFile(tmp_path / "restored.db", "DELETE")
    restored.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (2)")
    restored.path.replace(live.database.path)
    live.assert_equal("t")
    live.database.path.unlink()
    with pytest.raises(Unavailable):
        live.settle()
    live.restart()
    assert live.step() is None
    assert live.ids("t") == ["2"]


def test_an_unchanged_file_is_not_read_again(live, scanned):
    live.sql("CREATE TABLE t (id int PRIMARY KEY)")
    for _ in range(3):
        live.settle()
    assert scanned == ["t"]

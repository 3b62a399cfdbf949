"""No gap and no repeat, wherever a snapshot or a transaction is cut."""

import random

import pytest

from tests.servers.process import wait_until
from wakeline.connectors.direct import connector
from wakeline.domain.errors import Unavailable
from wakeline.index.log.table import Log

LOGGED = pytest.mark.on("postgres", "mysql", "mariadb")


def make(live, rows):
    live.sql("CREATE TABLE items (id int PRIMARY KEY, size int); CREATE TABLE bag (kind int, size int)")
    if live.engine == "postgres":
        live.sql("ALTER TABLE bag REPLICA IDENTITY FULL")
    if rows:
        live.sql(f"INSERT INTO items SELECT n, 0 FROM {live.series(rows)}")
        live.sql("INSERT INTO bag SELECT id % 500, 0 FROM items")


@pytest.mark.on("postgres", "mysql", "mariadb", "sqlite", "sqlite-journal")
def test_writes_and_crashes_during_a_snapshot_end_equal(live):
    chance = random.Random(3)
    make(live, 12_000)
    for turn in range(45):
        live.step()
        key, kind = chance.randrange(12_000), chance.randrange(500)
        live.sql(f"""
            UPDATE items SET size = size + 1 WHERE id % 3000 = {key % 3000};
            DELETE FROM items WHERE id = {key + 1};
            UPDATE items SET id = {20_000 + turn} WHERE id = {key + 2};
            INSERT INTO bag VALUES ({kind}, 0);
            UPDATE bag SET size = size + 1 WHERE kind = {kind + 1};
            DELETE FROM bag WHERE kind = {kind + 2}""")
        if turn in (9, 24):
            live.restart()
    live.assert_equal("items", "bag")


@LOGGED
def test_a_transaction_that_spans_the_snapshot_counts_once(live):
    make(live, 10)
    live.settle()
    with live.database.connect() as connection, connection.cursor() as cursor:
        cursor.execute("BEGIN")
        cursor.execute("INSERT INTO bag VALUES (1, 0)")
        live.sql("INSERT INTO bag VALUES (1, 0)")
        live.connector.refresh([live.collection("bag").name])
        for _ in range(8):
            live.step()
        cursor.execute("COMMIT")
    live.assert_equal("bag")


@LOGGED
def test_a_large_transaction_is_taken_in_parts_and_none_twice(live, scanned):
    make(live, 0)
    live.settle()
    scanned.clear()
    live.sql(f"INSERT INTO bag SELECT n % 5000, 0 FROM {live.series(30_000)}")
    live.until(lambda: live.collection("bag").records)
    assert live.collection("bag").records < 30_000
    live.restart()
    live.assert_equal("bag")
    assert not scanned


@LOGGED
def test_nothing_is_acknowledged_that_the_log_failed_to_take(live, monkeypatch):
    def full(*_):
        raise OSError("disk full")

    make(live, 3)
    live.settle()
    live.sql("INSERT INTO bag VALUES (7, 7); DELETE FROM items WHERE id = 1")
    with monkeypatch.context() as patch:
        patch.setattr(Log, "append", full)
        with pytest.raises(OSError, match="disk"):
            live.settle()
    live.restart()
    live.assert_equal("items", "bag")
    assert not live.status().sources[0].notices


@LOGGED
def test_a_lost_slot_or_binlog_is_reported_and_vanished_rows_go(live):
    make(live, 3)
    live.settle()
    live.restart()
    live.sql("DELETE FROM items WHERE id = 1; DELETE FROM bag WHERE kind = 2; INSERT INTO items VALUES (9, 9)")
    if live.is_mysql:
        live.sql("RESET MASTER" if live.engine == "mariadb" else "RESET BINARY LOGS AND GTIDS")
    else:
        ours = "FROM pg_replication_slots WHERE database = current_database()"
        wait_until(lambda: not live.database.rows(f"SELECT 1 {ours} AND active"), "the slot to be free")
        live.sql(f"SELECT pg_drop_replication_slot(slot_name) {ours}")
    live.assert_equal("items", "bag")
    (notice,) = live.status().sources[0].notices
    assert "a new snapshot" in notice


@LOGGED
def test_a_restart_of_the_server_is_an_outage_and_no_gap(live, request, scanned):
    server = request.getfixturevalue(live.engine)
    make(live, 3)
    live.settle()
    scanned.clear()
    server.stop()
    try:
        with pytest.raises(Unavailable):
            live.settle()
    finally:
        server.start()
    live.restart()
    live.sql("INSERT INTO bag VALUES (1, 0)")
    live.assert_equal("bag")
    assert not scanned


@pytest.mark.on("postgres")
def test_an_idle_slot_advances_with_other_databases_writes(live, postgres, monkeypatch):
    monkeypatch.setattr(connector, "_IDLE_SAVE_SECONDS", 0.05)
    make(live, 1)
    live.settle()
    postgres.create_database().execute("CREATE TABLE noise AS SELECT generate_series(1, 10000)")
    (written,) = live.database.rows("SELECT pg_current_wal_lsn() AS lsn")
    passed = "SELECT 1 FROM pg_replication_slots WHERE database = current_database() AND confirmed_flush_lsn >= %s"
    live.until(lambda: live.database.rows(passed, [written["lsn"]]))

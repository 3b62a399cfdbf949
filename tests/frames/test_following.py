import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.frames.tables import parsed, when
from wakeline.domain.errors import UsageError, WakelineError
from wakeline.index.frames import Frames, columns, following, history
from wakeline.index.log.table import Log
from wakeline.index.records.latest import Folded


def test_rows_of_older_schemas_are_read_by_the_newest(tables):
    tables.put("t", {"code": "integer", "size": "text", "old": "text"}, {1: (7, "12", "a"), 2: (8, "large", "b")})
    assert tables.ids("t", when("code", "=", 7), when("size", "<", "2")) == [1]
    tables.put("t", {"code": "text", "size": "integer", "new": "text"}, {3: ("7", 9, "c")})
    assert tables.ids("t", when("code", "=", "7")) == tables.ids("t", when("size", ">", 2)) == [1, 3]
    assert tables.ids("t", when("new", "is_null")) == [1, 2]
    with pytest.raises(UsageError, match="lacks 'old'"):
        tables.ids("t", when("old", "=", "a"))


@pytest.mark.parametrize("cramped", [False, True])
def test_every_snapshot_stays_true_through_writes_folds_and_compaction(tables, monkeypatch, cramped):
    if cramped:
        monkeypatch.setattr(history, "_RECENT_STEPS", 2)
        monkeypatch.setattr(following, "_LONGEST_STEP", 25)
        tables.frames = Frames(tables.folder, tables.config.rules(), cache_bytes=4000)
    chance, rows, taken = random.Random(5), {}, []

    def expect(snapshot, state, name):
        bound = chance.randrange(10)
        where = [when(name, ">=", bound), when("id", "not_null")]
        wanted = sorted(key for key, cells in state.items() if cells["abc".index(name)] >= bound)
        assert tables.ids("t", *where, at=snapshot) == wanted
        assert snapshot.catalog.collections["shop.t"].records == len(state)

    for step in range(40):
        changed = {chance.randrange(60): tuple(chance.choices(range(10), k=3)) for _ in range(chance.randint(1, 12))}
        tables.put("t", dict.fromkeys("abc", "integer"), changed)
        tables.delete("t", *(gone := chance.sample(range(60), 4)))
        tables.put("other", {"a": "integer"}, {step: (9,)})
        rows = {key: cells for key, cells in (rows | changed).items() if key not in gone}
        if chance.random() < 0.2:
            tables.writer.latest.fold()
        if chance.random() < 0.2:
            Log(tables.folder.log).compact()
        if chance.random() < 0.7:
            taken.append((tables.frames.snapshot(), rows))
            expect(*taken[-1], chance.choice("aab"))
            expect(*chance.choice(taken), chance.choice("abc"))
            assert not cramped or taken[-1][0].cache.size <= 4000
    shutil.rmtree(tables.folder.latest)
    expect(Frames(tables.folder, tables.config.rules()).snapshot(), rows, "c")


def test_a_small_change_decodes_only_itself(tables, monkeypatch):
    tables.put("t", {"a": "integer"}, {key: (key,) for key in range(500)})
    tables.writer.latest.fold()
    assert tables.ids("t", when("a", "<", 2)) == [0, 1]
    decoded, decode = [], columns.decode
    monkeypatch.setattr(columns, "decode", lambda rows, fields: decoded.append(len(rows)) or decode(rows, fields))
    monkeypatch.setattr(Folded, "records", None)
    tables.put("t", {"a": "integer"}, {7: (0,)})
    tables.writer.latest.fold()
    assert tables.ids("t", when("a", "<", 2)) == [0, 1, 7]
    tables.put("other", {"a": "integer"}, {1: (0,)})
    assert tables.ids("t", when("a", "<", 1)) == [0, 7]
    assert decoded == [1]


def test_an_emptied_table_passes_nothing(tables):
    tables.put("t", {"a": "decimal", "b": "date[]"}, {1: ("1", [])})
    assert tables.ids("t") == tables.ids("t", when("a", "=", 1)) == [1]
    tables.delete("t", 1)
    tables.writer.latest.fold()
    assert tables.ids("t", when("a", "=", 1)) == tables.ids("t", when("b", "contains", "2024-03-01")) == []


def test_snapshots_and_results_are_reused(tables):
    tables.put("t", {"a": "integer"}, {1: (1,)})
    first, where = tables.frames.snapshot(), [when("a", "=", 1)]
    assert tables.frames.snapshot() is first
    assert first.passing(None, parsed(where)) is first.passing(None, parsed(where))
    tables.put("t", {"a": "integer"}, {2: (1,)})
    assert tables.frames.snapshot(first.seq) is first
    assert tables.frames.snapshot(first.seq + 1).seq == tables.writer.head
    with pytest.raises(WakelineError, match="log ends at"):
        tables.frames.snapshot(tables.writer.head + 1)


def test_readers_beside_a_writer_see_whole_commits(tables):
    def write(turn):
        tables.put("t", {"a": "integer", "b": "integer"}, {key: ((key + turn) % 2,) * 2 for key in range(20)})

    def read():
        return {len(tables.ids("t", when("a", "=", 1), when("b", "=", 1))) for _ in range(20)}

    write(0)
    with ThreadPoolExecutor(3) as pool:
        readers = [pool.submit(read) for _ in range(3)]
        for turn in range(1, 15):
            write(turn)
            if turn % 5 == 0:
                tables.writer.tidy(closing=True)
    assert [reader.result() for reader in readers] == [{10}] * 3


def test_columns_too_large_for_memory_are_refused(tables, monkeypatch):
    tables.put("t", {"a": "text"}, {1: ("long " * 100,)})
    tables.writer.latest.fold()
    monkeypatch.setattr(columns, "_MOST_BYTES", 100)
    with pytest.raises(UsageError, match="shorter columns"):
        tables.ids("t", when("a", "contains", "long"))


def test_polars_is_not_loaded_before_a_where(tables):
    tables.put("t", {"a": "integer"}, {1: (1,)})
    script = """
import pathlib, sys
import wakeline.shapes.where
from wakeline.domain.rules import Rules
from wakeline.index.folder import IndexFolder
from wakeline.index.frames import Frames
Frames(IndexFolder(pathlib.Path(sys.argv[1])), Rules()).snapshot()
sys.exit("polars.dataframe" in sys.modules)"""
    assert subprocess.run([sys.executable, "-c", script, tables.folder.path], check=False).returncode == 0


def test_decimals_of_every_magnitude_stay_in_order_through_small_changes(tables):
    sizes = [f"{digits}e{power}" for power in (-900, -42, -41, -40, 0, 37, 38, 39, 900) for digits in ("1.5", "2")]
    numbers = [*(f"-{size}" for size in reversed(sizes)), "0", *sizes]
    for key, number in enumerate(numbers):
        tables.put("t", {"a": "decimal"}, {key: (number,)})
        assert tables.ids("t", when("a", "<", number)) == list(range(key))

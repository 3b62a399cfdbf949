"""An index with a retention against a twin that keeps everything."""

import datetime as dt
import random
import shutil
import threading

import pytest
from pydantic import ValidationError

from tests.debezium import Stream, write_log
from tests.frames.tables import Tables
from tests.mirror import config_from
from wakeline.domain import times
from wakeline.domain.entry import Kind
from wakeline.domain.errors import UsageError
from wakeline.index.frames import versions
from wakeline.index.log import retention
from wakeline.index.log import table as logs
from wakeline.index.log.table import Log
from wakeline.serving import listings

KEEP = 600
TYPES = {"name": "text"}


class Clock:
    def __init__(self):
        self.now = times.now() // 10**6 * 10**6 - 86_400 * 10**6

    def advance(self, seconds):
        self.now += seconds * 10**6


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(times, "now", lambda: clock.now)
    return clock


@pytest.fixture
def shop(tmp_path, clock):
    return Tables(tmp_path / "index")


def trim(index, keep=KEEP):
    return retention.trim(Log(index.folder.log), index.writer.latest, keep)


def rows(index, **arguments):
    return {r.key["id"]: r.values["name"] for r in index.ask("filter", limit=100, **arguments).results}


def history(index, **arguments):
    found = index.ask("history", limit=200, max_chars=200_000, values=True, **arguments).results
    return [(v.id, v.op, v.changes, v.values, v.logged_at) for v in found]


def renamed_twice(shop, clock):
    """Gives a time at which it had its first name, which is then beyond the retention."""
    shop.put("t", TYPES, {1: ("first",), 2: ("steady",), 3: ("steady",)})
    then = times.iso(clock.now + 1)
    clock.advance(10)
    shop.put("t", TYPES, {1: ("second",)})
    clock.advance(2 * KEEP)
    shop.put("t", TYPES, {1: ("third",)})
    return then


@pytest.mark.parametrize("seed", range(3))
def test_all_that_is_retained_reads_as_if_nothing_had_been_removed(tmp_path, clock, shop, seed):
    chance, twin, moments = random.Random(seed), Tables(tmp_path / "twin"), []
    for step in range(60):
        keys, is_delete = chance.sample(range(12), 3), step and chance.random() < 0.3
        for index in (shop, twin):
            index.delete("t", *keys) if is_delete else index.put("t", TYPES, dict.fromkeys(keys, (f"w{step}",)))
        moments.append(clock.now)
        clock.advance(chance.choice([1, 30, 200]))
        if step % 6 == 5:
            trim(shop)
            chance.choice([shop.restart, Log(shop.folder.log).compact, shop.derive])()
            assert rows(shop) == rows(twin)
    horizon = Log(shop.folder.log).trimmed().horizon
    assert moments[20] < horizon <= clock.now - KEEP * 10**6
    assert len(shop.log(Kind.RECORD)) < len(twin.log(Kind.RECORD)) / 2
    assert Log(shop.folder.log).head() == twin.writer.head
    for moment in [horizon, *(moment for moment in moments if moment >= horizon)]:
        assert rows(shop, as_of=times.iso(moment)) == rows(twin, as_of=times.iso(moment))
    assert history(shop) == history(twin, since=times.iso(horizon)) != []
    for _ in ("as they were kept up", "made from the log"):
        assert shop.records() == twin.records()
        for name in set(rows(twin).values()):
            assert sorted(shop.found(name)) == sorted(twin.found(name))
        shutil.rmtree(shop.folder.views)
        shop.restart()


@pytest.mark.parametrize("tool", ["filter", "search", "aggregate", "get"])
def test_a_time_that_is_no_longer_kept_is_refused_even_by_a_reader_that_had_answered_it(shop, clock, tool):
    then = renamed_twice(shop, clock)
    shop.derive()
    own = {"search": {"query": "first"}, "get": {"ids": ["t/1"]}}.get(tool, {"collection": "t"})
    assert shop.service.call(tool, own | {"as_of": then}).results
    assert trim(shop)
    with pytest.raises(UsageError, match=r"History from before .* is no longer kept") as refusal:
        shop.service.call(tool, own | {"as_of": then})
    assert refusal.value.code == "history_expired"


def test_export_refuses_such_a_time_too(shop, clock):
    then = renamed_twice(shop, clock)
    trim(shop)
    with pytest.raises(UsageError, match="no longer kept"):
        listings.past_records(shop.folder, None, shop.config.rules(), times.moment(then, "as_of"))


def test_history_says_where_it_is_cut_and_invents_no_insert(shop, clock):
    then = renamed_twice(shop, clock)
    trim(shop)
    reply = shop.service.call("history", {"id": "t/1"})
    assert [(v.op, v.changes) for v in reply.results] == [("update", {"name": {"from": "second", "to": "third"}})]
    for cut in (reply, shop.service.call("history", {"id": "t/2"}), shop.ask("history", until=then)):
        assert any("no longer kept" in hint for hint in cut.hints)
        assert not any("No record" in hint for hint in cut.hints)
    assert not any("no longer kept" in hint for hint in shop.ask("history", since=times.iso(clock.now)).hints)


def test_a_cursor_from_before_the_retention_expires(shop, clock):
    shop.put("t", TYPES, {1: ("first",), 2: ("first",)})
    cursor = shop.ask("filter", limit=1).next_cursor
    shop.put("t", TYPES, {1: ("second",), 2: ("second",)})
    clock.advance(KEEP + 1)
    assert shop.ask("filter", limit=1, cursor=cursor).results[0].values["name"] == "first"
    trim(shop)
    with pytest.raises(UsageError, match="no longer keeps the state"):
        shop.ask("filter", limit=1, cursor=cursor)


def test_a_call_that_a_trim_overtakes_is_answered_from_what_is_left(shop, clock, monkeypatch):
    renamed_twice(shop, clock)
    outline, trims = versions._outline, []
    monkeypatch.setattr(versions, "_outline", lambda *given: (outline(*given), trims or trims.append(trim(shop)))[0])
    assert [version.op for version in shop.ask("history").results] == ["update"]
    assert trims == [True]


def test_a_deleted_record_loses_its_values_and_an_old_change_still_cannot_revive_it(mirror, clock):
    stream = Stream()
    made = [stream.insert("t", id=1, name="gone"), stream.insert("t", id=2, name="kept")]
    mirror.feed(*made, stream.delete("t", id=1))
    clock.advance(KEEP + 1)
    assert trim(mirror)
    assert not [entry for entry in mirror.log() if "gone" in (entry.body or "")]
    mirror.restart()
    assert mirror.writer.latest.get(["shop.public.t/1"])["shop.public.t/1"].body is None
    mirror.feed(*stream.resend(made))
    assert mirror.rows("t") == [{"id": 2, "name": "kept"}]


def test_without_a_retention_only_bookkeeping_goes(shop, clock, monkeypatch):
    monkeypatch.setattr(retention, "_LEAST_ENTRIES", 5)
    began = times.iso(clock.now)
    for key in range(20):
        shop.put("t", TYPES, {0: (f"v{key}",), key + 1: ("new",)})
        clock.advance(3600)
    before, entries = history(shop), len(shop.log())
    assert trim(shop, None)
    assert len(shop.log()) < entries - 15
    assert history(shop) == before
    assert rows(shop, as_of=began) == {0: "v0", 1: "new"}


def test_a_crash_in_the_middle_of_a_trim_leaves_the_numbering_whole(shop, clock, monkeypatch):
    renamed_twice(shop, clock)
    head = shop.writer.head
    with monkeypatch.context() as patch:
        patch.setattr(Log, "settle", lambda log: None)
        trim(shop)
    assert (Log(shop.folder.log).head(), Log(shop.folder.log).trimmed().underway) == (head, head)
    shop.restart()
    shop.put("t", TYPES, {1: ("fourth",)})
    assert (Log(shop.folder.log).head(), Log(shop.folder.log).trimmed().underway) == (shop.writer.head, 0)
    assert rows(shop)[1] == "fourth"


def test_trims_and_compactions_beside_commits_and_reads_lose_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(logs, "KEEP_VERSIONS", dt.timedelta(seconds=30))
    shop, done, faults = Tables(tmp_path), threading.Event(), []
    shop.put("t", TYPES, dict.fromkeys(range(5), ("0",)))

    def write():
        try:
            for step in iter(lambda: done.is_set() or shop.writer.head, True):
                shop.put("t", TYPES, dict.fromkeys(range(5), (str(step),)))
        except Exception as error:  # noqa: BLE001 - asserted below
            faults.append(error)

    def tidy():
        try:
            trims = 0
            while trims < 8 and not faults:
                trims += trim(shop, 0.5)
                Log(shop.folder.log).compact()
        except Exception as error:  # noqa: BLE001 - asserted below
            faults.append(error)
        done.set()

    threads, reader, seen = [threading.Thread(target=work) for work in (write, tidy)], Log(shop.folder.log), 0
    for thread in threads:
        thread.start()
    try:
        while not done.is_set():
            assert seen <= (seen := reader.head())
            assert reader.count(f"seq = {seen}") or reader.trimmed().reach > seen
    finally:
        for thread in threads:
            thread.join()
    assert faults == []
    assert reader.head() == shop.writer.head == shop.log()[-1].seq
    assert len({entry.seq for entry in shop.log()}) == reader.count() < shop.writer.head
    assert rows(shop) == dict.fromkeys(range(5), str(shop.writer.head - 5))


@pytest.mark.slow
def test_the_config_sets_it_and_a_run_that_ends_applies_it(program):
    stream = Stream()
    changes = [stream.insert("t", id=1, name="first"), stream.update("t", id=1, name="second")]
    program.configure('history.keep = "0s"')
    program("replay", write_log(program.folder / "log.jsonl", changes), "--model", "none")
    assert [entry.body for entry in Log(program.index / "log").find(range(1, 20)) if entry.kind == Kind.RECORD] == [
        '{"id":1,"name":"second"}'
    ]
    assert "is no longer kept" in program("search", "first", "--as-of", "2024-01-01", exits=2).stderr


@pytest.mark.parametrize("keep", ["30", "-1d", "1 month", "1.5h", 30])
def test_a_retention_that_is_no_duration_is_refused(keep):
    with pytest.raises(ValidationError, match=r"history\.keep"):
        config_from(f"history.keep = {keep!r}")

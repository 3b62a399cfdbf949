"""The protocol between writers, replicas and a real S3 server, one step at a time."""

import json
import random
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.debezium import Stream
from tests.mirror import Mirror, config_from
from wakeline.config import load_config
from wakeline.config.storage import StorageConfig
from wakeline.domain import times
from wakeline.domain.errors import Unavailable, UsageError, WakelineError
from wakeline.index.bucket import joining, log_copy, term
from wakeline.index.bucket.hearing import Offset
from wakeline.index.bucket.log_copy import LogCopy
from wakeline.index.bucket.publisher import Publisher, adopt, open_publisher
from wakeline.index.bucket.state import State
from wakeline.index.bucket.store import Bucket
from wakeline.index.folder import IndexFolder
from wakeline.index.log import retention
from wakeline.index.log.table import Log
from wakeline.index.writer import Writer

servers = pytest.mark.servers


class Machine(Mirror):
    """A writer that sends no heartbeat, so that it is taken for gone while it still writes."""

    def __init__(self, path: Path, config: str) -> None:
        self.folder, self.prefix, self._count, self.config = IndexFolder(path), "shop", 0, config_from(config)
        path.mkdir()
        adopt(self.folder, self.config)
        Log.create(self.folder.log)
        self.folder.remember(None)
        self.restart()

    def restart(self, config: str | None = None) -> None:
        self.publisher = open_publisher(self.folder, self.config)
        super().restart()
        self.writer = Writer(self.folder, self.config.rules(), share=self.publisher.commit)


@pytest.fixture
def bucket(s3, url):
    return Bucket(StorageConfig(**s3.settings(url)))


@pytest.fixture
def writer(s3, url, tmp_path, monkeypatch):
    monkeypatch.setattr(term, "SILENCE_SECONDS", 0)
    monkeypatch.setattr(log_copy, "_READERS_SECONDS", 0)
    monkeypatch.setattr(Publisher, "_beat", lambda _: None)
    return lambda name: Machine(tmp_path / name, s3.section(url))


def copied(bucket: Bucket, path: Path) -> list:
    """The log of a replica there, once it has caught up."""
    path.mkdir(exist_ok=True)
    state = bucket.read_state()[0]
    joining.join(folder := IndexFolder(path), bucket.url, state)
    copy = LogCopy(folder, bucket)
    while copy.advance(state.log):
        pass
    assert Log(folder.log).head() == state.log.head
    return entries(folder)


def entries(folder: IndexFolder) -> list:
    log = Log(folder.log)
    return [entry for batch in log.read(0, log.head()) for entry in batch]


def words(log: list) -> list[str]:
    return [json.loads(entry.body)["body"] for entry in log if entry.kind == "record" and entry.body]


@servers
@pytest.mark.parametrize("late", [0, 1, 2])
def test_a_replaced_writer_commits_nothing_whenever_it_wakes(writer, bucket, tmp_path, late):
    stream, old = Stream("shop"), writer("old")
    old.feed(stream.insert("notes", id=1, body="first"))
    new = writer("new")
    for turn in range(3):
        if turn == late:
            with pytest.raises(WakelineError, match="is being written by process"):
                old.feed(*(stream.insert("notes", id=90 + n, body="stray") for n in range(9)))
        new.feed(stream.insert("notes", id=2 + turn, body=f"new{turn}"))
        assert copied(bucket, tmp_path / "replica") == entries(new.folder)
    assert words(copied(bucket, tmp_path / "fresh")) == ["first", "new0", "new1", "new2"]
    old.restart()
    assert entries(old.folder) == entries(new.folder)


@servers
@pytest.mark.parametrize("lands", [False, True])
@pytest.mark.parametrize("closes", [False, True])
def test_a_commit_in_doubt_counts_once_or_not_at_all(writer, bucket, tmp_path, monkeypatch, lands, closes):
    stream, one, put = Stream("shop"), writer("one"), Bucket.replace_state
    one.feed(stream.insert("notes", id=1, body="first"))

    def failing(*arguments):
        if lands:
            put(*arguments)
        raise Unavailable("No answer.")

    with monkeypatch.context() as patch, pytest.raises(Unavailable):
        patch.setattr(Bucket, "replace_state", failing)
        one.feed(stream.insert("notes", id=2, body="doubted"))
    seen = copied(bucket, tmp_path / "replica")
    if closes:
        one.publisher.close(finish=False)
    one.restart()
    one.feed(stream.insert("notes", id=3, body="last"))
    log = copied(bucket, tmp_path / "replica")
    assert log == entries(one.folder) == copied(bucket, tmp_path / "fresh")
    assert log[: len(seen)] == seen
    assert words(log) == ["first", *(["doubted"] if lands or closes else []), "last"]


@servers
def test_retention_reaches_the_bucket_and_a_replica_crosses_the_gaps(writer, bucket, s3, url, tmp_path, monkeypatch):
    monkeypatch.setattr(log_copy, "AT_ONCE", 4)
    stream, one = Stream("shop"), writer("one")
    one.feed(stream.insert("notes", id=1, body="one"), stream.insert("notes", id=2, body="gone"))
    copied(bucket, tmp_path / "behind")
    for turn in range(8):
        one.feed(stream.update("notes", id=1, body=f"turn{turn}"))
    one.feed(stream.delete("notes", id=2, body="gone"))
    later = times.now() + 10**15
    with monkeypatch.context() as patch:
        patch.setattr(times, "now", lambda: later)
        assert retention.trim(Log(one.folder.log), one.writer.latest, 60)
    one.publisher.tend()
    one.feed(stream.insert("notes", id=3, body="after"))

    assert copied(bucket, tmp_path / "fresh") == entries(one.folder)
    assert words(entries(one.folder)) == ["turn7", "after"]
    assert copied(bucket, tmp_path / "behind")[-5:] == entries(one.folder)[-5:]
    trims = [Log(tmp_path / name / "log").trimmed() for name in ("one", "fresh", "behind")]
    assert len({(trim.horizon, trim.floor) for trim in trims}) == 1


@servers
def test_entries_that_the_bucket_has_lost_are_not_passed_over(writer, bucket, tmp_path):
    stream, one = Stream("shop"), writer("one")
    one.feed(*(stream.insert("notes", id=n, body="word") for n in range(5)))
    bucket.open_table(bucket.read_state()[0].log.table).delete("seq = 4")
    with pytest.raises(Unavailable, match="lacks entries"):
        copied(bucket, tmp_path / "replica")


@servers
def test_the_buckets_fragments_are_merged(writer, bucket, tmp_path, monkeypatch):
    monkeypatch.setattr("wakeline.index.bucket.publisher._APPENDS_PER_COMPACTION", 5)
    stream, one = Stream("shop"), writer("one")
    for number in range(16):
        one.feed(stream.insert("notes", id=number, body="word"))
        one.publisher.tend()
    assert bucket.open_table(bucket.read_state()[0].log.table).stats()["fragment_stats"]["num_fragments"] <= 5
    assert copied(bucket, tmp_path / "replica") == entries(one.folder)


@servers
def test_a_bucket_that_was_restored_is_refused_and_can_be_filled_again(writer, bucket, s3, url, tmp_path):
    stream, one, store = Stream("shop"), writer("one"), s3.store(url)
    one.feed(stream.insert("notes", id=1, body="first"))
    earlier = s3.objects(url)
    one.feed(stream.insert("notes", id=2, body="second"))
    store.put("state.json", earlier["state.json"])
    with pytest.raises(WakelineError, match="restored from a copy"):
        one.restart()
    store.delete("state.json")
    one.restart()
    assert words(copied(bucket, tmp_path / "replica")) == ["first", "second"]
    assert earlier.keys() & s3.objects(url).keys() == {"state.json"}

    store.delete("state.json")
    with pytest.raises(term.Lapsed):
        one.feed(stream.insert("notes", id=3, body="third"))


@servers
def test_a_writer_that_missed_a_purge_erases_its_own_copy(writer, bucket):
    stream, old = Stream("shop"), writer("old")
    old.feed(stream.insert("notes", id=1, body="kept"), stream.insert("notes", id=2, body="zqxjvkwpbfyg"))
    old.writer.latest.fold()
    new = writer("new")
    with closing(new.publisher):
        log, secret = Log(new.folder.log), next(e for e in entries(new.folder) if "zqxjvkwpbfyg" in (e.body or ""))
        log.edit(replace(log.trimmed(), floor=log.head(), reach=log.head(), purges=2), [secret.seq])
    table = bucket.read_state()[0].log.table
    old.restart()
    assert entries(old.folder) == entries(new.folder)
    assert not any(b"zqxjvkwpbfyg" in path.read_bytes() for path in old.folder.path.rglob("*") if path.is_file())
    assert bucket.read_state()[0].log.table == table


@servers
def test_a_server_that_ignores_conditions_is_refused(writer, bucket, monkeypatch):
    put = Bucket.replace_state
    monkeypatch.setattr(Bucket, "replace_state", lambda self, state, _: put(self, state, self.read_state()[1]))
    with pytest.raises(WakelineError, match="ignores If-Match"):
        writer("one")


@servers
@pytest.mark.parametrize(
    ("wrong", "remedy"),
    [
        ({"access_key": "mistaken-key"}, "Check storage.access_key"),
        ({"secret_key": "mistaken-key"}, "Check storage.secret_key"),
        ({"url": "s3://no-such-bucket/index"}, "Create the bucket"),
        ({"keys": "reader"}, "A writer's must read, list, write and delete"),
    ],
)
def test_wrong_settings_are_named_without_a_key(s3, url, wrong, remedy):
    wrong = dict(wrong)
    settings = s3.settings(url, wrong.pop("keys", "writer")) | wrong
    with pytest.raises(Unavailable, match=remedy) as caught:
        term.Term(Bucket(StorageConfig(**settings)), "machine", State("lineage", "id"))
    assert settings["access_key"] not in str(caught.value) and settings["secret_key"] not in str(caught.value)


@servers
@pytest.mark.parametrize(("content", "said"), [(b"<html>", "damaged"), (b'{"format": 99}', "Upgrade wakeline")])
def test_a_state_that_cannot_be_read_is_left_alone(writer, s3, url, content, said):
    s3.store(url).put("state.json", content)
    with pytest.raises(WakelineError, match=said):
        writer("one")
    assert s3.objects(url) == {"state.json": content}


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("url", "gs://hunter2/index"),
        ("url", "s3://user:hunter2@bucket/index"),
        ("url", "s3://bucket/../hunter2"),
        ("endpoint", "http://user:hunter2@127.0.0.1:9"),
        ("secret_key", "hunter2\n"),
        ("access_key", ""),
        ("secret_key", None),
    ],
)
def test_a_wrong_section_names_the_key_and_not_its_value(tmp_path, key, value):
    settings = {"url": "s3://bucket/index", "endpoint": "http://127.0.0.1:9", "access_key": "a", "secret_key": "b"}
    lines = [f"{name} = {json.dumps(text)}" for name, text in (settings | {key: value}).items() if text is not None]
    (path := tmp_path / "wakeline.toml").write_text("\n".join(["[storage]", *lines]))
    with pytest.raises(UsageError, match=f"storage.{key}: ") as caught:
        load_config(path)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("skew", [-3600.0, -0.3, 0.0, 0.3, 3600.0])
def test_the_writers_times_are_never_taken_for_later_than_they_were(skew):
    chance, offset, now, puts = random.Random(8), Offset(), 1e6, []
    for beat in range(200):
        landed = now + chance.uniform(0, 0.1)
        state = State("lineage", "id", machine="m", beat=beat, previous_put_at=now + skew)
        now = landed + chance.uniform(0, 0.1)
        puts.append((landed + (pause := chance.choice([0, 0, 1])), state))
        now += pause
    began = puts[0][0]
    while began < now:
        read_at = began + chance.uniform(0, 0.1)
        offset.note([state for landed, state in puts if landed <= read_at][-1], began)
        assert offset.ours(now + skew) <= now
        began = read_at + 0.1
    assert offset.ours(now + skew) > now - 0.3

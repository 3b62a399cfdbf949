"""A failure at any step of the commit loses nothing, and every view can be made again."""

import shutil

import pytest

from tests.debezium import Stream
from tests.mirror import MODELS
from wakeline.domain.errors import WakelineError
from wakeline.index.applying import draft
from wakeline.index.folder import IndexFolder
from wakeline.index.log import care as log_care
from wakeline.index.log.table import Log
from wakeline.index.records import latest
from wakeline.index.records.latest import Latest
from wakeline.index.records.links_view import LinksWriter, Side
from wakeline.index.text import feed as text_feed
from wakeline.index.text.view import TextReader, TextWriter


def failing(real, *, after_doing_it):
    def call(*arguments):
        if after_doing_it:
            real(*arguments)
        raise OSError("the disk is gone")

    return call


@pytest.mark.parametrize("after_doing_it", [False, True])
def test_a_failed_append_is_applied_exactly_once_whether_or_not_it_took(mirror, monkeypatch, after_doing_it):
    stream = Stream()
    stream.keys["bag"] = ()  # Its rows are counted, so a second application would show.
    batch = [stream.insert("bag", word="a"), stream.insert("bag", word="a")]
    with monkeypatch.context() as patch:
        patch.setattr(Log, "append", failing(Log.append, after_doing_it=after_doing_it))
        with pytest.raises(OSError, match="disk"):
            mirror.feed(*batch)
    with pytest.raises(WakelineError, match="earlier write"):
        mirror.feed(*batch)
    mirror.restart()
    mirror.feed(*batch)
    assert mirror.rows("bag") == [{"word": "a"}] * 2
    assert [entry.seq for entry in mirror.log()] == list(range(1, mirror.writer.head + 1))


@pytest.mark.parametrize("after_doing_it", [False, True])
def test_the_text_view_resumes_from_its_own_mark(mirror, monkeypatch, after_doing_it):
    stream = Stream()
    mirror.feed(stream.insert("notes", id=1, body="first"))
    mirror.derive()
    mirror.feed(stream.update("notes", id=1, body="second"))
    with monkeypatch.context() as patch:
        patch.setattr(TextWriter, "commit", failing(TextWriter.commit, after_doing_it=after_doing_it))
        with pytest.raises(OSError, match="disk"):
            mirror.derive()
    mirror.restart()
    assert (mirror.found("first"), mirror.found("second")) == ([], ["notes/1"])


def test_a_rename_that_a_crash_cuts_short_is_finished_when_it_is_sent_again(mirror, monkeypatch):
    stream = Stream(mysql=True)
    mirror.feed(*(stream.insert("old", id=key) for key in range(5000)))
    rename, appends, append = stream.rename(("old", "new")), [], Log.append

    def only_once(log, entries):
        appends.append(len(entries))
        return append(log, entries) if len(appends) == 1 else failing(append, after_doing_it=False)()

    with monkeypatch.context() as patch:
        patch.setattr(draft, "_SPILL_AT", 100)
        patch.setattr(Log, "append", only_once)
        with pytest.raises(OSError, match="disk"):
            mirror.feed(*rename)
    mirror.restart()
    assert mirror.tables().keys() == {"inventory.old", "inventory.new"}
    mirror.feed(*rename)
    assert [(collection.name, collection.records) for collection in mirror.status().collections] == [
        ("shop.inventory.new", 5000)
    ]
    assert len(mirror.records()) == 5000


def test_deleted_views_are_made_again_from_the_log(mirror, monkeypatch):
    monkeypatch.setattr(latest, "_TAIL_ENTRIES", 2)
    stream = Stream()
    old = stream.insert("notes", id=2, body="gone")
    mirror.feed(stream.insert("notes", id=1, body="kept"), old, stream.delete("notes", id=2, body=""))
    mirror.writer.tidy(closing=True)
    mirror.derive()
    shutil.rmtree(mirror.folder.path / "views")
    assert mirror.rows("notes") == [{"id": 1, "body": "kept"}]
    mirror.restart()
    mirror.feed(old)
    assert mirror.found("kept gone") == ["notes/1"]


def test_ids_with_one_hash_stay_apart(mirror, monkeypatch):
    monkeypatch.setattr(latest, "short_hash", lambda text: 7)
    stream = Stream()
    for key in (1, 2, 1):
        mirror.feed(stream.update("notes", id=key, at=stream.position))
        mirror.writer.latest.fold()
    assert mirror.rows("notes") == [{"id": 1, "at": 1020}, {"id": 2, "at": 1010}]


def test_a_change_that_leaves_the_text_as_it_was_is_neither_analysed_nor_rewritten(mirror, monkeypatch):
    stream = Stream()
    mirror.feed(stream.insert("products", id=1, name="kettle", price=10))
    mirror.derive()
    analysed, serial = [], TextReader(mirror.folder.text).snapshot().mark.serial
    monkeypatch.setattr(MODELS.analyser, "analyse", analysed.append)
    mirror.feed(stream.update("products", id=1, name="kettle", price=12))
    mirror.derive()
    assert mirror.rows("products")[0]["price"] == 12
    assert (analysed, TextReader(mirror.folder.text).snapshot().mark.serial) == ([], serial)


def test_a_second_writer_is_told_who_holds_the_lock(tmp_path):
    with IndexFolder(tmp_path).locked():
        assert IndexFolder(tmp_path).has_writer()
        with pytest.raises(WakelineError, match=r"being written by process \d+"), IndexFolder(tmp_path).locked():
            pass
    assert not IndexFolder(tmp_path).has_writer()


def test_a_newer_format_is_refused(mirror):
    (mirror.folder.path / "wakeline.json").write_text('{"format": 2, "model": 7}')
    with pytest.raises(WakelineError, match=r"format 2.*Upgrade"):
        mirror.status()


def test_a_commit_in_many_parts_is_seen_whole_or_not_at_all(mirror, monkeypatch):
    monkeypatch.setattr(text_feed, "_PART", 2)
    stream, keys = Stream(), range(15)
    mirror.feed(*(stream.insert("products", id=key, name="kettle") for key in keys))
    mirror.derive()
    mirror.feed(*(stream.update("products", id=key, name="lamp") for key in keys))
    reader, lamps = TextReader(mirror.folder.text), []
    with mirror.text_feed() as feed:
        while not feed.caught_up:
            feed.write(feed.analyse(feed.keep_changed(feed.render(feed.poll()))))
            lamps.append(reader.snapshot().frequency("lamp"))
    assert lamps == [0] * 7 + [15]
    assert (reader.snapshot().size, reader.snapshot().frequency("kettl")) == (15, 0)


def test_appends_from_before_a_crash_count_towards_the_next_compaction(mirror, monkeypatch):
    monkeypatch.setattr(log_care, "_APPENDS_PER_COMPACTION", 3)
    stream = Stream()
    for key in range(5):
        mirror.feed(stream.insert("notes", id=key))
        mirror.restart()
    assert Log(mirror.folder.log).unmerged() == 4
    mirror.writer.tidy()
    assert Log(mirror.folder.log).unmerged() == 0


def test_links_that_cannot_be_written_are_named_where_a_reindex_has_put_them(tmp_path):
    Log.create(tmp_path / "log")
    path = tmp_path / "views-1" / "links.sqlite"
    links = LinksWriter(path, Latest(tmp_path / "latest", Log(tmp_path / "log")))
    links.close()
    with pytest.raises(WakelineError, match="links cannot be written") as raised:
        links.cover({Side("shop.orders", ("customer_id",), False, False)})
    assert str(path) in raised.value.remedy

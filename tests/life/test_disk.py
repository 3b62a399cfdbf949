"""What a long run leaves on disk, with its minutes shrunk to nothing."""

import datetime as dt
import random
import threading
from types import SimpleNamespace

import numpy as np
import pytest

from tests.frames.tables import Tables
from tests.servers.process import wait_until
from tests.vectors.test_vectors import shop  # noqa: F401
from wakeline.index import lance
from wakeline.index.log import care as log_care
from wakeline.index.log import retention
from wakeline.index.log import table as log
from wakeline.index.records.latest import Folded
from wakeline.index.vectors import census as vector_census
from wakeline.index.vectors import view as vector_view
from wakeline.index.vectors.reader import VectorReader
from wakeline.index.vectors.view import VectorWriter, model_folder, read_coverage
from wakeline.index.writer import Writer
from wakeline.serving.status import read_status

# ruff: noqa: F811

TYPES = {"text": "text"}


def size(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def files(folder):
    return sum(path.is_file() for path in folder.rglob("*"))


@pytest.fixture
def hurried(monkeypatch):
    for module, name in ((log, "KEEP_VERSIONS"), (log_care, "KEEP_VERSIONS"), (vector_view, "_KEEP_VERSIONS")):
        monkeypatch.setattr(module, name, dt.timedelta(milliseconds=1))
    monkeypatch.setattr(retention, "interval", lambda keep: 0)
    monkeypatch.setattr(retention, "_PROGRESS_SECONDS", 0)
    monkeypatch.setattr(log_care, "_REST", 0)


def test_rewriting_every_row_many_times_leaves_disk_and_files_bounded(tmp_path, hurried):
    chance, tables, sizes = random.Random(0), Tables(tmp_path), []
    tables.writer = Writer(tables.folder, tables.config.rules(), keep_seconds=0)
    for _ in range(8):
        for start in range(0, 500, 50):
            tables.put("t", TYPES, {key: (chance.randbytes(500).hex(),) for key in range(start, start + 50)})
        tables.writer.tidy(closing=not sizes)
        tables.writer.tidy()
        sizes.append((size(tables.folder.log) + size(tables.folder.latest), files(tables.folder.path)))
    live = 2 * 500 * 1000  # Once in the log, and once in the latest view.
    assert max(disk for disk, _ in sizes) < 1.5 * live
    assert max(count for _, count in sizes) < 40
    assert len(tables.records()) == 500


def test_small_commits_are_merged_and_their_versions_go_when_the_writer_falls_idle(tmp_path, hurried, monkeypatch):
    monkeypatch.setattr(retention, "interval", lambda keep: 3600)
    tables = Tables(tmp_path)
    for key in range(200):
        tables.put("t", TYPES, {key: ("x",)})
        tables.writer.tidy()
    wait_until(lambda: tables.writer.tidy() or files(tables.folder.log) < 10, "the old versions to go")
    assert len(tables.records()) == 200


def test_an_old_version_of_the_latest_view_stays_for_as_long_as_it_is_read(tmp_path):
    tables = Tables(tmp_path)
    tables.put("t", TYPES, {1: ("old",)})
    tables.writer.tidy(closing=True)
    reader = Folded(tables.folder.latest)
    tables.put("t", TYPES, {1: ("new",)})
    tables.writer.tidy(closing=True)
    assert "old" in str([batch.to_pylist() for batch in reader.records("shop.t", ["body"])])
    del reader
    tables.writer.tidy()
    assert len(lance.open_table(tables.folder.latest).list_versions()) == 1


def test_vectors_of_texts_that_have_gone_are_dropped_and_no_live_text_is_embedded_again(shop, hurried, monkeypatch):
    monkeypatch.setattr(vector_census, "_LEAST_DEAD", 10)
    monkeypatch.setattr(vector_census, "_LOOK_SECONDS", 0)
    monkeypatch.setattr(vector_census, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(retention, "interval", lambda keep: 3600)
    monkeypatch.setattr(log, "KEEP_VERSIONS", dt.timedelta(minutes=1))
    with shop.running():
        shop.send(shop.product(100, "kettle"))
        folder = model_folder(shop.folder, shop.pipeline.model)
        for edition in range(8):
            shop.send(*(shop.product(key, f"lamp{key} edition{edition}") for key in range(20)))
            shop.settle()
        wait_until(lambda: read_coverage(folder).rows <= 1.5 * 21, "a collection")
        wait_until(lambda: sum(path.is_dir() for path in folder.iterdir()) == 1, "the old table to go")
        for text in ("kettle", "lamp3 edition7"):
            assert shop.search(text).results[0].why.vector == 1
    with shop.running():
        shop.settle()
    assert sum("edition" in text for text in shop.embedded()) == 8 * 20 + 1  # And one query.


@pytest.mark.parametrize("exact_up_to", [30_000, 100])
def test_a_collection_keeps_what_is_asked_for_or_added_while_it_works(tmp_path, monkeypatch, exact_up_to):
    monkeypatch.setattr(vector_view, "EXACT_UP_TO", exact_up_to)
    vectors = np.random.default_rng(0).normal(size=(1001, 32)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    writer, reader = VectorWriter(tmp_path, vectors[0]), VectorReader(tmp_path)
    writer.add(range(1000), vectors[:1000], "text", [(1, 1000)])
    before = read_coverage(tmp_path)

    def wanted():
        assert writer.has(999)
        writer.append([1000], vectors[1000:], "text", [(1001, 1001)])
        return np.arange(300)

    writer.collect(wanted)
    assert list(reader.nearest(before, vectors[500], 1)) == [500]  # A search that began before.
    after, kept = read_coverage(tmp_path), [*range(300), 999, 1000]
    found, values = reader.vectors(after, np.arange(1001))
    assert (np.flatnonzero(found).tolist(), after.done) == (kept, [(1, 1001)])
    assert (values == vectors[kept]).all()
    assert [next(iter(reader.nearest(after, vectors[at], 1))) for at in (7, 999, 1000)] == [7, 999, 1000]
    assert [VectorWriter(tmp_path, vectors[0]).has(at) for at in (7, 500, 1000)] == [True, False, True]


def test_a_small_collection_stores_its_vectors_twice_only_after_the_old_table_has_gone(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_view, "_ROWS_PER_APPEND", 100)
    vectors = np.random.default_rng(0).normal(size=(1000, 32)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    writer = VectorWriter(tmp_path, vectors[0])
    writer.add(range(1000), vectors, "text", [(1, 1000)])
    writer.collect(lambda: np.arange(600))

    def stored():
        return lance.open_table(tmp_path / read_coverage(tmp_path).table).count_rows()

    assert (stored(), writer.is_untidy) == (0, False)
    monkeypatch.setattr(vector_view, "_KEEP_VERSIONS", dt.timedelta(0))
    assert writer.is_untidy
    writer.tidy()
    assert (stored(), sum(path.is_dir() for path in tmp_path.iterdir())) == (600, 1)


def test_vectors_are_collected_once_a_third_have_been_dead_for_a_minute(monkeypatch):
    text = SimpleNamespace(mark=SimpleNamespace(recipe="any", serial=1), count=lambda serials: 10_000)
    census = vector_census.Census()

    def is_due(second, rows):
        monkeypatch.setattr(vector_census, "time", SimpleNamespace(monotonic=lambda: second))
        return census.is_due(text, rows)

    looks = [(0, 15_000), (100, 15_000), (110, 15_001), (155, 15_001), (160, 15_001), (170, 15_001)]
    assert [second for second, rows in looks if is_due(second, rows)] == [160]


def test_a_failed_compaction_is_shown_while_changes_go_on_and_is_tried_again(shop, monkeypatch, caplog):
    monkeypatch.setattr(log_care, "_APPENDS_PER_COMPACTION", 2)
    is_mended, compact = threading.Event(), lance.compact

    def failing(*arguments, **options):
        if not is_mended.is_set():
            raise RuntimeError("No space left on device (os error 28)")
        compact(*arguments, **options)

    monkeypatch.setattr(lance, "compact", failing)
    with shop.running(model="none"):
        shop.send(shop.product(1, "kettle"))
        shop.send(shop.product(2, "lamp"))
        fault = wait_until(lambda: read_status(shop.folder, shop.config).maintenance_error, "the fault")
        assert "Compaction failed" in fault
        assert "No space left" in caplog.text
        shop.send(shop.product(3, "stool"))
        assert shop.search("stool").results
        is_mended.set()
        wait_until(lambda: not read_status(shop.folder, shop.config).maintenance_error, "a compaction")
        assert lance.open_table(shop.folder.log).stats()["fragment_stats"]["num_fragments"] == 1

"""Looking vectors up and searching them, exactly and under the approximate index, while the writer moves on."""

import datetime as dt
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from wakeline.domain.errors import Unavailable
from wakeline.index.vectors import array as vector_array
from wakeline.index.vectors import reader as vector_reader
from wakeline.index.vectors import view as vector_view
from wakeline.index.vectors.reader import VectorReader
from wakeline.index.vectors.view import VectorWriter, read_coverage


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


class View:
    def __init__(self, path, vectors):
        self.path, self.vectors = path, vectors
        self.hashes = np.random.default_rng(2).integers(-(2**63), 2**63, len(vectors))
        self.writer, self.reader = VectorWriter(path, vectors[0]), VectorReader(path)

    def fill(self, end):
        start = self.writer.coverage.rows
        self.writer.add(self.hashes[start:end].tolist(), self.vectors[start:end], "g", [])
        return read_coverage(self.path)

    def check(self, coverage):
        """The reader may know of later rows than the coverage does."""
        asked = np.random.default_rng(3).integers(0, len(self.hashes), 4000)
        found, vectors = self.reader.vectors(coverage, self.hashes[asked])
        assert found[asked < coverage.rows].all()
        assert not found[asked >= read_coverage(self.path).rows].any()
        assert np.array_equal(vectors, self.vectors[asked[found]])
        cosine_of = dict(zip(self.hashes.tolist(), self.vectors @ self.vectors[coverage.rows - 1], strict=True))
        nearest = self.reader.nearest(coverage, self.vectors[coverage.rows - 1], 10)
        assert (len(nearest), next(iter(nearest))) == (10, self.hashes[coverage.rows - 1])
        assert nearest == pytest.approx({key: cosine_of[key] for key in nearest}, abs=1e-6)


@pytest.fixture
def view(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_view, "EXACT_UP_TO", 1000)
    monkeypatch.setattr(vector_reader, "_MOST_RECENT", 300)
    monkeypatch.setattr(vector_array, "_RESIDENT_BYTES", 1 << 18)
    return View(tmp_path, unit(np.random.default_rng(1).normal(size=(5200, 32))))


def test_lookups_and_exact_cosines_follow_appends_indexing_and_retraining(view):
    for end, indexed in ((500, 0), (501, 0), (1200, 1200), (2400, 2400), (2600, 2400), (5000, 5000)):
        coverage = view.fill(end)
        assert coverage.indexed == indexed
        view.check(coverage)


def test_nothing_held_or_nothing_asked_gives_empty_answers(view):
    empty = read_coverage(view.path)
    found, vectors = view.reader.vectors(empty, view.hashes[:2])
    assert (found.tolist(), vectors.shape) == ([False, False], (0, 32))
    assert view.reader.nearest(empty, view.vectors[0], 5) == {}
    found, vectors = view.reader.vectors(view.fill(10), view.hashes[:0])
    assert (found.shape, vectors.shape) == ((0,), (0, 32))


@pytest.mark.parametrize("rows", [900, 1200])
def test_ties_go_to_the_lowest_hash(view, rows):
    view.vectors[3:900:60] = view.vectors[3]
    nearest = view.reader.nearest(view.fill(rows), view.vectors[3], 5)
    assert list(nearest) == sorted(view.hashes[3:900:60].tolist())[:5]


@pytest.mark.filterwarnings("ignore:optimize")
def test_a_stale_coverage_is_answered_after_its_version_is_removed(view, monkeypatch):
    monkeypatch.setattr(vector_view, "_KEEP_VERSIONS", dt.timedelta(0))
    stale = view.fill(1200)
    view.check(stale)
    view.fill(5000)
    view.check(stale)


def test_threads_read_while_the_writer_appends_and_compacts(view, monkeypatch):
    monkeypatch.setattr(vector_view, "_APPENDS_PER_COMPACTION", 3)
    with ThreadPoolExecutor(3) as pool:
        checks = []
        for end in range(400, 5200, 400):
            coverage = view.fill(end)
            checks += [pool.submit(view.check, coverage) for _ in range(3)]
    for check in checks:
        check.result()


def test_a_folder_without_the_flat_copy_is_read_and_its_next_writer_makes_one(view):
    for end in (1200, 1300):
        folder = view.path / view.fill(end).table
        saved = json.loads((view.path / "coverage.json").read_text())
        del saved["copied"]
        (view.path / "coverage.json").write_text(json.dumps(saved))
        for name in ("hashes.i64", "vectors.f32"):
            (folder / name).unlink(missing_ok=True)
        view.check(read_coverage(view.path))
    view.writer = VectorWriter(view.path, view.vectors[0])
    view.check(view.fill(1400))
    assert (folder / "vectors.f32").read_bytes().startswith(view.vectors[:1400].tobytes())


def test_rows_written_just_before_a_crash_are_copied_again(view):
    view.fill(100)
    saved = (view.path / "coverage.json").read_bytes()
    folder = view.path / view.fill(200).table
    (view.path / "coverage.json").write_bytes(saved)
    (folder / "vectors.f32").write_bytes(view.vectors[:100].tobytes() + bytes(200 * 32 * 4 + 1))
    view.writer = VectorWriter(view.path, view.vectors[0])
    view.check(view.fill(210))


def test_a_replaced_table_is_reported_and_never_mixed_with_the_new_one(view):
    view.check(view.fill(50))
    stale = view.fill(100)
    view.vectors = -view.vectors
    view.writer = VectorWriter(view.path, view.vectors[0])
    with pytest.raises(Unavailable, match="replaced"):
        view.reader.vectors(stale, view.hashes)
    view.check(view.fill(20))


@pytest.mark.parametrize("dimensions", [100, 128])
def test_recall_holds_after_the_index_has_grown_fourfold_with_another_kind_of_vector(tmp_path, monkeypatch, dimensions):
    monkeypatch.setattr(vector_view, "EXACT_UP_TO", 1000)
    rng = np.random.default_rng(4)

    def kind(count):
        """As embeddings do, they lean one way and vary mostly along a few directions."""
        lean, directions = rng.normal(size=dimensions), rng.normal(size=(24, dimensions))
        return unit(3 * lean + rng.normal(size=(count, 24)) @ directions + 2 * rng.normal(size=(count, dimensions)))

    first, later = kind(2050), kind(5950)
    view = View(tmp_path, np.concatenate([first[50:], later[50:]]))
    view.fill(2000)
    coverage = view.fill(7900)
    assert (coverage.trained_on, coverage.indexed) == (2000, 7900)
    hits = [
        np.isin(view.hashes[np.argsort(view.vectors @ query)[-10:]], list(view.reader.nearest(coverage, query, 10)))
        for query in (*first[:50], *later[:50])
    ]
    assert np.mean(hits) >= 0.95

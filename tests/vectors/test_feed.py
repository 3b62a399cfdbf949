"""Live changes against a backlog, with an endpoint whose answers the test holds back."""

import threading
import time

import numpy as np
import pytest

from tests.servers.process import wait_until
from tests.vectors.test_vectors import shop  # noqa: F401
from wakeline.index import spans
from wakeline.index.vectors import view as vector_view
from wakeline.index.vectors.allowance import Allowance
from wakeline.index.vectors.view import VectorWriter, model_folder, read_coverage

# ruff: noqa: F811


@pytest.fixture
def held(shop):
    """Requests for old rows wait until this is set."""
    release = threading.Event()
    shop.endpoint.refuse = lambda texts: None if "old" not in " ".join(texts) or release.wait(120) else 500
    yield release
    release.set()


def old_rows(shop, keys):
    return shop.stream.snapshot(products=[{"id": key, "name": f"old item {key}", "price": 1} for key in keys])


def coverage(shop):
    return read_coverage(model_folder(shop.folder, shop.pipeline.model))


def begin_backfill(shop):
    """Returns a text that the endpoint is holding."""
    shop.send(*old_rows(shop, range(300)))
    requests = shop.endpoint.requests
    return wait_until(lambda: next((text for texts in requests for text in texts if "old" in text), None), "a request")


def test_a_live_change_gets_its_vector_while_a_batch_of_the_backlog_hangs(shop, held):
    with shop.running():
        begin_backfill(shop)
        shop.send(shop.product(1000, "kettle"))
        wait_until(lambda: coverage(shop).rows, "the change's vector")
        assert shop.embedded() == ["kettle"]
        held.set()
        shop.settle()
    assert len(shop.embedded()) == len(set(shop.embedded())) == 301


def test_a_live_change_overtakes_rows_that_were_loaded_after_it(shop, held):
    with shop.running(model="none"):
        shop.stream.clock = time.time_ns()
        shop.send(shop.product(1000, "kettle"))
        shop.send(*(shop.stream.incremental("parts", id=key, name=f"old item {key}") for key in range(300)))
    with shop.running():
        wait_until(lambda: coverage(shop).rows, "the change's vector")
        assert shop.embedded() == ["kettle"]
        held.set()


def test_a_text_that_the_backlog_is_embedding_is_neither_sent_again_nor_done_early(shop, held):
    with shop.running():
        twin = begin_backfill(shop)
        shop.send(shop.product(1000, twin))
        shop.send(shop.product(1001, "kettle"))
        wait_until(lambda: "kettle" in shop.embedded(), "the later change")
        assert shop.vectors().pending >= 301
        held.set()
        shop.settle()
    assert shop.embedded().count(twin) == 1


def test_vectors_are_written_while_the_index_is_trained(shop, monkeypatch):
    training, release, tidy = threading.Event(), threading.Event(), VectorWriter.tidy
    monkeypatch.setattr(vector_view, "EXACT_UP_TO", 280)
    monkeypatch.setattr(VectorWriter, "tidy", lambda view: (training.set(), release.wait(120), tidy(view)))
    with shop.running():
        shop.send(*old_rows(shop, range(300)))
        assert training.wait(120)
        shop.send(shop.product(1000, "kettle"))
        shop.settle()
        assert (coverage(shop).rows, coverage(shop).indexed) == (301, 0)
        release.set()
        wait_until(lambda: coverage(shop).indexed == 301, "the index")
        assert shop.search("kettle").results[0].why.vector == 1


@pytest.mark.parametrize("lost", [False, True])
def test_rows_that_the_table_never_got_outlive_a_crash_or_are_pending_again(tmp_path, monkeypatch, lost):
    monkeypatch.setattr(vector_view, "_MOST_UNSORTED", 1)
    vectors, hashes = np.eye(5, dtype=np.float32), [7, -(2**63), 2**63 - 1, 3, -4]
    writer = VectorWriter(tmp_path, vectors[0])
    writer.add(hashes[:2], vectors[:2], "g", [(1, 2)])
    writer.append(hashes[2:4], vectors[2:4], "g", [(3, 4)])
    writer.append(hashes[4:], vectors[4:], "g", [(5, 5)])
    assert all(map(writer.has, hashes)) and not writer.has(2**63 - 2)
    if lost:
        (tmp_path / writer.coverage.table / "vectors.f32").unlink()
    writer, kept = VectorWriter(tmp_path, vectors[0]), 2 if lost else 5
    assert [text_hash for text_hash in hashes if writer.has(text_hash)] == hashes[:kept]
    assert writer.coverage.done == ([] if lost else [(1, 5)])
    writer.tidy()
    stored = writer._table.to_arrow().sort_by("row")
    assert (stored["hash"].to_pylist(), stored["vector"].to_pylist()) == (hashes[:kept], vectors[:kept].tolist())


def test_spans_without_others():
    assert spans.without([(2, 9), (12, 13)], [(20, 30), (4, 5), (9, 12)]) == [(2, 3), (6, 8), (13, 13)]
    assert spans.without([], [(1, 2)]) == []


def test_a_trickle_keeps_full_priority_however_slowed_and_a_stream_gives_way_while_it_lasts():
    now = [0.0]
    allowance = Allowance(lambda: now[0])

    def urgencies(demand, seconds):
        def embed(urgency):
            now[0] += seconds
            return urgency

        return [allowance.run(embed, 100, demand) for _ in range(50)]

    urgencies(1, 0.01)  # It learns the model's speed.
    assert set(urgencies(100, 0.1) + urgencies(100, 3)) == {"awaited"}
    assert set(urgencies(1000, 0.1)[10:]) == {"fresh"}
    assert urgencies(100, 3)[-1] == "awaited"

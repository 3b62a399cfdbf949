"""Search `as_of` a time, and the life of the views that serve it."""

import random
import stat
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from tests.embedding_endpoint import EmbeddingEndpoint
from tests.mirror import MODELS
from tests.ranking.library import Library, filler, knowing, name_of, paragraph
from tests.servers.process import wait_until
from wakeline.domain import times
from wakeline.domain.change import Batch, Delete, Provenance
from wakeline.domain.errors import Unavailable
from wakeline.domain.version import Version
from wakeline.index.side import scratch, view
from wakeline.index.text.view import TextReader
from wakeline.serving import side_views
from wakeline.serving.access import grant_named
from wakeline.serving.service import Service

CONFIG = """
[tables.reviews]
borrow = ["product_id.name"]
[tokens.reader]
secret = "0123456789abcdef"
collections = ["products"]
"""
WORDS = ["kettle", "lamp", "steel", "brass", "quiet", "leaks"]
SEARCHES = [{"query": "steel kettle", "follow": True}, {"query": "lantern leaks", "limit": 30}, {"query": "zeppelin"}]
STEPS = 4


def day(number):
    return 1_700_000_000_000_000 + number * 86_400_000_000


def live_through(path, steps, endpoint=None):
    library = Library(path, CONFIG)
    for step in range(steps):
        chance = random.Random(step)

        def words(chance=chance, step=step):
            return f"{' '.join(chance.sample(WORDS, 2))} {filler(chance.random(), 2)} {'zeppelin' * (step == 2)}"

        products, reviews = (chance.sample(range(20), 3 if step else 20) for _ in range(2))
        library.add("products", [{"id": key, "name": words()} for key in products], at=day(step))
        rows = [{"id": key, "product_id": chance.randrange(20), "body": words()} for key in reviews]
        library.add("reviews", rows, at=day(step))
        library.write({f"{step % 2}.md": [paragraph(step, words()), paragraph(-step)]}, at=day(step))
        gone = Delete("shop.products", Version(), Provenance(committed_at=day(step)), {"id": chance.randrange(20)})
        library.writer.commit(Batch("shop", [gone]))
        if not step:
            library.relate("reviews", product_id="products")
        library.embed(endpoint) if endpoint else library.derive()
    return library


def opened(library):
    service = Service(library.folder, library.config, MODELS)
    service.warm_up()
    return service


def results(service, step=None):
    when = {} if step is None else {"as_of": times.iso(day(step))}
    replies = (service.call("search", arguments | when) for arguments in SEARCHES)
    return [reply.model_dump(include={"results", "omitted"}) for reply in replies]


@pytest.fixture(scope="module", params=[False, True], ids=["words", "vectors"])
def history(request, tmp_path_factory):
    """An index, and the results of ones that stopped after each step."""
    with EmbeddingEndpoint(knowing(lantern="lamp")) as endpoint:
        model = endpoint if request.param else None
        stopped = [live_through(tmp_path_factory.mktemp("index"), steps + 1, model) for steps in range(STEPS)]
        yield stopped[-1], [results(opened(library)) for library in stopped]


@pytest.fixture
def written(monkeypatch):
    """The ids of the records that side views analyse."""
    ids, sectioned = [], view.sectioned

    def counting(records, analyse):
        ids.extend(name_of(record.entry.id) for record in records)
        return sectioned(records, analyse)

    monkeypatch.setattr(view, "sectioned", counting)
    return ids


@pytest.mark.parametrize("seeded", [False, True])
def test_the_past_is_searched_as_an_index_that_stopped_then(history, seeded, monkeypatch, written):
    library, expected = history
    monkeypatch.setattr(view.SideView, "_is_worth_seeding", lambda *_: seeded)
    service = opened(library)
    assert results(service, 2) == expected[2]
    assert (len(written) < 20) == seeded
    assert [results(service, step) for step in (0, 3, 1)] == [expected[step] for step in (0, 3, 1)]
    assert len(set(map(repr, expected))) == STEPS


def test_callers_at_once_each_get_their_own_time(history):
    library, expected = history
    service, steps = opened(library), [*range(STEPS)] * 2
    with ThreadPoolExecutor(4) as callers:
        assert list(callers.map(lambda step: results(service, step), steps)) == [expected[step] for step in steps]


@pytest.mark.parametrize("live_view", ["behind", "ahead of its mark", "on another file system"])
def test_a_seed_is_mended_wherever_it_may_differ(tmp_path, live_view, monkeypatch):
    library = live_through(tmp_path, 2)
    expected = results(opened(library))
    library.add("products", [{"id": key, "name": "steel zeppelin"} for key in (1, 2, 99)], at=day(5))
    if live_view == "ahead of its mark":
        with library.text_feed() as feed:
            mark, logged = TextReader(library.folder.text).snapshot().mark, feed.poll()
            logged.mark = mark
            feed.write(feed.analyse(feed.keep_changed(feed.render(logged))))
    elif live_view == "on another file system":
        library.derive()
        monkeypatch.setattr("os.link", Mock(side_effect=OSError))
    library.delete("products", id=99)
    monkeypatch.setattr(view.SideView, "_is_worth_seeding", lambda *_: True)
    assert results(opened(library), 1) == expected


def test_the_cost_goes_with_the_changes(tmp_path, written):
    library = Library(tmp_path, CONFIG)
    library.add("products", [{"id": key, "name": filler(key), "stock": 1} for key in range(50)], at=day(0))
    library.add("products", [{"id": 7, "name": "kettle", "stock": 1}], at=day(2))
    assert not library.ask("search", query="kettle", as_of=times.iso(day(1))).results
    assert written == ["products/7"]
    library.ask("search", "reader", query="kettle")
    written.clear()
    library.add("products", [{"id": 7, "name": "kettle", "stock": 0}, {"id": 8, "name": "kettle", "stock": 1}])
    assert len(library.ask("search", "reader", query="kettle").results) == 2
    assert written == ["products/8"]


def test_recency_counts_back_from_the_time_asked_for(tmp_path):
    library = Library(tmp_path, "[search]\nrecency_weight = 1")
    library.add("products", {1: "kettle"}, at=day(0))
    assert library.ask("search", query="kettle", as_of=times.iso(day(30))).results[0].why.recency == 0.5


def test_a_long_build_goes_on_after_its_caller_is_told_to_come_back(tmp_path, monkeypatch):
    service, entered, allowed = opened(live_through(tmp_path, 1)), threading.Event(), threading.Event()
    add, grant = scratch.Scratch.add, grant_named(service.config, "reader")
    monkeypatch.setattr(scratch.Scratch, "add", lambda *given: (entered.set(), allowed.wait(), add(*given)))
    monkeypatch.setattr(side_views, "PATIENCE_SECONDS", 0.01)
    for _ in range(2):
        with pytest.raises(Unavailable) as refusal:
            service.call("search", {"query": "kettle"}, grant)
        assert entered.wait(60)
    assert (refusal.value.code, "0 of 19 records" in refusal.value.cause) == ("preparing", True)
    allowed.set()
    monkeypatch.setattr(side_views, "PATIENCE_SECONDS", 60)
    assert service.call("search", {"query": "kettle"}, grant).results


def test_a_failed_move_leaves_nothing_half_done(tmp_path, monkeypatch):
    library = live_through(tmp_path, 1)
    library.ask("search", "reader", query="kettle")
    library.add("products", {1: "zeppelin"})
    with monkeypatch.context() as patch:
        patch.setattr(scratch.Scratch, "commit", Mock(side_effect=OSError("No space left")))
        with pytest.raises(OSError, match="No space"):
            library.ask("search", "reader", query="zeppelin")
    assert [result.title for result in library.ask("search", "reader", query="zeppelin").results] == ["zeppelin"]


def test_folders_are_private_and_go_on_eviction_and_close(tmp_path, monkeypatch):
    library, temporary = live_through(tmp_path / "index", 1), tmp_path / "temporary"
    temporary.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setattr(side_views, "VIEWS_KEPT", 1)
    library.ask("search", "reader", query="kettle")
    (first,) = temporary.iterdir()
    assert stat.S_IMODE(first.stat().st_mode) == 0o700
    library.ask("search", query="kettle", as_of=times.iso(day(0)))
    wait_until(lambda: not first.exists(), "the evicted view's removal")
    assert list(temporary.iterdir())
    library.service().close()
    assert not list(temporary.iterdir())

"""Vectors trail the text: through the real flows, with an endpoint on loopback as the model."""

from contextlib import contextmanager

import pytest

from tests.debezium import Stream, write_log
from tests.embedding_endpoint import EmbeddingEndpoint, bag_of_words
from tests.mirror import MODELS, config_from
from tests.servers.process import wait_until
from wakeline.cli.sources import recorded_sources
from wakeline.flows import crew
from wakeline.flows import pipeline as pipelines
from wakeline.index.folder import IndexFolder
from wakeline.index.vectors.view import PROBE
from wakeline.ranking import vector_model
from wakeline.serving.service import Service
from wakeline.serving.status import read_status
from wakeline.shapes.search import SearchRequest


class Shop:
    def __init__(self, path, endpoint):
        self.path, self.endpoint, self.stream, self._logs = path, endpoint, Stream(), 0
        self.folder = IndexFolder(path / "index")
        self.config = config_from(f'[embedding]\nmodel = "m"\nendpoint = "{endpoint.url}"\nbatch_tokens = 64')

    @contextmanager
    def running(self, model=None, once=False):
        with pipelines.open_pipeline(self.folder, self.config, MODELS, model, once=once) as self.pipeline:
            self.searcher = Service(self.folder, self.config, MODELS)
            yield

    def send(self, *records):
        self._logs += 1
        self.pipeline.read(recorded_sources(self.config, [write_log(self.path / f"{self._logs}.jsonl", list(records))]))
        wait_until(lambda: self.pipeline.searchable, "the text")

    def product(self, key, name, price=1):
        return self.stream.update("products", id=key, name=name, price=price)

    def settle(self):
        wait_until(lambda: self.pipeline.settled, "the vectors")

    def search(self, query, **arguments):
        self.searcher.warm_up()
        return self.searcher.search(SearchRequest(query=query, **arguments))

    def vectors(self):
        return read_status(self.folder, self.config).vectors

    def embedded(self):
        return [text for text in self.endpoint.texts if text != PROBE]


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_model, "_RETRY_SECONDS", 0)
    with EmbeddingEndpoint() as endpoint:
        yield Shop(tmp_path, endpoint)


def test_no_text_is_embedded_twice_across_rows_changes_and_restarts(shop):
    with shop.running():
        shop.send(shop.product(1, "kettle"), shop.product(2, "kettle"), shop.product(3, "lamp"))
        shop.settle()
    with shop.running():
        shop.send(shop.product(1, "kettle", price=2), shop.product(3, "kettle"), shop.product(4, "lamp"))
        shop.settle()
    assert sorted(shop.embedded()) == ["kettle", "lamp"]


def test_turning_vectors_on_backfills_them_newest_first_in_batches_sized_by_tokens(shop):
    names = [f"item {key} " + "word " * 20 for key in range(60)]
    with shop.running(model="none"):
        shop.send(*(shop.product(key, name) for key, name in enumerate(names)))
    assert shop.endpoint.requests == []
    with shop.running():
        shop.settle()
    order = [int(text.split()[1]) for text in shop.embedded()]
    assert sorted(order) == list(range(60))
    assert min(order[:5]) > 45 > 15 > max(order[-5:])
    assert max(map(len, shop.endpoint.requests)) < 5


def test_text_search_works_while_the_endpoint_is_down_and_embedding_retries(shop):
    with shop.running():
        shop.send(shop.product(1, "steel kettle"))
        shop.settle()
        assert shop.search("kettle").results[0].why.vector > 0.5
        shop.endpoint.down = True
        shop.send(shop.product(2, "desk lamp"))
        wait_until(lambda: shop.vectors().error, "the failure to show")
        reply = shop.search("lamp")
        assert [result.key for result in reply.results] == [{"id": 2}]
        assert "by text alone" in reply.hints[0]
        assert shop.vectors().pending == reply.freshness.sources[0].pending_vectors == 1

        shop.endpoint.down = False
        shop.settle()
        reply = shop.search("lamp")
        assert (reply.results[0].why.vector > 0.5, reply.hints) == (True, [])


def test_a_run_that_is_meant_to_end_fails_if_vectors_cannot_be_made(shop, monkeypatch):
    monkeypatch.setattr(crew, "GIVE_UP_SECONDS", 0)
    shop.endpoint.status = 500
    with shop.running(once=True):
        shop.send(shop.product(1, "kettle"))
        shop.settle()
    assert "Text search works" in str(shop.pipeline.failures[0])
    assert shop.search("kettle").results[0].key == {"id": 1}


def test_a_pending_vector_does_not_push_its_record_down(shop):
    with shop.running():
        shop.send(shop.product(1, "kettle and cup"), shop.product(2, "lamp"))
        shop.settle()
        shop.endpoint.refuse = lambda texts: 503 if "kettle cup" in texts else None
        shop.send(shop.product(3, "kettle cup"))
        best = shop.search("cup kettle").results[0]
    assert (best.key, best.score, best.why.vector_pending) == ({"id": 3}, 1, True)


@pytest.mark.parametrize("change", ["name", "weights"])
def test_vectors_of_two_models_are_never_mixed(shop, change):
    with shop.running():
        shop.send(shop.product(1, "kettle"))
        shop.settle()
        shop.endpoint.embed = bag_of_words(salt="other")
        if change == "weights":
            shop.searcher = Service(shop.folder, shop.config, MODELS)
            assert "no longer the one" in shop.search("kettle").hints[0]
            shop.send(shop.product(2, "lamp"))
            shop.settle()
    with shop.running(model="other" if change == "name" else None):
        shop.send(shop.product(2, "lamp"))
        shop.settle()
        assert [shop.search(name).results[0].why.vector for name in ("kettle", "lamp")] == [1, 1]


def test_vectors_of_texts_that_are_gone_do_not_crowd_out_live_ones(shop):
    shop.config = config_from(f'[embedding]\nmodel = "m"\nendpoint = "{shop.endpoint.url}"')
    with shop.running():
        shop.send(*(shop.stream.insert("old", id=key, name=f"kettle {key}") for key in range(300)))
        shop.send(shop.product(1, "a far less alike kettle with many other words"))
        shop.settle()
        assert shop.search("kettle", collections=["products"]).results[0].why.vector > 0
        shop.send(shop.stream.truncate("old"))
        assert [result.why.vector > 0 for result in shop.search("kettle").results] == [True]

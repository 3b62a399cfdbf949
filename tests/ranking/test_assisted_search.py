"""The optional models as search uses them, and what it answers when they fail."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.ranking.library import filler, paragraph
from tests.ranking.scorers import install_scorers

RERANK = '[search.rerank]\nmodel = "fast"\n'
PLAIN = ["a.txt", "b.txt", "c.txt"]


class Scorer:
    def __init__(self, liked):
        self.liked, self.read = liked, []

    def score(self, query, texts):
        self.read += texts
        return [8.0 if self.liked in text else -8.0 for text in texts]


@pytest.fixture
def scorers(monkeypatch):
    return install_scorers(monkeypatch, fast=Scorer("vinegar"), deep=Scorer("lemon"))


class Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200 if self.server.reply else 503)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": {"content": self.server.reply}}]}).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def chat():
    with ThreadingHTTPServer(("127.0.0.1", 0), Chat) as server:
        server.requests, server.reply = [], None
        server.config = f'[search.llm]\nendpoint = "http://127.0.0.1:{server.server_port}/v1"\nmodel = "any"\n'
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def notes(library):
    said = {"a.txt": "Descale it.", "b.txt": "Descale it with lemon.", "c.txt": "Descale it with some white vinegar."}
    library.write({path: paragraph(path, sentence) for path, sentence in said.items()})
    library.add("products", {1: "steel kettle", 2: "old kettle for vinegar"})
    library.pad(documents=10)
    assert library.found("descale") == PLAIN
    return library


def test_the_reranker_reorders_documents_and_why_gives_its_score(notes, scorers):
    notes.configure(RERANK)
    hits = notes.hits("descale")
    assert list(hits) == ["c.txt", "a.txt", "b.txt"]
    assert hits["c.txt"].why.reranker > 0.9 > 0.1 > hits["a.txt"].why.reranker
    assert [result.title for result in notes.pages("descale", limit=1)] == ["c", "a", "b"]


def test_the_deep_tier_has_the_last_word(notes, scorers):
    notes.configure(RERANK + 'deep_model = "deep"\nweight = 5')
    assert notes.found("descale")[0] == "b.txt"


def test_rows_and_literal_queries_are_not_reranked(notes, scorers):
    notes.configure(RERANK)
    assert notes.found("kettle") == ["products/1", "products/2"]
    assert notes.found('"descale it"') == PLAIN
    assert scorers["fast"].read == []


def test_a_long_row_is_not_reranked(library, scorers):
    library.configure(RERANK)
    library.add("products", [{"id": key, "name": "kettle", "description": filler(key, 40)} for key in (1, 2)])
    assert [result.why.reranker for result in library.search("kettle").results] == [None, None]


@pytest.mark.parametrize("model", ["missing", "fast"])
def test_a_reranker_that_fails_leaves_the_order_and_says_so(notes, scorers, model):
    scorers["fast"].liked = None
    notes.configure(RERANK.replace("fast", model))
    reply = notes.search("descale")
    assert [result.key["path"] for result in reply.results] == PLAIN
    assert any("without an optional model" in hint for hint in reply.hints)


@pytest.mark.parametrize(("reply", "order"), [("[3, 2, 1]", PLAIN[::-1]), ("I cannot say.", PLAIN), (None, PLAIN)])
def test_a_chat_model_may_put_the_documents_in_order(notes, chat, reply, order):
    chat.reply = reply
    notes.configure(chat.config + "rerank = true")
    answer = notes.search("descale")
    assert [result.key["path"] for result in answer.results] == order
    assert any("without an optional model" in hint for hint in answer.hints) == (order == PLAIN)


def test_a_hypothetical_answer_finds_what_the_query_does_not(notes, endpoint, chat):
    chat.reply = "A steel kettle."
    notes.configure(chat.config)
    notes.embed(endpoint)
    assert ("products/1" in notes.found("teatime"), chat.requests) == (False, [])
    notes.configure(chat.config + "imagine = true")
    assert notes.found("teatime")[0] == "products/1"


def test_without_its_hypothetical_answer_a_query_still_has_its_vector(notes, endpoint, chat):
    notes.configure(chat.config + "imagine = true")
    notes.embed(endpoint)
    reply = notes.search("boiler")
    assert reply.results[0].id == "shop.products/1"
    assert any("without an optional model" in hint for hint in reply.hints)


def test_no_answer_is_imagined_for_an_index_without_vectors(notes, chat):
    notes.configure(chat.config + "imagine = true")
    assert (notes.found("descale"), chat.requests) == (PLAIN, [])


def test_splitting_gives_each_part_of_a_query_its_answer(library):
    library.add("notes", {key: f"descale copper whistling kettle {filler(key, key % 7)}" for key in range(14)})
    library.add("notes", {99: f"parking {filler(99, 5)}"})
    library.pad(300)
    query = "How do I descale a copper whistling kettle? And where is the parking?"
    assert "notes/99" not in library.found(query)
    library.configure("[search]\nsplit_queries = true")
    found = library.found(query)
    assert (found[0], "notes/99" in found, len(set(found))) == ("notes/0", True, 10)

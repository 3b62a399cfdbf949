"""An index of rows and documents from any number of sources, with vectors on request, driven in one thread."""

import random
import re
import threading
from contextlib import closing

from tests.embedding_endpoint import bag_of_words
from tests.mirror import MODELS, Mirror, config_from
from wakeline.connectors.pushed.rows import widened
from wakeline.domain.change import Batch, Delete, Provenance, Relate, Upsert
from wakeline.domain.document import DOCUMENT, GivenChunk, document, joined
from wakeline.domain.links import ForeignKey
from wakeline.domain.model import DEFAULT_MODEL
from wakeline.domain.schema import Column, Schema
from wakeline.domain.version import Version
from wakeline.index.text.view import TextWriter
from wakeline.index.vectors.feed import VectorFeed
from wakeline.index.vectors.model_choice import choose_model, model_spec
from wakeline.index.vectors.view import model_folder, read_coverage
from wakeline.serving.access import grant_named
from wakeline.serving.service import Service
from wakeline.shapes.search import SearchRequest

FILLER = [a + b + c for a in ("ba", "do", "fu", "gi", "ko", "mu") for b in ("la", "ro", "ni", "vu") for c in "bkmptx"]
"""Words that no query asks for."""


def filler(seed, words=12):
    return " ".join(random.Random(seed).choices(FILLER, k=words))


def paragraph(seed, sentence=""):
    return f"{sentence} {filler(seed, 25).capitalize()}.".strip()


def knowing(**meanings):
    """A model to which each of these words means the same as another."""
    embed = bag_of_words()
    return lambda texts: embed([re.sub(r"\w+", lambda w: meanings.get(w[0], w[0]), text.lower()) for text in texts])


def name_of(record_id):
    """`products/1` for a row, and the path for a document."""
    return record_id.partition(".")[2].removeprefix("documents/")


class Library(Mirror):
    def __init__(self, path, config=""):
        self.settings, self.model, self._search, self._derived = config, "", None, None
        super().__init__(path, config)

    def configure(self, config):
        self.settings, self._search = config, None
        self.restart(f"{config}\n{self.model}")

    def add(self, table, rows, *, source="shop", key=("id",), types=None, at=None):
        """`rows` is a list of rows, or names by their ids."""
        rows = [{"id": key, "name": name} for key, name in rows.items()] if isinstance(rows, dict) else list(rows)
        columns = widened(None, key, rows).columns
        schema = Schema(tuple(Column(c.name, (types or {}).get(c.name, c.type), c.nullable) for c in columns), key)
        self._upsert(source, table, schema, [{c.name: row.get(c.name) for c in columns} for row in rows], at)

    def write(self, documents, *, source="docs", at=None):
        """By path: a text, or passages, each a text or a heading and a text."""
        rows = []
        for path, parts in documents.items():
            if isinstance(parts, str):
                rows.append(document(path, "text", parts, []))
            else:
                chunks = [GivenChunk(p) if isinstance(p, str) else GivenChunk(p[1], [p[0]]) for p in parts]
                rows.append(document(path, "chunks", *joined(chunks)))
        self._upsert(source, "documents", DOCUMENT, rows, at)

    def pad(self, rows=60, documents=0):
        """Records that match nothing, beside which a word can be rare."""
        self.add("padding", {key: filler(key, 4) for key in range(9000, 9000 + rows)})
        self.write({f"padding{key}.txt": paragraph(f"padding{key}") for key in range(documents)})

    def delete(self, table, *, source="shop", **key):
        self.writer.commit(Batch(source, [Delete(f"{source}.{table}", Version(), Provenance(), key)]))

    def relate(self, table, **parents):
        """As a catalog does: each column refers to the `id` of a table."""
        keys = tuple(ForeignKey(f"shop.{table}", (c,), f"shop.{parent}", ("id",)) for c, parent in parents.items())
        self.writer.commit(Batch("shop", [Relate(f"shop.{table}", Version(), Provenance(), keys)]))

    def embed(self, endpoint=None):
        """Give every record its vectors: the endpoint's, or else the default model's."""
        if endpoint:
            self.model = f'[embedding]\nmodel = "m"\nendpoint = "{endpoint.url}"'
        else:
            self.model = f'[embedding]\nmodel = "{DEFAULT_MODEL}"'
        self.config, self._search = config_from(f"{self.settings}\n{self.model}"), None
        self.folder.remember(choice := choose_model(self.folder, self.config.embedding, None))
        self.derive()
        embedder = MODELS.embedder(model_spec(choice, self.config.embedding))
        with closing(TextWriter(self.folder.text, self.writer.head)) as text:
            feed, ended = VectorFeed(text, place := model_folder(self.folder, choice), embedder, 0), threading.Event()
            while read_coverage(place).pending(text.snapshot.mark):
                ended.clear()
                if (batches := feed.poll()) is None:
                    ended.wait(feed.patience)
                else:
                    feed.write(feed.embed(batches, ended.set))
            feed.finish()

    def service(self):
        """With the text view caught up."""
        if self._derived != (state := (self.writer, self.writer.head)):
            self.derive()
            self._derived = state
        if self._search is None:
            self._search = Service(self.folder, self.config, MODELS)
            self._search.warm_up()
        return self._search

    def search(self, query, **arguments):
        return self.service().search(SearchRequest(query=query, **arguments))

    def ask(self, tool, token=None, **arguments):
        """Any tool's reply, for the holder of the token of that name."""
        return self.service().call(tool, arguments, grant_named(self.config, token))

    def hits(self, query, **arguments):
        return {name_of(result.id): result for result in self.search(query, **arguments).results}

    def found(self, query, **arguments):
        return [name_of(result.id) for result in self.search(query, **arguments).results]

    def linked(self, query, **arguments):
        """The links that lifted each hit, as their kind, origin and way."""
        links = {name: hit.why.link for name, hit in self.hits(query, **arguments).items()}
        return {name: (k.kind, name_of(k.origin), k.via) for name, k in links.items() if k and k.kind != "feedback"}

    def pages(self, query, **arguments):
        """The results of every page."""
        reply = self.search(query, **arguments)
        results = list(reply.results)
        while reply.next_cursor:
            reply = self.search(query, cursor=reply.next_cursor, **arguments)
            results += reply.results
        return results

    def _upsert(self, source, table, schema, rows, at):
        origin = f"{source}.{table}", Version(), Provenance(committed_at=at), schema
        self.writer.commit(Batch(source, [Upsert(*origin, {c: row[c] for c in schema.key}, row) for row in rows]))

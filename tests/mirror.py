"""The real decoder, log and views, driven one batch at a time in the test's own thread."""

import math
import tomllib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from tests.debezium import Record
from wakeline.config import Config
from wakeline.connectors.debezium.decoder import Decoder
from wakeline.connectors.message import Fetch, Message
from wakeline.domain.entry import Entry, Kind
from wakeline.domain.names import is_named, short_name
from wakeline.domain.values import from_json
from wakeline.index.folder import IndexFolder
from wakeline.index.log.table import Log
from wakeline.index.text.feed import TextFeed
from wakeline.index.text.view import TextWriter
from wakeline.index.writer import Writer
from wakeline.serving import listings
from wakeline.serving.service import Service
from wakeline.serving.status import Status, read_status
from wakeline.shapes.search import SearchReply, SearchRequest
from wakeline.text.models import Models

MODELS = Models()


def config_from(toml: str) -> Config:
    return Config.model_validate(tomllib.loads(toml))


def _ending(record_id: str) -> str:
    collection, _, key = record_id.partition("/")
    return f"{short_name(collection)}/{key}"


class Mirror:
    def __init__(self, path: Path, config: str = "", prefix: str = "shop") -> None:
        self.folder, self.prefix, self._count = IndexFolder(path), prefix, 0
        Log.create(self.folder.log)
        self.folder.remember(None)
        self.restart(config)

    def restart(self, config: str | None = None) -> None:
        """Drop all that is in memory, as a crash does."""
        self.config = self.config if config is None else config_from(config)
        self.writer = Writer(self.folder, self.config.rules())
        state, source = self.writer.state(self.prefix), self.config.sources.get(self.prefix)
        self.decoder = Decoder(self.prefix, self.prefix, self.config.rules(), state, source)

    def feed(self, *records: Record | Message, complete: bool = True) -> None:
        """One batch. Without `complete`, other partitions may still hold older records."""
        messages = []
        for record in records:
            self._count += 1
            messages.append(record if isinstance(record, Message) else record.message(f"test:{self._count}"))
        self.writer.commit(self.decoder.decode(Fetch(messages, {}, math.inf if complete else 0)))

    @contextmanager
    def text_feed(self) -> Iterator[TextFeed]:
        view = TextWriter(self.folder.text, self.writer.head)
        feed = TextFeed(self.writer, view, MODELS.analyser, self.config)
        with closing(view), closing(feed):
            yield feed

    def derive(self) -> list[str]:
        with self.text_feed() as feed:
            return self.run(feed)

    def run(self, feed: TextFeed) -> list[str]:
        """Until it has caught up. Gives the ids of the records whose text was analysed."""
        analysed = []
        while not feed.caught_up:
            if logged := feed.poll():
                changed = feed.keep_changed(feed.render(logged))
                analysed += [record.entry.id for record in changed.records]
                feed.write(feed.analyse(changed))
        return analysed

    def search(self, query: str, **arguments: Any) -> SearchReply:
        self.derive()
        return Service(self.folder, self.config, MODELS).search(SearchRequest(query=query, **arguments))

    def found(self, query: str, **arguments: Any) -> list[str]:
        """The ends of the ids, such as `products/1`, best first. Not those that only a link brought."""
        results = self.search(query, **arguments).results
        return [_ending(result.id) for result in results if result.why.text or result.why.literal]

    def records(self) -> dict[str, dict]:
        """Values by id, as a reader in another process sees them."""
        return {record["id"]: from_json(bytes(record["values"])) for record in listings.records(self.folder, None)[1]}

    def tables(self) -> dict[str, list[dict]]:
        tables = defaultdict(list)
        for record in sorted(listings.records(self.folder, None)[1], key=lambda record: record["id"]):
            tables[record["collection"].removeprefix(f"{self.prefix}.")].append(from_json(bytes(record["values"])))
        return dict(tables)

    def rows(self, table: str) -> list[dict]:
        return [row for name, rows in self.tables().items() if is_named(name, table) for row in rows]

    def links(self, table: str) -> dict[str, dict[str, list[str]]]:
        """By the end of each id, the ends of the ids that it is linked to."""
        return {
            _ending(record["id"]): {via: list(map(_ending, ids)) for via, ids in record["links"].items()}
            for record in listings.records(self.folder, table, self.config.rules())[1]
        }

    def rejects(self) -> list[dict]:
        return sorted(listings.rejects(self.folder), key=lambda reject: reject["seq"])

    def status(self) -> Status:
        return read_status(self.folder, self.config)

    def log(self, kind: Kind | None = None) -> list[Entry]:
        log = Log(self.folder.log)
        return [entry for batch in log.read(0, log.head()) for entry in batch if kind in (None, entry.kind)]

"""What `reindex` would have to do, found by wording every record as it would. Nothing in the index changes."""

import random
from collections.abc import Iterator
from contextlib import closing, suppress

import numpy as np
from msgspec import Struct

from wakeline.config import Config
from wakeline.domain.entry import Kind
from wakeline.domain.names import short_hash
from wakeline.domain.values import from_json
from wakeline.index.folder import IndexFolder, ModelChoice
from wakeline.index.log.table import Log
from wakeline.index.records.catalog import Catalog
from wakeline.index.records.latest import Latest
from wakeline.index.records.links import Links, sides_of
from wakeline.index.records.links_view import LinksWriter
from wakeline.index.text.borrowing import Borrowing
from wakeline.index.text.sectioning import Worded
from wakeline.index.text.sections import embedded_text
from wakeline.index.text.wording import Wording
from wakeline.index.vectors.reader import VectorReader
from wakeline.index.vectors.view import Coverage, model_folder, read_coverage

_SAMPLE = 128


class Cost(Struct):
    records: int = 0
    chunks: int = 0
    vectors_reused: int = 0
    texts_to_embed: int = 0
    disk_bytes: int = 0
    """Needed beside the live views until the switch."""
    sample: list[str] = []
    """Of the texts to embed, chosen evenly."""


def cost_of(folder: IndexFolder, config: Config, model: ModelChoice | None) -> Cost:
    cost, seen, chance = Cost(), set[int](), random.Random(0)
    place = model_folder(folder, model) if model else folder.vectors
    reader, coverage = VectorReader(place), read_coverage(place) if model else Coverage()
    for records in _worded(folder, config):
        texts = [embedded_text(*passage) for record in records for passage in record.text.passages]
        cost.records, cost.chunks = cost.records + len(records), cost.chunks + len(texts)
        new = {text_hash: text for text in texts if model and (text_hash := short_hash(text)) not in seen}
        seen.update(new)
        found, _ = reader.vectors(coverage, np.array(list(new), np.int64))
        cost.vectors_reused += int(found.sum())
        for text in (text for text, is_found in zip(new.values(), found, strict=True) if not is_found):
            cost.texts_to_embed += 1
            if len(cost.sample) < _SAMPLE:
                cost.sample.append(text)
            elif (at := chance.randrange(cost.texts_to_embed)) < _SAMPLE:
                cost.sample[at] = text
    cost.disk_bytes = sum(_sizes(folder))
    return cost


def _sizes(folder: IndexFolder) -> Iterator[int]:
    """Without the vectors, whose size the model decides."""
    for path in folder.views.rglob("*"):
        with suppress(FileNotFoundError):  # A writer is at work.
            yield 0 if path.is_dir() or path.is_relative_to(folder.vectors) else path.stat().st_size


def _worded(folder: IndexFolder, config: Config) -> Iterator[list[Worded]]:
    latest, catalog = Latest(folder.latest, Log(folder.log)), Catalog.read(folder)
    graph = catalog.graph(config.rules())
    with closing(LinksWriter(None, latest)) as view:
        view.cover(sides_of(graph, {hop for own in graph.routes.values() for way in own.values() for hop in way.hops}))
        borrowing, wording = Borrowing(Links(graph, view, latest), latest), Wording(config, catalog, graph)
        for collection in graph.schemas:
            for entries in latest.scan(Kind.RECORD, collection):
                rows = [from_json(entry.body or "{}") for entry in entries]
                borrowing.fill(collection, rows)
                yield list(map(wording.worded, entries, rows))

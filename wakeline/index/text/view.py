"""The text view: one tantivy document for each section of each live record."""

import math
import secrets
import shutil
import threading
from collections.abc import Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, cast

import msgspec
import numpy as np
import tantivy
from msgspec import Struct
from msgspec.structs import replace
from numpy.typing import NDArray
from tantivy import FieldType, Query
from xxhash import xxh3_128_hexdigest

from wakeline.domain.entry import SourceProgress
from wakeline.domain.errors import WakelineError
from wakeline.domain.names import short_hash
from wakeline.domain.values import to_json
from wakeline.index.folder import read_small
from wakeline.index.spans import Spans
from wakeline.index.text import naming
from wakeline.index.text.schema import MARK, SCHEMA, any_of, filtered, one_of, term
from wakeline.index.text.sections import Section, Tally, shelf, size_of

_REMEMBERED_TERMS = 100_000

read_section = msgspec.json.Decoder(Section).decode


class Mark(Struct):
    """How far the view has come. It is a document in the view, so that the two are committed together."""

    generation: str = ""
    """New whenever the view is made from nothing, as serials then start again."""
    recipe: str = ""
    """Fingerprint of all that decides a record's text and terms."""
    ingredients: dict[str, int] = {}
    """Of the settings in the recipe, each by itself."""
    keyings: dict[str, int] = {}
    """Fingerprint of the foreign keys that each collection's records are indexed with."""
    dictionary: tuple[str, ...] = ()
    """What the terms were made with, and so what a query's must be."""
    seq: int = 0
    serial: int = 0
    sources: dict[str, SourceProgress] = {}
    outdated: dict[str, str] = {}
    """Collections that no longer follow their table or file, with the reason."""
    korean: bool = False
    """A server should load the Korean analyser before its first query."""
    tallies: dict[str, tuple[str, Tally]] = {}
    """Each collection's source and size."""


def inverse_frequency(frequency: int, size: int) -> float:
    return math.log(1 + (max(0, size - frequency) + 0.5) / (frequency + 0.5))


class TextSnapshot:
    """The view as of one commit."""

    counted_exactly: float = 20_000
    texts: NDArray[np.int64] | None = None
    """The hashes of its passages' texts, if it knows them."""

    def __init__(self, searcher: tantivy.Searcher) -> None:
        self.searcher = searcher
        marks = searcher.search(term("slot", MARK), 1, count=False).hits
        self.mark = msgspec.json.decode(self.stored(marks[0][1]), type=Mark) if marks else Mark()
        self.size = sum(tally.sections for _, tally in self.mark.tallies.values())
        self._frequencies: dict[tuple[str, str], int] = {}

    def frequency(self, value: str, field: str = "body") -> int:
        """How many live sections have a term. Among very many, the deleted ones are too few to matter."""
        if (count := self._frequencies.get((field, value))) is None:
            count = self.searcher.doc_freq(field, value)
            count = self.hits(term(field, value)) if 0 < count < self.counted_exactly else min(count, self.size)
            if len(self._frequencies) > _REMEMBERED_TERMS:
                self._frequencies = {}
            self._frequencies[field, value] = count
        return count

    def rarity(self, value: str) -> float:
        """Its inverse document frequency."""
        return self.rarity_of(self.frequency(value))

    def rarity_of(self, frequency: int) -> float:
        return inverse_frequency(frequency, self.size)

    def correction(self, value: str) -> float:
        """Of tantivy's own weight for a term, which counts deleted sections."""
        return 1.0

    def has_near(self, values: Sequence[str]) -> bool:
        """Some section has a term that is at most one letter, or one swap, away from one of these."""
        near = any_of(Query.fuzzy_term_query(SCHEMA, "body", value) for value in values)
        return bool(self.searcher.search(near, 1, count=False).hits)

    def bearers(self, name: str) -> int:
        return self.frequency(name, "names")

    @cached_property
    def partial(self) -> list[str]:
        """The collections that have partial sections."""
        partial, names = term("text_hash", 0), sorted(self.mark.tallies)
        return [name for name in names if self.hits(filtered(partial, term("collection", name)))]

    def hits(self, query: Query) -> int:
        result: Any = self.searcher.search(query, 1, count=True)
        return int(result.count)

    def digests(self, ids: Sequence[str]) -> dict[str, int]:
        """For those of the records that are here: the digest of the text that they have."""
        wanted = {short_hash(record_id): record_id for record_id in ids}
        query = filtered(one_of("record", wanted), term("first", True))
        addresses = [address for _, address in self.searcher.search(query, len(ids) + 1, count=False).hits]
        records: list[Any] = self.searcher.fast_field_values("record", addresses)
        digests: list[Any] = self.searcher.fast_field_values("digest", addresses)
        return dict(zip(map(wanted.__getitem__, records), digests, strict=True))

    def sections(self, ids: Sequence[str]) -> Iterator[Section]:
        return self.matching(one_of("slot", [_slot(i) for i in ids]))

    def matching(self, query: Query) -> Iterator[Section]:
        hits = self.searcher.search(query, self.hits(query) + 1, count=False).hits
        # In the order of the store, whose blocks are compressed.
        addresses = sorted((address for _, address in hits), key=attrgetter("segment_ord", "doc"))
        return (read_section(self.stored(address)) for address in addresses)

    def newest(self, spans: Spans, limit: int) -> Iterator[Section]:
        """The sections with the highest serials within the spans, highest first."""
        hits = self.searcher.search(_serials(spans), limit, count=False, order_by_field="serial").hits
        return (read_section(self.stored(address)) for _, address in hits)

    def count(self, spans: Spans, source: str | None = None) -> int:
        """How many chunks the sections within the spans have."""
        if not spans:
            return 0
        query = filtered(_serials(spans), term("source", source)) if source else _serials(spans)
        return int(self.searcher.aggregate(query, {"chunks": {"sum": {"field": "vectors"}}})["chunks"]["value"] or 0)

    def stored(self, address: tantivy.DocAddress) -> bytes:
        return bytes(self.searcher.doc(address)["stored"][0])


class TextReader:
    """Follows a view that this or another process writes, and that may not exist yet."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._meta = folder, folder / "meta.json"
        self._lock = threading.Lock()
        self._commit: bytes | None = None
        self._directory = 0
        self._index = tantivy.Index(SCHEMA)
        self._snapshot = TextSnapshot(self._index.searcher())

    def snapshot(self) -> TextSnapshot:
        with self._lock:
            try:
                commit = read_small(self._meta)
                directory = self._directory if commit == self._commit else self.folder.stat().st_ino
            except FileNotFoundError:
                return self._snapshot
            if commit != self._commit:
                self._follow(commit, directory)
            return self._snapshot

    def snapshot_or_fault(self) -> tuple[TextSnapshot, list[str]]:
        """For a report, which is needed most when the view is damaged. The snapshot is then empty."""
        try:
            return self.snapshot(), []
        except WakelineError as error:
            return self._snapshot, [str(error)]

    def _follow(self, commit: bytes, directory: int) -> None:
        """While a view is damaged, or is being made again, the last good commit answers."""
        try:
            if directory != self._directory:
                self._index, self._directory = self._open(), directory
            self._index.reload()
            snapshot = TextSnapshot(self._index.searcher())
        except (ValueError, OSError):
            if self._commit is not None:
                return
            cause = "The index's text view is damaged, or was made by another version."
            raise WakelineError(cause, "Run `wakeline sync` or `reindex`, which make it again from the log.") from None
        if snapshot.mark.recipe or snapshot.mark.generation == self._snapshot.mark.generation or not self._is_whole:
            self._snapshot = snapshot
        self._commit = commit

    @property
    def _is_whole(self) -> bool:
        return bool(self._snapshot.mark.recipe)

    def _open(self) -> tantivy.Index:
        index = tantivy.Index.open(str(self.folder))
        if index.schema != SCHEMA:
            raise ValueError
        index.config_reader("manual")
        return index


class TextWriter:
    def __init__(self, folder: Path, log_head: int) -> None:
        try:
            self._open(folder)
            usable = self.snapshot.mark.seq <= log_head and self.snapshot.mark.generation
        except ValueError:  # Damaged, or laid out by another version. The log has all that it held.
            usable = False
        if not usable:
            # Moved aside first, as a thread of the index that was just opened may yet make a lock file in it.
            shutil.rmtree(unusable := folder.with_name(f"{folder.name}.unusable"), ignore_errors=True)
            folder.rename(unusable)
            self._open(folder)
            shutil.rmtree(unusable, ignore_errors=True)
        self._writer = self._index.writer(64_000_000, 1)
        mark = self.snapshot.mark
        self._serial = mark.serial
        self._tallies = {name: (source, replace(tally)) for name, (source, tally) in mark.tallies.items()}
        if not usable:
            self.commit(Mark(generation=secrets.token_hex(8)))

    def _open(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._index = tantivy.Index(SCHEMA, str(folder))
        self._index.config_reader("manual")
        self.snapshot = TextSnapshot(self._index.searcher())

    def remove(self, ids: Sequence[str]) -> None:
        """Records that the last commit has."""
        self._remove("slot", [_slot(record_id) for record_id in ids])

    def remove_hashed(self, records: Sequence[int]) -> None:
        """By the `short_hash` of their ids."""
        self._remove("record", records)

    def _remove(self, field: str, values: Sequence[object]) -> None:
        if not values:
            return
        searcher, query = self.snapshot.searcher, one_of(field, values)
        found: Any = searcher.search(query, len(values), count=True)
        hits = found.hits if found.count <= len(values) else searcher.search(query, found.count, count=False).hits
        addresses = [address for _, address in hits]
        tallies: dict[Any, Tally] = {short_hash(name): tally for name, (_, tally) in self._tallies.items()}
        owners, sizes = (searcher.fast_field_values(name, addresses) for name in ("owner", "size"))
        for owner, size in zip(owners, sizes, strict=True):
            tallies[owner].count(cast(int, size), -1)
        for value in values:
            self._writer.delete_documents_by_term(field, value)

    def drop(self, collection: str) -> None:
        self._tallies.pop(collection, None)
        self._writer.delete_documents_by_term("collection", collection)

    def add(self, sections: list[Section], digest: int) -> None:
        """The sections of one record."""
        if (held := self._tallies.get(sections[0].collection)) is None:
            held = self._tallies[sections[0].collection] = sections[0].source, Tally()
        owner = short_hash(sections[0].collection)
        for section in sections:
            document, size = _searchable(section), size_of(section)
            held[1].count(size)
            document["owner"], document["size"] = owner, size
            if section.number == 0:
                document["first"], document["digest"] = True, digest
            if hashes := [passage.text_hash for passage in section.passages if passage.text_hash]:
                section.serial = self._serial = self._serial + 1
                document["serial"], document["text_hash"], document["vectors"] = section.serial, hashes, len(hashes)
            elif section.is_partial:
                document["text_hash"] = 0
            self._add(document, section)

    def _add(self, document: dict[str, object], stored: Section | Mark) -> None:
        """As JSON, which is one call into tantivy instead of one for each field."""
        document["stored"] = msgspec.json.encode(stored)
        self._writer.add_json(to_json(document))

    def commit(self, mark: Mark) -> None:
        self._tallies = {name: held for name, held in self._tallies.items() if held[1].sections}
        self._writer.delete_documents_by_term("slot", MARK)
        self._add({"slot": MARK}, replace(mark, serial=self._serial, tallies=self._tallies))
        self._writer.commit()
        self._index.reload()
        self.snapshot = TextSnapshot(self._index.searcher())

    def close(self) -> None:
        self._writer.wait_merging_threads()


def _searchable(section: Section) -> dict[str, object]:
    record = short_hash(section.id)
    names = section.names + section.keys
    for passage in section.passages if section.is_document else ():
        names += [*passage.names, *(naming.within(section.id, name) for name in passage.names)]
    return {
        "slot": _slot(section.id),
        "record": record,
        "number": section.number,
        "dated": section.dated,
        "onward": section.onward[1],
        "lot": (record + section.number) % 4096 / 4096e3,
        "collection": section.collection,
        "source": section.source,
        "shelf": shelf(section.source, section.is_document),
        "body": " ".join([section.title_terms, section.label_terms, *(passage.terms for passage in section.passages)]),
        "names": " ".join([*names, *naming.openings(names)]),
        "references": " ".join(key for _, key in section.references),
    }


def _slot(record_id: str) -> str:
    """An id may be longer than a term can be."""
    return xxh3_128_hexdigest(record_id.encode())


def _serials(spans: Spans) -> Query:
    return any_of(Query.range_query(SCHEMA, "serial", FieldType.Integer, low, high) for low, high in spans)

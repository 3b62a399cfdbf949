"""The small part of the index that is held in memory: collections, schemas, and how far each source has come."""

from collections.abc import Iterable
from operator import attrgetter

from msgspec.json import decode

from wakeline.domain.entry import Collection, Entry, Kind, SchemaChange, SourceProgress
from wakeline.domain.links import Graph
from wakeline.domain.rules import Rules
from wakeline.domain.schema import Schema
from wakeline.index.folder import IndexFolder
from wakeline.index.log.table import Log
from wakeline.index.records.latest import Folded

_shape = attrgetter("fingerprint", "references", "dropped")


class Catalog:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.collections: dict[str, Collection] = {}
        self.schemas: dict[str, Schema] = {}
        self.schema_changes: dict[str, tuple[int, SchemaChange]] = {}
        """By entry id, each with its place in the log."""
        self.sources: dict[str, SourceProgress] = {}
        self.absorb(entries)

    @classmethod
    def read(cls, folder: IndexFolder) -> "Catalog":
        log = Log(folder.log)
        return cls(Folded(folder.latest).catalog_entries(log, log.head()))

    def copy(self) -> "Catalog":
        copied = Catalog()
        vars(copied).update({name: dict(part) for name, part in vars(self).items()})
        return copied

    def absorb(self, entries: Iterable[Entry]) -> bool:
        """True if the graph may have changed."""
        reshaped = False
        for entry in entries:
            if entry.kind == Kind.RECORD or entry.body is None:
                continue
            if entry.kind == Kind.COLLECTION:
                collection = decode(entry.body, type=Collection)
                known = self.collections.get(collection.name)
                reshaped |= known is None or _shape(known) != _shape(collection)
                self.collections[collection.name] = collection
            elif entry.kind == Kind.SCHEMA:
                self.schemas[str(entry.fingerprint)] = decode(entry.body, type=Schema)
            elif entry.kind == Kind.SCHEMA_CHANGE:
                self.schema_changes[entry.id] = entry.seq, decode(entry.body, type=SchemaChange)
            elif entry.kind == Kind.SOURCE:
                self.sources[entry.source] = decode(entry.body, type=SourceProgress)
        return reshaped

    def graph(self, rules: Rules) -> Graph:
        live = self.live_collections()
        schemas = {collection.name: self.schemas[str(collection.fingerprint)] for collection in live}
        return Graph(schemas, (key for collection in live for key in collection.references), rules)

    def changes_in_order(self) -> list[tuple[int, SchemaChange]]:
        """The schema changes, oldest first, each with its place in the log."""
        return sorted(self.schema_changes.values(), key=lambda logged: logged[0])

    def live_collections(self) -> list[Collection]:
        return [collection for _, collection in sorted(self.collections.items()) if not collection.dropped]

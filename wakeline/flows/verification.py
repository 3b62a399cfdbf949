"""Comparing an index with a source, beside the process that writes it, if one does."""

import time
from contextlib import closing

from msgspec import Struct

from wakeline.config import Config, SourceConfig
from wakeline.connectors.direct.plan import Planner
from wakeline.domain.entry import Kind
from wakeline.domain.values import from_json
from wakeline.flows.comparison import Comparison, Verdict, digest
from wakeline.flows.origins import DatabaseOrigin, FolderOrigin, Keys, Origin, Show
from wakeline.index.folder import IndexFolder
from wakeline.index.log.table import Log
from wakeline.index.records.catalog import Catalog
from wakeline.index.records.latest import Latest
from wakeline.index.requests import catch_up

_ROUNDS = 4
_DEBEZIUM_SECONDS = 2
"""Nothing says when Debezium has caught up with its database."""


class Report(Struct):
    source: str
    followed: bool
    """If no process follows the source, all that it has changed since the last sync is a difference."""
    collections: list[Verdict]
    not_compared: dict[str, str]
    """Collections of the index, each with the reason."""

    @property
    def equal(self) -> bool:
        return not self.not_compared and not any(verdict.differences for verdict in self.collections)


def verify(folder: IndexFolder, config: Config, name: str, source: SourceConfig, show: Show) -> Report:
    origin: Origin
    if source.kind == "folder":
        origin = FolderOrigin(name, source, config, folder, show)
    else:
        origin = DatabaseOrigin(Planner(name, source, config.rules()), show)
    verdicts: dict[str, Verdict] = {}
    waiting: list[str] | None = None
    with closing(Comparison()) as comparison:
        for _ in range(_ROUNDS):
            head, indexed = Log(folder.log).head(), _indexed(folder, name)
            existing = origin.read(comparison, waiting, indexed)
            if source.kind == "kafka":
                followed = catch_up(folder, name, None, time.time() + _DEBEZIUM_SECONDS)
            else:
                followed = catch_up(folder, name, ())
            latest = Latest(folder.latest, Log(folder.log))
            compared = sorted({*(waiting or [*existing, *indexed])} - origin.unreadable.keys())
            done, total = (
                0,
                sum(each.records for each in Catalog.read(folder).live_collections() if each.name in compared),
            )
            for collection in compared:
                for entries in latest.scan(Kind.RECORD, collection, deleted=True):
                    done += sum(not entry.deleted for entry in entries)
                    show(f"Comparing {name}", done, max(1, total - done))
                    digests = ((e.id, None if e.deleted else digest(from_json(e.body or "{}")), e.seq) for e in entries)
                    comparison.add_records(collection, digests)
                verdicts[collection] = comparison.end_round(collection, head, at_once=not followed)
            show(f"Comparing {name}", done, 0)
            if not (waiting := [collection for collection in compared if verdicts[collection].changing]):
                break
    skipped = {collection: reason for collection, reason in origin.unreadable.items() if collection in indexed}
    return Report(name, followed, list(verdicts.values()), skipped)


def _indexed(folder: IndexFolder, source: str) -> Keys:
    catalog = Catalog.read(folder)
    ours = (collection for collection in catalog.live_collections() if collection.source == source)
    return {collection.name: catalog.schemas[str(collection.fingerprint)].key for collection in ours}

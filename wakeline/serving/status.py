"""The state of an index: lag, counts, schema changes and errors."""

from typing import Any

from pydantic import BaseModel, Field

from wakeline.config import Config
from wakeline.domain import times
from wakeline.domain.entry import SourceProgress
from wakeline.index import generations
from wakeline.index.activity import SourceActivity, read_activity
from wakeline.index.folder import IndexFolder
from wakeline.index.log.purged import purge_warnings
from wakeline.index.records.catalog import Catalog
from wakeline.index.text.view import TextReader
from wakeline.serving.config_warnings import access_warnings, config_warnings, reindex_warnings
from wakeline.serving.freshness import freshness
from wakeline.shapes.common import SourceFreshness


class SourceStatus(SourceFreshness):
    records: int
    rejects: int
    notices: list[str]
    changes: int = Field(description="Committed since the writer started.")
    retained_bytes: int | None = Field(description="Of the WAL that Postgres keeps for the slot.")


class ForeignKeyStatus(BaseModel):
    columns: list[str]
    parent: str
    parent_columns: list[str]


class CollectionStatus(BaseModel):
    name: str
    source: str
    records: int
    fingerprint: str | None
    key: list[str]
    columns: dict[str, str]
    foreign_keys: list[ForeignKeyStatus]
    joins: list[str] = Field(description="For a pure link table, the two collections that it links.")
    polled: str | None = Field(description="Why it is polled, and not followed in a change log.")
    held: str | None = Field(description="Why it is no longer followed.")
    outdated: str | None = Field(description="Why its file's newest version could not be read.")
    description: str | None
    notes: list[str]


class SchemaChangeStatus(BaseModel):
    collection: str
    old_fingerprint: str | None
    new_fingerprint: str | None
    diff: list[dict[str, Any]]
    position: str | None
    committed_at: str | None


class VectorStatus(BaseModel):
    model: str | None
    pending: int
    error: str | None


class Status(BaseModel):
    format: int
    writer_running: bool
    records: int
    rejects: int
    sources: list[SourceStatus]
    collections: list[CollectionStatus]
    vectors: VectorStatus
    schema_changes: list[SchemaChangeStatus]
    warnings: list[str]
    maintenance_error: str | None = Field(description="Why compaction fails, if it does.")


def read_status(folder: IndexFolder, config: Config) -> Status:
    with generations.held(folder) as live:
        return _status(live, config)


def _status(folder: IndexFolder, config: Config) -> Status:
    manifest, activity, catalog = folder.manifest(), read_activity(folder), Catalog.read(folder)
    text, damage = TextReader(folder.text).snapshot_or_fault()
    collections, graph = [], catalog.graph(config.rules())
    for collection in catalog.live_collections():
        schema = catalog.schemas[str(collection.fingerprint)]
        collections.append(
            CollectionStatus(
                name=collection.name,
                source=collection.source,
                records=collection.records,
                fingerprint=collection.fingerprint,
                key=list(schema.key),
                columns={column.name: column.type for column in schema.columns},
                foreign_keys=[
                    ForeignKeyStatus(columns=[*key.columns], parent=key.parent, parent_columns=[*key.parent_columns])
                    for key in graph.parents(collection.name)
                ],
                joins=[key.parent for key in graph.sides(collection.name) or ()],
                polled=collection.polled,
                held=collection.held,
                outdated=collection.outdated,
                description=collection.description,
                notes=collection.notes,
            )
        )
    sources = []
    for fresh in freshness(folder, text, activity, {*catalog.sources, *activity.sources}).sources:
        progress = catalog.sources.get(fresh.source, SourceProgress())
        records = sum(collection.records for collection in collections if collection.source == fresh.source)
        doing = activity.sources.get(fresh.source, SourceActivity())
        sources.append(
            SourceStatus(
                **fresh.model_dump(exclude={"rejects"}),
                records=records,
                rejects=progress.rejects,
                notices=progress.notices,
                changes=doing.changes,
                retained_bytes=doing.retained_bytes if fresh.state in ("current", "behind") else None,
            )
        )
    changes = [
        SchemaChangeStatus(
            collection=change.collection,
            old_fingerprint=change.old,
            new_fingerprint=change.new,
            diff=change.diff,
            position=change.position,
            committed_at=times.iso(change.committed_at),
        )
        for _, change in catalog.changes_in_order()
    ]
    pending = sum(source.pending_vectors for source in sources)
    return Status(
        format=manifest.format,
        writer_running=activity.alive,
        records=sum(source.records for source in sources),
        rejects=sum(source.rejects for source in sources),
        sources=sources,
        collections=collections,
        vectors=VectorStatus(
            model=manifest.model.name if manifest.model else None,
            pending=pending,
            error=activity.embedding if pending or activity.alive else None,
        ),
        schema_changes=changes,
        warnings=damage
        + config_warnings(catalog, config)
        + access_warnings(folder, config)
        + reindex_warnings(folder, config, text.mark)
        + purge_warnings(folder),
        maintenance_error=activity.maintenance,
    )

"""`wakeline status`"""

from typing import TYPE_CHECKING, Any

from wakeline.cli import options
from wakeline.cli.terminal.output import counted, say, say_json, say_table

if TYPE_CHECKING:
    from wakeline.serving.status import CollectionStatus, Status

_SCHEMA_CHANGES_SHOWN = 10


def status(config: options.ConfigFile = None, index: options.IndexDir = None, as_json: options.Json = False) -> None:
    """Show lag, counts, schema changes and errors."""
    from wakeline.cli.workspace import Workspace
    from wakeline.serving.status import read_status

    workspace = Workspace(config, index)
    report = read_status(workspace.folder, workspace.config)
    if as_json:
        say_json(report.model_dump())
    else:
        writer = "being written" if report.writer_running else "no sync is running"
        say(f"{workspace.folder.path}: {counted(report.records, 'record')}, {writer}")
        _show(report)


def _show(report: "Status") -> None:
    vectors = report.vectors
    say(f"Vectors: {vectors.model}, {vectors.pending:,} pending" if vectors.model else "Vectors: off")
    if vectors.error:
        say(f"  Search is by text alone for those. {vectors.error}")
    if report.maintenance_error:
        say(report.maintenance_error)
    say()
    say_table(
        ["SOURCE", "STATE", "BEHIND", "RECORDS", "REJECTS", "POSITION", "COMMITTED"],
        ([s.source, s.state, s.lag_events, s.records, s.rejects, s.position, s.committed_at] for s in report.sources),
    )
    for source in report.sources:
        for message in filter(None, [source.message, *source.notices]):
            say(f"  {source.source}: {message}")
    if report.collections:
        say()
        say_table(
            ["COLLECTION", "RECORDS", "SCHEMA", "NOTE"],
            ([c.name, c.records, c.fingerprint, _how_read(c)] for c in report.collections),
        )
    for collection in report.collections:
        for text in filter(None, [collection.outdated, *collection.notes]):
            say(f"  {collection.name}: {text}")
        if collection.held and not report.writer_running:
            say(f"  {collection.name} is not being followed. {collection.held}")
    if changes := report.schema_changes[-_SCHEMA_CHANGES_SHOWN:]:
        say(f"\nSchema changes (the last {len(changes)} of {len(report.schema_changes)}):")
        for change in changes:
            when = (change.committed_at or "")[:19]
            say(f"  {when} {change.collection}: {'; '.join(map(_described, change.diff))}")
    for warning in report.warnings:
        say(f"\nWarning: {warning}")


def _how_read(collection: "CollectionStatus") -> str:
    return "held" if collection.held else "outdated" if collection.outdated else "polled" if collection.polled else ""


def _described(change: dict[str, Any]) -> str:
    ends = (f"{end} {change[end]}" for end in ("from", "to") if end in change)
    return " ".join(filter(None, [change["change"].replace("_", " "), change.get("column"), change.get("type"), *ends]))

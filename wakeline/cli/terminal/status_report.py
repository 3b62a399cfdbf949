"""An index's status, for a person."""

import time
from collections.abc import Iterator
from typing import Any

from rich.console import RenderableType
from rich.text import Text

from wakeline.cli.terminal.output import counted
from wakeline.cli.terminal.progress import Pace
from wakeline.cli.terminal.screen import styled, table
from wakeline.serving.status import CollectionStatus, SourceStatus, Status

_SCHEMA_CHANGES_SHOWN = 10
_STATE_STYLES = {"current": "green", "behind": "yellow", "stalled": "bold red", "unknown": "dim"}


class Trend:
    """What successive reports tell: how fast each source changes, and when the vectors will be there."""

    def __init__(self) -> None:
        self.rates: dict[str, int] = {}
        self.vectors = ""
        self._last: tuple[float, Status] | None = None
        self._embedded, self._pace = 0, Pace()

    def note(self, report: Status) -> None:
        now = time.monotonic()
        if self._last:
            then, last = self._last
            before = {source.source: source.changes for source in last.sources}
            made = {each.source: each.changes - before[each.source] for each in report.sources if each.source in before}
            self.rates = {name: round(max(0, count) / (now - then)) for name, count in made.items()}
            self._embedded += max(0, last.vectors.pending - report.vectors.pending)
        is_embedding = report.vectors.pending and report.writer_running and not report.vectors.error
        self._pace = self._pace if is_embedding else Pace()
        self._pace.note(now, self._embedded)
        self._last, self.vectors = (now, report), self._pace.estimate(now, report.vectors.pending)


def described(name: str, report: Status, trend: Trend | None = None) -> Iterator[RenderableType]:
    """What needs attention comes first, as a watching terminal may have no room for the rest."""
    writer, vectors = "being written" if report.writer_running else "no sync is running", report.vectors
    yield styled(f"{name}: {counted(report.records, 'record')}, {writer}", "bold")
    parts = [vectors.model, f"{vectors.pending:,} pending", trend.vectors if trend else ""]
    yield styled(f"Vectors: {', '.join(filter(None, parts)) if vectors.model else 'off'}")
    if vectors.error:
        yield styled(f"  Search is by text alone for those. {vectors.error}", "red")
    if report.maintenance_error:
        yield styled(report.maintenance_error, "red")
    yield from (styled(f"Warning: {warning}", "yellow") for warning in report.warnings)
    yield Text()
    headings = ["SOURCE", "STATE", "BEHIND", "RECORDS", "REJECTS"]
    headings += ["CHANGES/S", "COMMITTED"] if trend else ["POSITION", "COMMITTED"]
    yield table(headings, (_source_row(source, trend) for source in report.sources))
    for source in report.sources:
        yield from (styled(f"  {source.source}: {text}") for text in [source.message, *source.notices] if text)
    yield from _collections(report)
    if changes := report.schema_changes[-_SCHEMA_CHANGES_SHOWN:]:
        yield from (Text(), Text(f"Schema changes (the last {len(changes)} of {len(report.schema_changes)}):"))
        for change in changes:
            diff = "; ".join(map(_change, change.diff))
            yield styled(f"  {_moment(change.committed_at) or ''} {change.collection}: {diff}")


def _source_row(source: SourceStatus, trend: Trend | None) -> list[object]:
    state = styled(source.state, _STATE_STYLES[source.state])
    movement = trend.rates.get(source.source) if trend else source.position
    return [
        source.source,
        state,
        source.lag_events,
        source.records,
        source.rejects,
        movement,
        _moment(source.committed_at),
    ]


def _collections(report: Status) -> Iterator[RenderableType]:
    if report.collections:
        rows = ([each.name, each.records, each.fingerprint, _how_read(each)] for each in report.collections)
        yield from (Text(), table(["COLLECTION", "RECORDS", "SCHEMA", "NOTE"], rows))
    for collection in report.collections:
        yield from (styled(f"  {collection.name}: {text}") for text in [collection.outdated, *collection.notes] if text)
        if collection.held and not report.writer_running:
            yield styled(f"  {collection.name} is not being followed. {collection.held}", "red")


def _moment(iso: str | None) -> str | None:
    return iso and f"{iso[:19]}Z"


def _how_read(collection: CollectionStatus) -> Text:
    if collection.held or collection.outdated:
        return Text("held" if collection.held else "outdated", "red")
    return Text("polled" if collection.polled else "")


def _change(change: dict[str, Any]) -> str:
    ends = (f"{end} {change[end]}" for end in ("from", "to") if end in change)
    return " ".join(filter(None, [change["change"].replace("_", " "), change.get("column"), change.get("type"), *ends]))

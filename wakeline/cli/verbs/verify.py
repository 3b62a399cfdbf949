"""`wakeline verify`"""

from typing import TYPE_CHECKING, Annotated

import typer

from wakeline.cli import options
from wakeline.cli.terminal.output import counted, note, say, say_json
from wakeline.domain.errors import UsageError

if TYPE_CHECKING:
    from wakeline.cli.workspace import Workspace
    from wakeline.config import SourceConfig
    from wakeline.flows.verification import Report

_KINDS = ("missing", "extra", "different")


def verify(
    sources: options.Sources = None,
    repair: Annotated[
        bool, typer.Option("--repair", help="Read the tables that differ again, and compare anew.")
    ] = False,
    config: options.ConfigFile = None,
    index: options.IndexDir = None,
    as_json: options.Json = False,
) -> None:
    """Compare the index with its sources, row by row. Exits 1 if they differ."""
    from wakeline.cli.mending import read_again
    from wakeline.cli.workspace import Workspace
    from wakeline.index.bucket.joining import require_writable

    workspace = Workspace(config, index)
    workspace.folder.manifest()
    require_writable(workspace.folder)  # It has the writer read polled tables.
    chosen = workspace.config.chosen_sources(sources or [])
    for name, source in chosen.items():
        if source.kind == "kafka" and not source.catalog:
            raise UsageError(
                f"{name} comes through Kafka, and its database is not known.",
                f"Set `catalog` under [sources.{name}] to the database's URL.",
            )
    reports = {name: _compare(workspace, name, source) for name, source in chosen.items()}
    found = sum(verdict.differences for report in reports.values() for verdict in report.collections)
    mendable = {
        name: [verdict.collection for verdict in report.collections if verdict.differences]
        for name, report in reports.items()
        if repair and chosen[name].kind != "kafka" and not report.equal
    }
    if mendable:
        note(f"Found {counted(found, 'difference')}. Reading those tables again.")
        with read_again(workspace, sources or [], mendable):
            reports |= {name: _compare(workspace, name, chosen[name]) for name in mendable}
    verdicts = [verdict for report in reports.values() for verdict in report.collections]
    totals = {kind: sum(getattr(verdict, kind) for verdict in verdicts) for kind in ("rows", *_KINDS, "changing")}
    repaired = max(0, found - sum(verdict.differences for verdict in verdicts))
    equal = all(report.equal for report in reports.values())
    if as_json:
        say_json({"equal": equal, **totals, "repaired": repaired, "sources": list(reports.values())})
    else:
        _show(list(reports.values()), totals, repaired)
    for name, report in reports.items():
        if not report.equal:
            note(_advice(workspace, report, chosen[name], repair))
    raise typer.Exit(0 if equal else 1)


def _compare(workspace: "Workspace", name: str, source: "SourceConfig") -> "Report":
    from wakeline.cli.terminal.progress import progress
    from wakeline.flows import verification

    with progress() as show:
        return verification.verify(workspace.folder, workspace.config, name, source, show)


def _show(reports: list["Report"], totals: dict[str, int], repaired: int) -> None:
    from wakeline.cli.terminal.screen import show, styled, table

    verdicts = [verdict for report in reports for verdict in report.collections]
    rows = (
        [styled(v.collection, "red" if v.differences else ""), v.rows, v.missing, v.extra, v.different]
        for v in verdicts
    )
    show(table(["COLLECTION", "ROWS", "MISSING", "EXTRA", "DIFFERENT"], rows))
    say()
    for verdict in verdicts:
        for kind in _KINDS:
            for example in verdict.examples.get(kind, [])[:3]:
                say(f"{kind}: {example}")
    for name, reason in (pair for report in reports for pair in report.not_compared.items()):
        say(f"{name} was not compared: {reason}.")
    if totals["changing"]:
        say(f"Not compared, as they never stood still: {counted(totals['changing'], 'row')}.")
    if repaired:
        say(f"Repaired {counted(repaired, 'row')}.")
    if all(report.equal for report in reports):
        say(f"Equal: {counted(totals['rows'], 'row')} in {counted(len(verdicts), 'collection')}.")
    else:
        say("Not equal: " + ", ".join(f"{totals[kind]:,} {kind}" for kind in _KINDS) + ".")


def _advice(workspace: "Workspace", report: "Report", source: "SourceConfig", repaired: bool) -> str:
    from wakeline.index.records.catalog import Catalog

    catalog, name = Catalog.read(workspace.folder), report.source
    advice = [
        f"{collection.name} is not being followed. {collection.held}"
        for collection in catalog.live_collections()
        if collection.source == name and collection.held
    ]
    if name not in catalog.sources:
        advice.append(f"The index has no source named {name}. It has: {', '.join(catalog.sources) or 'none'}.")
    elif rejects := catalog.sources[name].rejects:
        listing = workspace.command("rejects")
        advice.append(f"{name} has {counted(rejects, 'reject')}. Such a row counts as a difference: see `{listing}`.")
    explained = bool(advice)
    if not report.followed:
        advice.append(f"Nothing is following {name}, so what it has changed since the last sync counts too.")
    if source.kind == "kafka":
        advice.append("Rows read here could not be ordered among Kafka's. To mend them, have Debezium take a snapshot.")
    elif not repaired:
        advice.append(f"To mend {'any others' if explained else 'the index'}, run this again with --repair.")
    return "\n".join(advice) or "Run this again. If the same rows differ, that is a fault in wakeline."

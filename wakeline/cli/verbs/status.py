"""`wakeline status`"""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from wakeline.cli import options
from wakeline.cli.terminal.output import say, say_json, suggest

if TYPE_CHECKING:
    from wakeline.cli.workspace import Workspace
    from wakeline.serving.status import Status

_WATCH_SECONDS = 1.0


def status(
    config: options.ConfigFile = None,
    index: options.IndexDir = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep it up to date until Ctrl-C. In a pipe, report each change.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Show lag, counts, schema changes and errors."""
    from wakeline.cli.terminal.screen import screen
    from wakeline.cli.workspace import Workspace
    from wakeline.serving.status import read_status

    workspace = Workspace(config, index)
    report = read_status(workspace.folder, workspace.config)
    if not watch:
        _print(workspace, report, as_json)
        if report.rejects and not as_json:
            suggest(f"See the rejects with `{workspace.command('rejects')}`.")
    elif as_json or not screen().is_interactive:
        _print_changes(workspace, report, as_json)
    else:
        _redraw(workspace, report)


def _print(workspace: "Workspace", report: "Status", as_json: bool) -> None:
    from wakeline.cli.terminal.screen import show
    from wakeline.cli.terminal.status_report import described

    if as_json:
        say_json(report.model_dump())
        sys.stdout.flush()
    else:
        show(*described(str(workspace.folder.path), report))


def _reports(workspace: "Workspace", first: "Status") -> Iterator["Status"]:
    from wakeline.cli.workspace import stop_signal
    from wakeline.serving.status import read_status

    stop = stop_signal()
    yield first
    while not stop.wait(_WATCH_SECONDS):
        yield read_status(workspace.folder, workspace.config)


def _print_changes(workspace: "Workspace", first: "Status", as_json: bool) -> None:
    last = None
    for report in _reports(workspace, first):
        if report != last:
            if last and not as_json:
                say()
            _print(workspace, report, as_json)
            last = report


def _redraw(workspace: "Workspace", first: "Status") -> None:
    from rich.console import Group
    from rich.live import Live

    from wakeline.cli.terminal.screen import screen
    from wakeline.cli.terminal.status_report import Trend, described

    trend = Trend()
    with Live(console=screen(), auto_refresh=False) as live:
        for report in _reports(workspace, first):
            trend.note(report)
            live.update(Group(*described(str(workspace.folder.path), report, trend)), refresh=True)

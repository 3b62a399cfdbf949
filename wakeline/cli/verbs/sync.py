"""`wakeline sync`"""

from functools import partial
from typing import Annotated

import typer

from wakeline.cli import options
from wakeline.cli.clustering import WorkerCount, spread
from wakeline.cli.terminal.output import suggest


def sync(
    sources: options.Sources = None,
    once: Annotated[
        bool, typer.Option("--once", help="Exit when all that the sources held is searchable, vectors included.")
    ] = False,
    accept_gap: options.AcceptGap = False,
    workers: WorkerCount = None,
    config: options.ConfigFile = None,
    index: options.IndexDir = None,
    model: options.Model = None,
    as_json: options.Json = False,
) -> None:
    """Follow the sources into the index."""
    from wakeline.cli.following import every_source_has_ended, keep_following
    from wakeline.cli.sources import live_sources
    from wakeline.cli.syncing import summarise, sync_sources
    from wakeline.cli.workspace import Workspace, stop_signal

    workspace = Workspace(config, index)
    choose = partial(live_sources, workspace, sources or [], accept_gap=accept_gap)
    with spread(workspace, workers):
        if once:
            sync_sources(workspace, choose(), model)
        else:
            keep_following(workspace, choose, model, stop_signal(), until=every_source_has_ended)
    summarise(workspace, as_json)
    suggest(f"Next: `{workspace.command('search', 'WORDS')}`, or `{workspace.command('serve')}` for the console.")

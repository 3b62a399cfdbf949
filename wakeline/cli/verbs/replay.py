"""`wakeline replay`"""

from pathlib import Path
from typing import Annotated

import typer

from wakeline.cli import options
from wakeline.cli.clustering import WorkerCount, spread
from wakeline.cli.terminal.output import note


def replay(
    logs: Annotated[
        list[Path],
        typer.Argument(metavar="LOG", help="Files with one Kafka record on each line. They may be compressed."),
    ],
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Leave out what was committed after this ISO 8601 time.")
    ] = None,
    workers: WorkerCount = None,
    config: options.ConfigFile = None,
    index: options.IndexDir = None,
    model: options.Model = None,
    as_json: options.Json = False,
) -> None:
    """Apply recorded change logs, and exit when they are searchable."""
    from wakeline.cli.sources import recorded_sources
    from wakeline.cli.syncing import summarise, sync_sources
    from wakeline.cli.workspace import Workspace
    from wakeline.domain import times
    from wakeline.index.records.catalog import Catalog

    moment = None if until is None else times.last_moment(until, "--until")
    workspace = Workspace(config, index)
    sources = recorded_sources(workspace.config, logs, moment)
    if moment is not None and workspace.folder.exists():
        for name, progress in Catalog.read(workspace.folder).sources.items():
            if name in sources and (progress.committed_at or 0) > moment:
                note(
                    f"Warning: the index already had changes to {name} from after --until, and keeps them. "
                    "Replay into a new --index, or ask with `as_of`."
                )
    with spread(workspace, workers):
        sync_sources(workspace, sources, model)
    summarise(workspace, as_json)

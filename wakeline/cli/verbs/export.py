"""`wakeline export`"""

import sys
from typing import Annotated

import typer

from wakeline.cli import options
from wakeline.cli.terminal.completion import collection_names
from wakeline.cli.terminal.output import note, say_json


def export(
    collection: Annotated[
        str | None,
        typer.Argument(
            metavar="COLLECTION", help="Its full name, or an ending. By default, all.", autocompletion=collection_names
        ),
    ] = None,
    links: Annotated[bool, typer.Option("--links", help="Add the ids that each record is linked to.")] = False,
    as_of: Annotated[
        str | None, typer.Option("--as-of", metavar="TIME", help="The records as they were at this ISO 8601 time.")
    ] = None,
    config: options.ConfigFile = None,
    index: options.IndexDir = None,
    as_json: Annotated[bool, typer.Option("--json", help="The output is JSON with or without this.")] = False,
) -> None:
    """Print one record on each line, as JSON."""
    from wakeline.cli.terminal.progress import progress
    from wakeline.cli.workspace import Workspace
    from wakeline.domain import times
    from wakeline.domain.errors import UsageError
    from wakeline.index import generations
    from wakeline.serving.listings import past_records, records

    workspace = Workspace(config, index)
    with generations.held(workspace.folder) as folder:
        if as_of is None:
            total, found = records(folder, collection, workspace.config.rules() if links else None)
        elif links:
            remedy = "Leave out --links and join by the exported columns, or call the `related` tool with `as_of`."
            raise UsageError("--links gives today's links, so it cannot go with --as-of.", remedy)
        else:
            moment = times.moment(as_of, "--as-of")
            warnings, total, found = past_records(folder, collection, workspace.config.rules(), moment)
            for warning in warnings:
                note(f"Warning: {warning.replace('`as_of`', '--as-of')}")
        with progress() as show:
            for count, record in enumerate(found):
                say_json(record)
                if count % 1000 == 0 and not sys.stdout.isatty():
                    show("Exporting", count, max(1, total - count))
        sys.stdout.flush()

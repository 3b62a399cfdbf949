"""`wakeline search`"""

import json
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from wakeline.cli import options
from wakeline.cli.terminal.completion import collection_names
from wakeline.cli.terminal.output import counted, hint, note, say_json
from wakeline.domain.errors import Unavailable, UsageError

if TYPE_CHECKING:
    from wakeline.cli.workspace import Workspace
    from wakeline.serving.service import Service
    from wakeline.shapes.search import SearchReply


def search(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="Plain text, in Korean or English.")],
    limit: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="How many records to show.")] = 10,
    collections: Annotated[
        list[str] | None,
        typer.Option(
            "--collection", metavar="NAME", help="Search only here. May be repeated.", autocompletion=collection_names
        ),
    ] = None,
    where: Annotated[
        str | None,
        typer.Option(metavar="JSON", help='Conditions, such as [{"column": "price", "op": "<", "value": 9}].'),
    ] = None,
    substring: Annotated[bool, typer.Option("--substring", help="Find just the records that hold this text.")] = False,
    as_of: Annotated[str | None, typer.Option(metavar="TIME", help="Search the state at this ISO 8601 time.")] = None,
    config: options.ConfigFile = None,
    index: options.IndexDir = None,
    model: options.Model = None,
    as_json: options.Json = False,
) -> None:
    """Search the index."""
    from wakeline.cli.workspace import Workspace, load_models
    from wakeline.shapes.parsing import parsed
    from wakeline.shapes.search import SearchRequest

    try:
        conditions = json.loads(where or "[]")
    except (ValueError, RecursionError):
        raise UsageError("--where is not JSON.", """Write it as '[{"column": "status", "value": "paid"}]'.""") from None
    given = {"query": query, "limit": limit, "collections": collections, "where": conditions, "as_of": as_of}
    arguments = {name: value for name, value in given.items() if value not in (None, [])}
    arguments |= {"match": "substring"} if substring else {}
    arguments |= {} if as_json else {"highlight": True}
    parsed(SearchRequest, arguments)  # Before any model is loaded.
    workspace = Workspace(config, index)
    with closing(workspace.service(model)) as service:
        load_models(service)
        reply = _answered(service, arguments)
    if as_json:
        say_json(reply.model_dump())
    else:
        show(reply, workspace)


def _answered(service: "Service", arguments: dict[str, Any]) -> "SearchReply":
    """However long the past takes to index, as that work would end with this process."""
    while True:
        try:
            return cast("SearchReply", service.call("search", arguments))
        except Unavailable as error:
            if error.code != "preparing":
                raise
            note(error.cause)


def show(reply: "SearchReply", workspace: "Workspace") -> None:
    from wakeline.cli.terminal.hints import with_command
    from wakeline.cli.terminal.results import show_results

    show_results(reply.results)
    for text in reply.hints:
        hint(with_command(text, workspace.command))
    if rejects := sum(source.rejects or 0 for source in reply.freshness.sources):
        hint(f"With {counted(rejects, 'reject')}, records may be missing or old. See: {workspace.command('rejects')}")

"""`wakeline search`"""

import json
import textwrap
from contextlib import closing
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from wakeline.cli import options
from wakeline.cli.terminal.output import hint, note, say, say_json
from wakeline.domain.errors import Unavailable, UsageError

if TYPE_CHECKING:
    from wakeline.serving.service import Service
    from wakeline.shapes.search import SearchReply, SearchResult


def search(
    query: Annotated[str, typer.Argument(help="Plain text, in Korean or English.")],
    limit: Annotated[int, typer.Option(min=1, max=1000, metavar="N", help="How many records to show.")] = 10,
    collections: Annotated[
        list[str] | None, typer.Option("--collection", metavar="NAME", help="Search only here. May be repeated.")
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
    from wakeline.cli.workspace import Workspace
    from wakeline.shapes.parsing import parsed
    from wakeline.shapes.search import SearchRequest

    try:
        conditions = json.loads(where or "[]")
    except (ValueError, RecursionError):
        raise UsageError("--where is not JSON.", """Write it as '[{"column": "status", "value": "paid"}]'.""") from None
    given = {"query": query, "limit": limit, "collections": collections, "where": conditions, "as_of": as_of}
    arguments = {name: value for name, value in given.items() if value not in (None, [])}
    arguments |= {"match": "substring"} if substring else {}
    parsed(SearchRequest, arguments)  # Before any model is loaded.
    with closing(Workspace(config, index).service(model)) as service:
        if not service.warm_up(timeout=5):
            note("Loading the models. Give --model none to search without vectors.")
            service.warm_up()
        reply = _answered(service, arguments)
    if as_json:
        say_json(reply.model_dump())
    else:
        show(reply)


def _answered(service: "Service", arguments: dict[str, Any]) -> "SearchReply":
    """However long the past takes to index, as that work would end with this process."""
    while True:
        try:
            return cast("SearchReply", service.call("search", arguments))
        except Unavailable as error:
            if error.code != "preparing":
                raise
            note(error.cause)


def show(reply: "SearchReply") -> None:
    show_results(reply.results)
    for text in reply.hints:
        hint(text)


def show_results(results: "list[SearchResult]") -> None:
    for place, result in enumerate(results, 1):
        say(f"{place:>2}. {result.title}  ({result.id}, {result.score:.2f})")
        page = f"page {result.page}" if result.page else f"slide {result.slide}" if result.slide else ""
        if where := ", ".join(filter(None, [" > ".join(result.headings), page])):
            say(f"    [{where}]")
        if (link := result.why.link) and link.kind != "feedback" and 2 * (result.why.links or 0) > result.score:
            say(f"    Linked to {link.origin} by {link.via}.")
        if result.outdated:
            say(f"    Outdated. {result.outdated}")
        if passage := " · ".join(filter(None, f"{result.snippet}\n".removeprefix(f"{result.title}\n").splitlines())):
            say(textwrap.indent(textwrap.fill(passage, 90, max_lines=2, placeholder=" …"), "    "))

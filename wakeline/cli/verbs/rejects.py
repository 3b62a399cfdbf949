"""`wakeline rejects`"""

from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated

import typer

from wakeline.cli import options
from wakeline.cli.terminal.output import counted, note, say_json, suggest

if TYPE_CHECKING:
    from wakeline.cli.workspace import Workspace


def rejects(
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="SOURCE", help="For --retry: a source that the config lacks.")
    ] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Try them again first.")] = False,
    config: options.ConfigFile = None,
    index: options.IndexDir = None,
    as_json: options.Json = False,
) -> None:
    """List what could not be taken in, with the reason. --json adds each payload."""
    from wakeline.cli.terminal.screen import show, styled
    from wakeline.cli.workspace import Workspace
    from wakeline.index.bucket.joining import require_writable
    from wakeline.serving import listings

    workspace = Workspace(config, index)
    if retry:
        require_writable(workspace.folder)
        _retry(workspace, sources or [])
    found = sorted(listings.rejects(workspace.folder), key=lambda reject: reject["seq"])
    if as_json:
        say_json({"rejects": found})
        return
    named = (styled(f"{each['source']}  {each['item']}  {each['reason']}", "bold") for each in found)
    show(*(line for name, each in zip(named, found, strict=True) for line in (name, styled(f"    {each['message']}"))))
    note(counted(len(found), "reject") + ".")
    if found and not retry:
        suggest(f"Once the cause is mended, try them again with `{workspace.command('rejects', '--retry')}`.")


def _retry(workspace: "Workspace", arguments: list[str]) -> None:
    from wakeline.cli.mending import some_writer
    from wakeline.index.retrying import Retry

    retry = Retry(workspace.folder)
    with some_writer(workspace, arguments, retry.to_read) if retry.to_read or retry.to_decode else nullcontext():
        outcome = retry.run()
        note(f"Took in {outcome.taken_in:,}.")
        for hint in (*outcome.hints, *map(str, outcome.failures[1:])):
            note(hint)
        if outcome.failures:
            raise outcome.failures[0]

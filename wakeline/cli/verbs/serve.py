"""`wakeline serve`"""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from wakeline.cli import options
from wakeline.cli.terminal.completion import token_names
from wakeline.domain.errors import UsageError

if TYPE_CHECKING:
    from wakeline.cli.workspace import Workspace

McpWrites = Annotated[bool, typer.Option("--mcp-writes", help="Offer the MCP tools put and remove.")]


def serve(
    config: options.ConfigFile = None,
    index: options.IndexDir = None,
    model: options.Model = None,
    listen: options.Listen = None,
    stdio: Annotated[bool, typer.Option("--stdio", help="Speak MCP on standard input and output, not HTTP.")] = False,
    token: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="With --stdio, keep to the limits of the config's [tokens.NAME].",
            autocompletion=token_names,
        ),
    ] = None,
    mcp_writes: McpWrites = False,
    memory: Annotated[bool, typer.Option("--memory", help="With --stdio, offer the memory tools instead.")] = False,
    replica: Annotated[
        bool, typer.Option("--replica", help="Keep a read-only copy of the index in the config's [storage].")
    ] = False,
) -> None:
    """Serve the console, HTTP and MCP.

    Another process may be writing the index.
    """
    from wakeline.cli.workspace import Workspace, stop_signal

    if stdio and listen is not None:
        raise UsageError("--stdio listens on no address.", "Leave out --listen or --stdio.")
    if token is not None and not stdio:
        raise UsageError("--token is for --stdio.", "Over HTTP, each request brings its own token.")
    if memory and not stdio:
        raise UsageError("--memory is for --stdio.", "Over HTTP, the memory tools are always at /mcp/memory.")
    workspace = Workspace(config, index)
    if replica:
        if stdio or mcp_writes:
            remedy = "Leave it out. `wakeline serve --stdio` can read a replica's folder beside it."
            raise UsageError(f"{'--stdio' if stdio else '--mcp-writes'} is not for a replica.", remedy)
        _replicate(workspace, model, listen)
        return
    if mcp_writes:
        workspace.offer_mcp_writes()
    if stdio:
        from wakeline.serving.mcp_stdio import serve_stdio

        workspace.reader_config(model)  # A missing index or a wrong model is refused now, not at the first call.
        serve_stdio(lambda: workspace.service(model), workspace.config, token, stop_signal(), memory=memory)
        return
    workspace.listen_on(listen)
    workspace.reader_config(model)
    workspace.start_analyser()
    service, stop = workspace.service(model), stop_signal()
    with workspace.serving(service, workspace.bind()):
        while not stop.wait(1):  # Once Polars is loaded, Ctrl-C does not interrupt an endless wait.
            pass


def _replicate(workspace: "Workspace", model: str | None, listen: str | None) -> None:
    from wakeline.cli.workspace import stop_signal
    from wakeline.flows.replica import Replica

    if workspace.config.storage is None:
        raise UsageError("--replica needs a [storage] section.", "Give the writer's config with --config.")
    workspace.listen_on(listen)
    stop = stop_signal()
    with workspace.folder.locked(), ExitStack() as stack:
        replica = Replica(workspace.folder, workspace.config, workspace.models, stop)

        def ready() -> None:
            stack.enter_context(workspace.serving(workspace.service(model), workspace.bind()))

        workspace.reader_config(model)
        workspace.start_analyser()
        replica.keep(ready)

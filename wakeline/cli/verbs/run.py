"""`wakeline run`"""

from contextlib import ExitStack
from functools import partial

from wakeline.cli import options
from wakeline.cli.clustering import WorkerCount, spread
from wakeline.cli.verbs.serve import McpWrites


def run(
    sources: options.Sources = None,
    accept_gap: options.AcceptGap = False,
    workers: WorkerCount = None,
    config: options.ConfigFile = None,
    index: options.IndexDir = None,
    model: options.Model = None,
    listen: options.Listen = None,
    mcp_writes: McpWrites = False,
) -> None:
    """Follow the sources and serve the console, HTTP and MCP."""
    from wakeline.cli.workspace import Workspace, stop_signal

    workspace = Workspace(config, index)
    workspace.start_analyser()

    from wakeline.cli.following import keep_following
    from wakeline.cli.sources import live_sources

    workspace.listen_on(listen)
    if mcp_writes:
        workspace.offer_mcp_writes()
    choose = partial(live_sources, workspace, sources or [], accept_gap=accept_gap)
    listener, stop = workspace.bind(), stop_signal()
    with spread(workspace, workers), ExitStack() as stack:

        def serve() -> None:
            stack.enter_context(workspace.serving(workspace.service(), listener))

        # Queries are answered even when every source has stopped.
        keep_following(workspace, choose, model, stop, started=serve)

"""`wakeline worker`"""

from typing import Annotated

import typer

from wakeline.cli import options


def worker(
    number: Annotated[
        int, typer.Argument(metavar="NUMBER", help="This host's place among the [cluster] addresses, counting from 0.")
    ],
    config: options.ConfigFile = None,
) -> None:
    """Read, parse and embed for a writer on another host."""
    from wakeline.cli.terminal.output import note
    from wakeline.cli.workspace import stop_signal
    from wakeline.config import load_config
    from wakeline.connectors.kafka.clients import client_settings
    from wakeline.domain.errors import UsageError
    from wakeline.flows.cluster.joining import keep_joining
    from wakeline.flows.cluster.letters import Setup

    own = load_config(config)
    if not (addresses := own.cluster.addresses):
        remedy = 'Add [cluster] with addresses = ["WRITER:8760", "THIS_HOST:8760"] to it, and to the writer\'s.'
        raise UsageError("The config names no cluster.", remedy)
    if not 0 < number < len(addresses):
        others = "1" if len(addresses) == 2 else f"a number from 1 to {len(addresses) - 1}"
        cause = f"The config has no worker {number}." if number else "Worker 0 is started by `wakeline run` or `sync`."
        raise UsageError(cause, f"Give {others}.")
    sources = {name: source for name, source in own.sources.items() if source.kind == "kafka"}
    for name, source in sources.items():
        client_settings(name, source)
    keep_joining(number, Setup(addresses, sources, own.embedding), stop_signal(), note)

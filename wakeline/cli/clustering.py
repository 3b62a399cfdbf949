"""`--workers` and [cluster], for the commands that write."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from wakeline.cli.workspace import Workspace

WorkerCount = Annotated[
    int | None,
    typer.Option(
        "--workers",
        metavar="N",
        min=1,
        max=64,
        help="Spread reading, parsing and embedding over N processes. By default 1, or the config's [cluster].",
    ),
]


@contextmanager
def spread(workspace: "Workspace", workers: int | None) -> Iterator[None]:
    """Within it, the sources that are made from the workspace, and its `ingest_models`, use any workers."""
    members = workers or workspace.config.cluster.addresses or 1
    if members == 1:
        yield
        return

    from wakeline.cli.terminal.output import counted, note
    from wakeline.flows.cluster.models import SpreadModels
    from wakeline.flows.cluster.supervisor import Cluster

    if workspace.folder.has_writer():  # Being refused by name says more than finding its port taken.
        with workspace.folder.claimed():
            pass
    own = workspace.models
    with closing(Cluster(members, workspace.config.embedding, note)) as cluster:
        workspace.cluster, workspace.ingest_models = cluster, SpreadModels(own, cluster)
        try:
            yield
        finally:
            workspace.cluster, workspace.ingest_models = None, own
    for number, done in enumerate(cluster.done):
        if work := [counted(count, noun) for noun, count in sorted(done.items()) if count]:
            note(f"Worker {number}: {', '.join(work)}.")

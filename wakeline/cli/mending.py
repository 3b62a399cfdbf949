"""Having things read again by the process that writes the index, which is this one if there is no other."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from wakeline.cli.sources import live_sources
from wakeline.cli.syncing import watch
from wakeline.cli.workspace import Workspace, stop_signal
from wakeline.domain.errors import UsageError, WakelineError
from wakeline.flows.pipeline import open_pipeline
from wakeline.index import requests
from wakeline.index.activity import read_activity


@contextmanager
def some_writer(workspace: Workspace, arguments: list[str], following: Collection[str]) -> Iterator[None]:
    """If none is running, this process is the writer until the block ends, and follows these sources."""
    if read_activity(workspace.folder).alive:
        yield
        return
    sources = live_sources(workspace, arguments) if following else {}
    if unknown := [name for name in following if name not in sources]:
        raise UsageError(
            f"The address of {unknown[0]} is not known.",
            "Run this again with its URL or folder after the command, as it was given to `wakeline sync`.",
        )
    with open_pipeline(workspace.folder, workspace.config, workspace.models, None, once=False) as pipeline:
        pipeline.read({name: sources[name] for name in following})
        try:
            yield
        except WakelineError:
            if not pipeline.failures:  # Else that is the cause.
                raise
        else:
            watch(pipeline, stop_signal(), lambda: pipeline.embedded)
    if pipeline.failures:
        raise pipeline.failures[0]


@contextmanager
def read_again(workspace: Workspace, arguments: list[str], tables: Mapping[str, Collection[str]]) -> Iterator[None]:
    """`tables` has collections by source. The sources go on being followed until the block ends."""
    with some_writer(workspace, arguments, tables):
        for name, collections in tables.items():
            requests.read_again(workspace.folder, name, collections)
        yield

"""`wakeline rejects`"""

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from wakeline.cli import options
from wakeline.cli.output import counted, note, say, say_json

if TYPE_CHECKING:
    from wakeline.cli.workspace import Workspace
    from wakeline.domain.change import Reject


def rejects(
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="[SOURCE]...", help="For --retry: a source that the config lacks.")
    ] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Try them again first.")] = False,
    config: options.ConfigFile = None,
    index: options.IndexDir = None,
    as_json: options.Json = False,
) -> None:
    """List what could not be taken in, with the reason. --json adds each payload."""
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
    for reject in found:
        say(f"{reject['source']}  {reject['item']}  {reject['reason']}\n    {reject['message']}")
    note(counted(len(found), "reject") + ".")


def _retry(workspace: "Workspace", arguments: list[str]) -> None:
    """Rows and files are read again. A stream's events are decoded again, which needs the writer's lock."""
    from wakeline.cli.mending import read_again
    from wakeline.connectors.direct.mirrored import Tables
    from wakeline.connectors.folder.connector import MOUNTS
    from wakeline.domain.change import Reject
    from wakeline.domain.pushes import PUSHED
    from wakeline.index.log.table import Log
    from wakeline.index.records.catalog import Catalog
    from wakeline.index.records.latest import Latest
    from wakeline.serving import listings

    found = sorted(listings.rejects(workspace.folder), key=lambda reject: reject["seq"])
    latest = Latest(workspace.folder.latest, Log(workspace.folder.log))
    states = {name: latest.state(name) for name in {reject["source"] for reject in found}}
    mirrored = {name: Tables(state).named for name, state in states.items()}
    tables: dict[str, set[str]] = defaultdict(set)
    events = defaultdict(list)
    for reject in found:
        source, item = reject["source"], reject["item"]
        if named := {name for name in mirrored[source] if item.startswith(f"{name}/")}:
            tables[source] |= named
        elif MOUNTS in states[source]:
            tables[source].add(item)
        elif source != PUSHED:  # The inbox does not keep what it has handed on.
            events[source].append(Reject(item, reject["reason"], reject["message"], reject["payload"]))
    if events:
        _decode_again(workspace, events)
    with read_again(workspace, arguments, tables):
        left = sum(source.rejects for source in Catalog.read(workspace.folder).sources.values())
    note(f"Took in {max(0, len(found) - left):,}.")


def _decode_again(workspace: "Workspace", events: Mapping[str, list["Reject"]]) -> None:
    from wakeline.cli.syncing import conclude, watch
    from wakeline.cli.workspace import stop_signal
    from wakeline.connectors.debezium.decoder import Decoder
    from wakeline.flows.pipeline import open_pipeline

    config = workspace.config
    with open_pipeline(workspace.folder, config, workspace.models, None, once=True) as pipeline:
        for name, waiting in events.items():
            source = config.sources.get(name)
            prefix = source.default_name if source else name
            decoder = Decoder(name, prefix, config.rules(), pipeline.writer.state(name), source)
            pipeline.writer.commit(decoder.retry(waiting))
            decoder.close()
        watch(pipeline, stop_signal(), lambda: pipeline.settled)
    conclude(pipeline, workspace, {})

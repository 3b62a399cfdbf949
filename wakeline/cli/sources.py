"""From the command line's sources to connectors that the pipeline can open."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from wakeline.cli.workspace import Workspace
from wakeline.config import Config, SourceConfig
from wakeline.config.sections import SOURCE_FORMS
from wakeline.connectors.connector import State
from wakeline.connectors.debezium.decoder import Decoder
from wakeline.connectors.direct.connector import DirectConnector
from wakeline.connectors.direct.engines import open_database, server_name
from wakeline.connectors.direct.plan import Planner
from wakeline.connectors.folder.connector import FolderConnector
from wakeline.connectors.kafka.clients import client_settings
from wakeline.connectors.kafka.connector import KafkaConnector
from wakeline.connectors.kafka.with_catalog import KafkaWithCatalog
from wakeline.connectors.pushed.connector import PushedConnector
from wakeline.connectors.recording import Cutoff, Recording, RecordingConnector
from wakeline.connectors.workers import Workers
from wakeline.domain.errors import Unavailable, UsageError
from wakeline.domain.pushes import PUSHED
from wakeline.flows.pipeline import Opener
from wakeline.index.folder import IndexFolder
from wakeline.index.inbox import Inbox
from wakeline.index.records.catalog import Catalog

_SQLITE_HEADER = b"SQLite format 3\0"


def live_sources(workspace: Workspace, arguments: list[str], *, accept_gap: bool = False) -> dict[str, list[Opener]]:
    """Pushes are always read. Naming them is for a run with no other source."""
    config, named = workspace.config, [argument for argument in arguments if argument != PUSHED]
    only_pushes = not named and (arguments or (not config.sources and Inbox(workspace.folder).exists()))
    chosen = {} if only_pushes else config.chosen_sources(named)
    for name, source in chosen.items():  # A mistake shows now, before an index is made.
        if source.kind == "kafka":
            client_settings(name, source)
        elif source.kind == "folder":
            _check_folder(workspace, name, source)
        elif source.kind == "sqlite" and not Path(file := source.database.database).is_file():
            raise UsageError(f"There is no file at {file}.", "Write sqlite:///shop.db, or sqlite:////var/data/shop.db.")
        else:
            with suppress(Unavailable):
                open_database(source).close()
    sources = {
        name: [connector_opener(name, source, config, workspace.folder, accept_gap, workspace.cluster)]
        for name, source in chosen.items()
    }
    return sources | (pushed_source(workspace) if only_pushes or Inbox(workspace.folder).exists() else {})


def pushed_source(workspace: Workspace) -> dict[str, list[Opener]]:
    def open_inbox(state: State) -> PushedConnector:
        inbox = Inbox(workspace.folder)
        inbox.sweep()
        return PushedConnector(inbox, workspace.config, state, workspace.cluster)

    return {PUSHED: [open_inbox]}


def _check_folder(workspace: Workspace, name: str, source: SourceConfig) -> None:
    """One that the index has read before is waited for, as it may be a share that is not mounted yet."""
    if source.folder.is_file():
        with source.folder.open("rb") as file:
            is_sqlite = file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
        url = shlex.quote(f"sqlite:///{source.folder}")
        remedy = f"Give it as {url}" if is_sqlite else "Give its folder. For a recording, use `wakeline replay`."
        raise UsageError(f"{source.folder} is a file.", remedy)
    if not source.folder.is_dir() and not (
        workspace.folder.exists() and name in Catalog.read(workspace.folder).sources
    ):
        raise UsageError(f"There is no folder at {source.folder}.", SOURCE_FORMS)


def connector_opener(
    name: str,
    source: SourceConfig,
    config: Config,
    folder: IndexFolder,
    accept_gap: bool = False,
    workers: Workers | None = None,
) -> Opener:
    if source.kind == "folder":
        return partial(FolderConnector, name, source, config, folder.path, workers=workers)
    planner = Planner(name, source, config.rules())
    if workers and source.kind == "kafka":
        workers.entrust({name: source})

    def open_kafka(state: State) -> KafkaConnector:
        decoder = Decoder(name, source.address.prefix, planner.rules, state, source)
        if source.catalog:
            return KafkaWithCatalog(planner, decoder, state, workers, accept_gap=accept_gap)
        return KafkaConnector(name, source, decoder, state, workers, accept_gap=accept_gap)

    def open_direct(state: State) -> DirectConnector:
        return DirectConnector(planner, server_name(name, folder.id()), state)

    return open_kafka if source.kind == "kafka" else open_direct


def recorded_sources(config: Config, paths: Sequence[Path], until: int | None = None) -> dict[str, list[Opener]]:
    """A recording is of the same source as the topics that it was taken from."""

    def open_recording(recording: Recording, prefix: str, state: State) -> RecordingConnector:
        name = config.source_name(prefix)
        decoder = Decoder(name, prefix, config.rules(), state, config.sources.get(name))
        cutoff = None if until is None else Cutoff(until, state, config.sources.get(name))
        return RecordingConnector(recording, prefix, decoder, state, cutoff)

    sources: dict[str, list[Opener]] = {}
    for recording in map(Recording, paths):
        for prefix in recording.prefixes():
            sources.setdefault(config.source_name(prefix), []).append(partial(open_recording, recording, prefix))
    return sources

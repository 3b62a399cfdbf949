"""Watching a pipeline until it ends, and reporting on it."""

import threading
import time
from collections.abc import Callable, Mapping

from wakeline.cli.logs.discretion import summary
from wakeline.cli.sources import pushed_source
from wakeline.cli.terminal.output import counted, note, say, say_json
from wakeline.cli.terminal.progress import progress
from wakeline.cli.workspace import Workspace, stop_signal
from wakeline.domain.errors import WakelineError
from wakeline.domain.pushes import PUSHED
from wakeline.flows.pipeline import Pipeline, Sources, open_pipeline
from wakeline.index.inbox import Inbox
from wakeline.serving.config_warnings import config_warnings
from wakeline.serving.status import read_status

_PROGRESS_SECONDS = 0.5


def watch(pipeline: Pipeline, stop: threading.Event, until: Callable[[], bool]) -> None:
    done: dict[str, int] = {}
    last: dict[str, int] = {}
    due = 0.0
    with progress() as show:
        while not (pipeline.broken or until() or stop.wait(0.1)):
            if time.monotonic() < due:  # Counting the pending vectors takes milliseconds from the flows.
                continue
            due, sources = time.monotonic() + _PROGRESS_SECONDS, pipeline.activity.sources.items()
            jobs = {f"Reading {name}": s.behind or 0 if s.state == "following" else 0 for name, s in sources}
            jobs["Embedding"] = 0 if pipeline.activity.embedding else pipeline.pending_vectors()
            for job, left in jobs.items():
                done[job] = done.get(job, 0) + max(0, last.get(job, 0) - left) if left else 0
                last[job] = left
                show(job, done[job], left)


def follow(pipeline: Pipeline, workspace: Workspace, stop: threading.Event, until: Callable[[], bool]) -> None:
    """As `watch`, and begin to read the inbox when the first push comes."""
    inbox = Inbox(workspace.folder)
    watch(pipeline, stop, lambda: until() or (PUSHED not in pipeline.activity.sources and inbox.exists()))
    if not (pipeline.broken or stop.is_set() or until()):
        pipeline.read(pushed_source(workspace))
        watch(pipeline, stop, until)


def sync_sources(workspace: Workspace, sources: Sources, model: str | None) -> None:
    """Until all that the sources held is searchable."""
    stop = stop_signal()
    with open_pipeline(workspace.folder, workspace.config, workspace.ingest_models, model, once=True) as pipeline:
        pipeline.read(sources)
        watch(pipeline, stop, lambda: pipeline.settled)
    conclude(pipeline, workspace, sources)
    if stop.is_set():
        raise WakelineError("Stopped before the end.", "Nothing is lost: the same command goes on from here.")
    if held := [c for c in pipeline.writer.catalog.live_collections() if c.held and c.source in sources]:
        raise WakelineError(f"{held[0].name} is not being followed.", str(held[0].held))


def conclude(pipeline: Pipeline, workspace: Workspace, sources: Mapping[str, object]) -> None:
    """Say what needs a person's attention, and raise what failed."""
    catalog = pipeline.writer.catalog
    for warning in config_warnings(catalog, workspace.config):
        note(f"Warning: {warning}")
    for collection in catalog.live_collections():
        for text in collection.notes if collection.source in sources else ():
            note(f"Note on {collection.name}: {text}")
    for name, source in catalog.sources.items():
        if name in sources:
            for notice in source.notices:
                note(f"Note on {name}: {notice}")
            if source.rejects:
                note(f"{name} has {counted(source.rejects, 'reject')}. See them with `{workspace.command('rejects')}`.")
    for failure in pipeline.failures[1:]:
        note(f"Error: {summary(failure)}")
    if pipeline.failures:
        raise pipeline.failures[0]


def summarise(workspace: Workspace, as_json: bool) -> None:
    status = read_status(workspace.folder, workspace.config)
    if as_json:
        say_json(status.model_dump())
    else:
        records, collections = counted(status.records, "record"), counted(len(status.collections), "collection")
        say(f"{workspace.folder.path}: {records} in {collections}.")

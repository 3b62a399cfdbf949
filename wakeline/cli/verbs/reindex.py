"""`wakeline reindex`"""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from wakeline.cli import options
from wakeline.cli.terminal.output import counted, note, say, say_json
from wakeline.domain.errors import Unavailable, UsageError, WakelineError

if TYPE_CHECKING:
    from wakeline.cli.workspace import Workspace
    from wakeline.index.folder import ModelChoice


def reindex(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what it would cost, and change nothing.")] = False,
    config: options.ConfigFile = None,
    index: options.IndexDir = None,
    model: options.Model = None,
    as_json: options.Json = False,
) -> None:
    """Make the views again from the log.

    They are made beside the live ones, and then take their place. Syncing and serving go on.
    """
    from wakeline.cli.syncing import summarise, sync_sources
    from wakeline.cli.workspace import Workspace

    workspace = Workspace(config, index)
    workspace.folder.manifest()
    _check_config(workspace, model)
    if dry_run:
        _estimate(workspace, model, as_json)
        return
    rebuild(workspace, model)
    if not workspace.folder.has_writer():
        sync_sources(workspace, {}, model)
    summarise(workspace, as_json)


def rebuild(workspace: "Workspace", model: str | None = None, *, purging: bool = False) -> None:
    """For `purging`, the model stays as it is, and no file of earlier views is kept or used."""
    from wakeline.cli.terminal.progress import progress
    from wakeline.cli.workspace import stop_signal
    from wakeline.flows import reindexing
    from wakeline.index.vectors.model_choice import choose_model

    folder, config, stop = workspace.folder, workspace.config, stop_signal()
    require_writers_config(workspace)
    choice = folder.manifest().model if purging else choose_model(folder, config.embedding, model)
    with progress() as show:

        def watcher(job: str, done: int, left: int) -> bool:
            show(job, done, left)
            return stop.is_set()

        if not reindexing.reindex(folder, config, workspace.models, choice, watcher, afresh=purging):
            raise WakelineError("Stopped before the end.", "The same command goes on from here.")


def require_writers_config(workspace: "Workspace") -> None:
    """The writer reads its own again when it resumes, and would undo what another's had done."""
    from wakeline.index.activity import read_activity
    from wakeline.index.bucket.joining import require_writable
    from wakeline.index.text import recipe
    from wakeline.index.text.view import TextReader

    require_writable(workspace.folder)
    activity = read_activity(workspace.folder)
    if activity.alive and activity.config != workspace.config_file:
        theirs = f"the config {activity.config}" if activity.config else "no config"
        remedy = "Give that file with --config." if activity.config else "Restart it with this config first."
        raise UsageError(f"The process that writes this index has {theirs}.", remedy)
    mark = TextReader(workspace.folder.text).snapshot_or_fault()[0].mark
    if workspace.config_file is None and (
        lost := [name for name in recipe.changes(mark, workspace.config) if name != recipe.OWN]
    ):
        cause = f"The index was made with a config that set {', '.join(lost)}, and there is none here."
        raise UsageError(cause, "Give that file with --config, or an empty one to do without it.")


def _check_config(workspace: "Workspace", model: str | None) -> None:
    """Before the work, as the switch would put a mistake in front of every query."""
    from wakeline.index.frames import Frames
    from wakeline.serving.config_warnings import config_warnings

    config = workspace.config
    snapshot = Frames(workspace.folder, config.rules()).snapshot()
    for collection, schema in snapshot.graph.schemas.items():
        snapshot.rules.check_spelling(collection, schema, snapshot.catalog.collections)
    for warning in config_warnings(snapshot.catalog, config):
        note(f"Warning: {warning}")
    if model and config.embedding.model not in (None, model):
        note(f"Warning: the config names {config.embedding.model}, so the next start goes back to it. Change it there.")


def _estimate(workspace: "Workspace", model: str | None, as_json: bool) -> None:
    from wakeline.index import generations
    from wakeline.index.text import recipe
    from wakeline.index.text.view import TextReader
    from wakeline.index.upkeep.reindex_cost import cost_of
    from wakeline.index.vectors.model_choice import choose_model

    with generations.held(workspace.folder) as folder:
        choice = choose_model(folder, workspace.config.embedding, model)
        changes = recipe.changes(TextReader(folder.text).snapshot().mark, workspace.config)
        changes += ["the model"] if choice != folder.manifest().model else []
        cost = cost_of(folder, workspace.config, choice)
    pace, dimensions = _pace(workspace, choice, cost.sample) if choice else (0.0, 0)
    seconds = None if pace is None else round(pace * cost.texts_to_embed, 1)
    disk = cost.disk_bytes + 2 * 4 * dimensions * (cost.vectors_reused + cost.texts_to_embed)
    if as_json:
        counts = {name: getattr(cost, name) for name in ("records", "chunks", "vectors_reused", "texts_to_embed")}
        say_json({"changes": changes, **counts, "embedding_seconds": seconds, "disk_bytes": disk})
        return
    say(f"Changed: {', '.join(changes) or 'nothing'}.")
    say(f"It would index {counted(cost.records, 'record')} as {counted(cost.chunks, 'chunk')}.")
    if choice:
        taking = f", in about {seconds:,.0f} s" if seconds else ""
        say(f"It would keep {counted(cost.vectors_reused, 'vector')} and embed {cost.texts_to_embed:,}{taking}.")
    say(f"It needs about {disk / 1e6:,.1f} MB of disk beside the live views.")


def _pace(workspace: "Workspace", model: "ModelChoice", sample: list[str]) -> tuple[float | None, int]:
    """The seconds that a text takes, and the vectors' length."""
    from wakeline.index.vectors.model_choice import model_spec
    from wakeline.index.vectors.view import PROBE, model_folder, read_coverage

    known = len(read_coverage(model_folder(workspace.folder, model)).probe)
    if not sample:
        return 0.0, known
    try:
        embedder = workspace.models.embedder(model_spec(model, workspace.config.embedding))
        embedder.embed_passages([PROBE])
        began = time.perf_counter()
        dimensions = embedder.embed_passages(sample).shape[1]
    except Unavailable as error:
        note(f"Warning: the time to embed is not known. {error}")
        return None, known
    return (time.perf_counter() - began) / len(sample), dimensions

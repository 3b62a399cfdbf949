"""Following the sources for ever, for `run` and `sync`."""

import threading
from collections.abc import Callable

from wakeline.cli.sources import pushed_source
from wakeline.cli.syncing import conclude, follow
from wakeline.cli.terminal.output import suggest
from wakeline.cli.workspace import Workspace
from wakeline.domain.errors import Unavailable, UsageError
from wakeline.domain.pushes import PUSHED
from wakeline.flows.keeper import Keeper
from wakeline.flows.pipeline import Pipeline, Sources, prepare
from wakeline.index.activity import Activity


def keep_following(
    workspace: Workspace,
    choose: Callable[[], Sources],
    model: str | None,
    stop: threading.Event,
    *,
    started: Callable[[], None] = lambda: None,
    until: Callable[[Pipeline], bool] = lambda _: False,
) -> None:
    """`choose` gives the sources under the workspace's config as it then is. `started` is called once."""
    folder, activity, sources = workspace.folder, Activity(config=workspace.config_file), choose()
    keeper, is_first, has_caught_up = Keeper(folder, activity, stop), True, False

    def opened() -> Pipeline:
        nonlocal sources
        if keeper.was_borrowed and not is_first:
            try:
                workspace.reload()
                sources = choose()
            except UsageError as error:
                raise Unavailable(error.cause, f"{error.remedy} Or start this process again.") from None
        choice = prepare(folder, workspace.config, model) if is_first else folder.manifest().model
        return Pipeline(folder, workspace.config, workspace.ingest_models, choice, once=False, activity=activity)

    def attend(pipeline: Pipeline) -> None:
        nonlocal is_first
        pipeline.read({**(pushed_source(workspace) if PUSHED in activity.sources else {}), **sources})
        if is_first:
            started()
            is_first = False

        def ended() -> bool:
            nonlocal has_caught_up
            if not has_caught_up and all(activity.sources[name].complete_until for name in sources):
                has_caught_up = True
                suggest(f"Caught up with {', '.join(sources)}. Following changes; stop with Ctrl-C.")
            return keeper.is_wanted or until(pipeline)

        follow(pipeline, workspace, stop, ended)

    with folder.claimed():
        pipeline = keeper.keep(opened, attend)
    if pipeline:
        conclude(pipeline, workspace, sources)


def every_source_has_ended(pipeline: Pipeline) -> bool:
    """Pushes alone do not keep a process going whose other sources have all stopped."""
    others = [source for name, source in pipeline.activity.sources.items() if name != PUSHED]
    return pipeline.searchable or (bool(others) and all(source.state == "stopped" for source in others))

"""`wakeline detach`"""

from contextlib import closing

from wakeline.cli import options
from wakeline.cli.terminal.output import note, say, say_json
from wakeline.domain.errors import WakelineError


def detach(
    sources: options.Sources = None,
    config: options.ConfigFile = None,
    index: options.IndexDir = None,
    as_json: options.Json = False,
) -> None:
    """Drop the slot and publication that this index has on Postgres. The index is kept."""
    from wakeline.cli.workspace import Workspace
    from wakeline.connectors.direct.engines import open_database, server_name
    from wakeline.index.activity import is_followed

    workspace = Workspace(config, index)
    chosen = workspace.config.chosen_sources(sources or [])
    if busy := [name for name in chosen if is_followed(workspace.folder, name)]:
        raise WakelineError(
            f"{busy[0]} is being followed.",
            "Stop that `wakeline run` or `sync`, and run this again.",
        )
    dropped: dict[str, list[str]] = {name: [] for name in chosen}
    for name, source in chosen.items():
        if source.is_database:
            with closing(open_database(source)) as database:
                dropped[name] = database.detach(server_name(name, workspace.folder.id()))
        if not as_json:
            say(f"{name}: dropped {', '.join(dropped[name])}." if dropped[name] else f"{name}: nothing to drop.")
    if as_json:
        say_json({"dropped": dropped})
    if any(dropped.values()):
        note("The index is kept. If it is synced again, every table is read anew.")

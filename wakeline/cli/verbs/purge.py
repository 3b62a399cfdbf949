"""`wakeline purge`"""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from wakeline.cli import options
from wakeline.cli.terminal.completion import collection_names
from wakeline.cli.terminal.output import counted, note, say, say_json
from wakeline.domain.errors import UsageError

if TYPE_CHECKING:
    from wakeline.index.erasure.target import Target
    from wakeline.index.records.catalog import Catalog


def purge(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="ID",
            help="Records, such as customers/7. With --column or --all, collections.",
            autocompletion=collection_names,
        ),
    ],
    columns: Annotated[
        list[str] | None,
        typer.Option("--column", metavar="NAME", help="Erase this column, which the config must exclude."),
    ] = None,
    whole: Annotated[bool, typer.Option("--all", help="Erase every record that they have ever had.")] = False,
    config: options.ConfigFile = None,
    index: options.IndexDir = None,
    as_json: options.Json = False,
) -> None:
    """Erase records or a column, with their history. It cannot be undone."""
    from wakeline.cli.terminal.progress import busy
    from wakeline.cli.verbs.reindex import rebuild, require_writers_config
    from wakeline.cli.workspace import Workspace
    from wakeline.flows.purging import purge_bucket, purge_log
    from wakeline.index.erasure import target
    from wakeline.index.log.purged import UNFINISHED, mark_ended, purge_warnings, unfinished_mark

    if whole and columns:
        raise UsageError("--all erases every column.", "Leave out --all or --column.")
    workspace = Workspace(config, index)
    workspace.folder.manifest()
    require_writers_config(workspace)

    tasks: list[str] = []

    def chosen(catalog: "Catalog") -> list["Target"]:
        if columns:
            targets = [target.of_columns(catalog, workspace.config.rules(), name, columns) for name in names]
        else:
            targets = [target.of_collection(catalog, n) for n in names] if whole else target.of_records(catalog, names)
        tasks.extend(task for each in targets for task in each.tasks)
        return targets

    try:
        with busy("Erasing from the log") as count:
            erased = purge_log(workspace.folder, workspace.config, workspace.models, chosen, count)
        rebuild(workspace, purging=True)
        with busy("Erasing from the bucket"):
            purge_bucket(workspace.folder, workspace.config)
    except BaseException:
        if unfinished_mark(workspace.folder).exists():
            note(f"{UNFINISHED} Run it again.")
        raise
    mark_ended(workspace.folder, tasks)
    for warning in purge_warnings(workspace.folder):
        note(f"Warning: this one is done, but not an earlier one. {warning}")
    if as_json:
        say_json(asdict(erased))
    else:
        say(f"Erased {counted(erased.versions, 'version')}, and {counted(erased.payloads, 'payload')} of rejects.")
    if erased.live:
        had = counted(erased.live, "record")
        note(f"Warning: {had} had not been deleted. What a source still has comes back when it is next read.")

"""`wakeline backup`"""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from wakeline.cli import options
from wakeline.cli.terminal.output import counted, say, say_json
from wakeline.domain.errors import UsageError


def backup(
    to: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    config: options.ConfigFile = None,
    index: options.IndexDir = None,
    as_json: options.Json = False,
) -> None:
    """Copy the index as of one moment.

    It may be written and served meanwhile. The copy is an index that `sync` resumes.
    """
    from wakeline.cli.terminal.progress import progress
    from wakeline.cli.workspace import Workspace
    from wakeline.index.upkeep.backup import back_up

    workspace = Workspace(config, index)
    folder = workspace.folder
    folder.manifest()
    if to.resolve().is_relative_to(folder.path.resolve()):
        raise UsageError(f"{to} is inside the index.", "Name a folder elsewhere, best on another disk.")
    for name, source in workspace.config.sources.items():
        if source.kind == "folder" and to.resolve().is_relative_to(source.folder.resolve()):
            raise UsageError(f"{to} is inside the source {name}, which would index it.", "Name a folder elsewhere.")
    if to.exists() and (not to.is_dir() or _held_in(to)):
        raise UsageError(f"{to} is not an empty folder.", "Name a new one. A backup never overwrites.")
    to.mkdir(parents=True, exist_ok=True, mode=folder.path.stat().st_mode & 0o777 | 0o700)
    try:
        with progress() as show:
            seq, vectors = back_up(folder, to, show)
    except BaseException:
        for part in _held_in(to):
            shutil.rmtree(part, ignore_errors=True) if part.is_dir() else part.unlink()
        raise
    if as_json:
        say_json({"path": str(to), "seq": seq, "vectors": vectors})
    else:
        say(f"Copied the log up to entry {seq:,}, and {counted(vectors, 'vector')}, to {to}.")


def _held_in(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.name != "lost+found"]

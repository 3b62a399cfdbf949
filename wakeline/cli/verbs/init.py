"""`wakeline init`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from wakeline.cli import options
from wakeline.cli.terminal.output import note, say, say_json
from wakeline.domain.errors import UsageError


def init(
    sources: Annotated[list[str] | None, typer.Argument(metavar="SOURCE", help="The sources' URLs.")] = None,
    config: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")] = Path("wakeline.toml"),
    index: options.IndexDir = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite the file if it exists.")] = False,
    as_json: options.Json = False,
) -> None:
    """Write a commented config from the sources' catalogs. It excludes columns that look like secrets."""
    from wakeline.config import Config
    from wakeline.connectors.direct.starter import Starter

    if config.exists() and not force:
        raise UsageError(f"{config} exists.", "Name another file with --config, or overwrite it with --force.")
    chosen = Config().chosen_sources(sources) if sources else {}
    if config.parent.resolve() != Path.cwd():  # In the config, a relative path starts from the config's folder.
        index = index and index.absolute()
        for name, source in chosen.items():
            if source.kind == "folder":
                chosen[name] = source.model_copy(update={"url": str(source.folder.absolute())})
            elif source.kind == "sqlite":
                chosen[name] = source.model_copy(
                    update={"url": f"sqlite:///{Path(source.database.database).absolute()}"}
                )
    starter = Starter(chosen, index)
    config.write_text(starter.text, encoding="utf-8")
    if as_json:
        say_json({"config": str(config), "excluded": starter.excluded, "variables": starter.variables})
        return
    say(f"Wrote {config}.")
    if starter.excluded:
        say(f"It excludes these, which look like secrets: {', '.join(starter.excluded)}.")
    for variable in starter.variables:
        note(f"It holds no password. Export {variable}, spelled as in the URL.")
    named = "" if config == Path("wakeline.toml") else f" --config {shlex.quote(str(config))}"
    note(f"Next: `wakeline check{named}`, then `wakeline run{named}`.")

"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from wakeline.cli.terminal.completion import source_names

ConfigFile = Annotated[
    Path | None, typer.Option("--config", metavar="FILE", help="The config. By default wakeline.toml, if it exists.")
]
IndexDir = Annotated[Path | None, typer.Option("--index", metavar="DIR", help="The index. By default .wakeline.")]
Model = Annotated[
    str | None,
    typer.Option(
        "--model", metavar="NAME", help="The embedding model, or none for no vectors. The index remembers it."
    ),
]
Listen = Annotated[
    str | None, typer.Option("--listen", metavar="HOST:PORT", help="Where to serve. By default 127.0.0.1:8750.")
]
Json = Annotated[bool, typer.Option("--json", help="Report as JSON.")]
Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="SOURCE",
        autocompletion=source_names,
        help="postgresql://…, mysql://…, sqlite:///FILE, kafka://HOST:PORT/TOPIC_PREFIX, a folder, "
        "or a name from the config. "
        "By default, all of the config's sources.",
    ),
]
AcceptGap = Annotated[
    bool, typer.Option("--accept-gap", help="Go on from the oldest record that Kafka holds, if an offset has expired.")
]

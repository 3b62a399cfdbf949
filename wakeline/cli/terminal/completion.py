"""Names for the shell to complete. Each key press starts the program, so this loads neither the log nor pydantic."""

import os
import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import typer

from wakeline.domain.errors import WakelineError

_NEEDS_NO_QUOTES = re.compile(r"\w[\w.@+-]*")
"""Bash puts a completion on the command line as it is."""


def source_names(ctx: typer.Context) -> list[str]:
    return _offered(_section(ctx, "sources"))


def token_names(ctx: typer.Context) -> list[str]:
    return _offered(_section(ctx, "tokens"))


def collection_names(ctx: typer.Context, incomplete: str) -> list[str]:
    """Full names; or where none begins so, the endings that name just one."""
    from wakeline.index.folder import IndexFolder
    from wakeline.index.text.view import TextReader

    try:
        names = _offered(TextReader(IndexFolder(_index(ctx)).text).snapshot().mark.tallies)
    except (WakelineError, OSError):  # The command itself says what is wrong.
        return []
    if any(name.startswith(incomplete) for name in names):
        return names
    endings = Counter(name[dot.end() :] for name in names for dot in re.finditer(r"\.", name))
    return _offered(ending for ending, count in endings.items() if count == 1)


def _offered(names: Iterable[str]) -> list[str]:
    return sorted(filter(_NEEDS_NO_QUOTES.fullmatch, names))


def _given(ctx: typer.Context, option: str) -> Path | None:
    """The shell has not yet expanded it."""
    return _expanded(str(value)) if (value := ctx.params.get(option)) else None


def _expanded(path: str) -> Path:
    return Path(os.path.expanduser(os.path.expandvars(path)))  # noqa: PTH111  Path's raises for an unknown user.


def _config(ctx: typer.Context) -> tuple[Path, dict[str, Any]]:
    path = _given(ctx, "config") or Path("wakeline.toml")
    try:
        return path, tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError):
        return path, {}


def _section(ctx: typer.Context, name: str) -> Iterable[str]:
    section = _config(ctx)[1].get(name)
    return section if isinstance(section, dict) else ()


def _index(ctx: typer.Context) -> Path:
    path, config = _config(ctx)
    configured = path.parent / _expanded(str(config["index"])) if "index" in config else Path(".wakeline")
    return _given(ctx, "index") or configured

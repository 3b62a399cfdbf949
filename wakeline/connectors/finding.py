"""What `wakeline check` says of a source of any kind."""

from typing import Literal

from msgspec import Struct


class Finding(Struct):
    level: Literal["ok", "warning", "error"]
    message: str
    fix: str | None = None
    """The exact statement or command."""

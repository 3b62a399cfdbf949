"""A search index for AI agents that stays in step with live data. docs/tools.md describes the public names."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wakeline.api import *  # noqa: F403
else:
    # Loaded on first use, as every worker process imports this package and none of them needs the API.

    def __getattr__(name: str) -> object:
        if name[0].isupper() or name in ("connect", "open", "__all__"):
            return getattr(import_module("wakeline.api"), name)
        raise AttributeError(f"module 'wakeline' has no attribute {name!r}")

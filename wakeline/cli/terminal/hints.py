"""A reply's hints for a person: the call that one offers an agent becomes a command to type."""

import json
import re
import shlex
from collections.abc import Callable
from typing import Any

_CALL = re.compile(r'\b(search|describe) (\{(?:".*)?\})$', re.DOTALL)


def with_command(hint: str, command: Callable[[str], str]) -> str:
    """`command` spells a verb with the options that lead to the same index."""
    if not (call := _CALL.search(hint)):
        return hint
    try:
        words = _search(json.loads(call[2])) if call[1] == "search" else []
    except (ValueError, KeyError):  # It is stored text that looks like a call.
        return hint
    return hint[: call.start()] + (f"{command('search')} {shlex.join(words)}" if words else command("status"))


def _search(arguments: dict[str, Any]) -> list[str]:
    query = str(arguments["query"])
    words = [word for name in arguments.get("collections", ()) for word in ("--collection", name)]
    words += ["--where", json.dumps(arguments["where"], ensure_ascii=False)] if arguments.get("where") else []
    words += ["--as-of", arguments["as_of"]] if arguments.get("as_of") else []
    words += ["--substring"] if arguments.get("match") == "substring" else []
    return [*words, *["--"] * query.startswith("-"), query]

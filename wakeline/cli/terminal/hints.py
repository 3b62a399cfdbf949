"""A reply's hints for a person: the call that one offers an agent becomes a command to type."""

import json
import re
import shlex
from collections.abc import Sequence
from typing import Any

_CALL = re.compile(r'\b(search|describe) (\{(?:".*)?\})$', re.DOTALL)


def with_command(hint: str, options: Sequence[str]) -> str:
    """`options` are those that lead to the same index."""
    if not (call := _CALL.search(hint)):
        return hint
    try:
        words = _search(json.loads(call[2])) if call[1] == "search" else ["status"]
    except (ValueError, KeyError):  # It is stored text that looks like a call.
        return hint
    return hint[: call.start()] + shlex.join(["wakeline", words[0], *options, *words[1:]])


def _search(arguments: dict[str, Any]) -> list[str]:
    words, query = ["search"], str(arguments["query"])
    for name in arguments.get("collections", ()):
        words += ["--collection", name]
    words += ["--where", json.dumps(arguments["where"], ensure_ascii=False)] if arguments.get("where") else []
    words += ["--as-of", arguments["as_of"]] if arguments.get("as_of") else []
    words += ["--substring"] if arguments.get("match") == "substring" else []
    return [*words, *["--"] * query.startswith("-"), query]

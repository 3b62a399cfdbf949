"""The read tools as a model is offered them. Each call has the caller's grant."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from wakeline.domain.errors import UsageError, WakelineError
from wakeline.domain.names import choose_from
from wakeline.serving.access import Grant
from wakeline.serving.mcp_schemas import Json, input_schema
from wakeline.serving.service import Service
from wakeline.shapes.common import Reply
from wakeline.shapes.tools import EVERY_TOOL, TOOLS

if TYPE_CHECKING:
    from wakeline.text.chat import ToolCall

MOST_CALLS = 8
"""In one turn."""
_AT_ONCE = 4
_NOT_THE_MODELS = ("after", "timeout", "max_chars")


class Toolbox:
    def __init__(self, service: Service, grant: Grant, *, has_banks: bool) -> None:
        self._service, self._grant = service, grant
        self._names = [*TOOLS, *(["recall"] if has_banks else [])]
        self.offered = list(map(_offered, self._names))

    def run(self, calls: Sequence["ToolCall"], max_chars: int) -> list[Reply[Any] | WakelineError]:
        """Side by side, with an outcome for each in their order."""
        with ThreadPoolExecutor(_AT_ONCE, "ask") as pool:
            outcomes = list(pool.map(lambda call: self._outcome(call, max_chars), calls[:MOST_CALLS]))
        too_many = UsageError(f"A turn may have {MOST_CALLS} calls.", "Make this one in the next.")
        return outcomes + [too_many for _ in calls[MOST_CALLS:]]

    def _outcome(self, call: "ToolCall", max_chars: int) -> Reply[Any] | WakelineError:
        if call.name not in self._names:
            return UsageError("There is no such tool.", choose_from(call.name[:100], self._names))
        if call.arguments is None:
            return UsageError("The arguments are not a JSON object.", "Write them again.")
        arguments = {name: value for name, value in call.arguments.items() if name not in _NOT_THE_MODELS}
        try:
            return self._service.call(call.name, arguments | {"max_chars": max_chars}, self._grant)
        except WakelineError as error:
            return error


def _offered(name: str) -> Json:
    tool = EVERY_TOOL[name]
    schema = input_schema(tool.request)
    schema["properties"] = {key: part for key, part in schema["properties"].items() if key not in _NOT_THE_MODELS}
    return {"type": "function", "function": {"name": name, "description": tool.description, "parameters": schema}}

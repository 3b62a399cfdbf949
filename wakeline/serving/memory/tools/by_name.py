"""The tools that wait, for the writer or for an LLM, by name. `recall` is answered as any other query is."""

from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from wakeline.serving.access import Grant
from wakeline.serving.asking.loop import ask
from wakeline.serving.memory.desk import Desk
from wakeline.serving.memory.tools.block import block
from wakeline.serving.memory.tools.consolidate import consolidate
from wakeline.serving.memory.tools.extract import extract
from wakeline.serving.memory.tools.feedback import feedback
from wakeline.serving.memory.tools.forget import forget
from wakeline.serving.memory.tools.offload import offload
from wakeline.serving.memory.tools.remember import remember, remember_many
from wakeline.shapes.parsing import parsed
from wakeline.shapes.tools import EVERY_TOOL

AT_THE_DESK: dict[str, Callable[[Desk, Any, Grant], BaseModel]] = {
    "remember": remember,
    "remember_many": remember_many,
    "forget": forget,
    "block": block,
    "feedback": feedback,
    "consolidate": consolidate,
    "offload": offload,
    "extract": extract,
    "ask": lambda desk, request, grant: ask(desk.service, request, grant),
}


def call_at(desk: Desk, name: str, arguments: object, grant: Grant) -> BaseModel:
    tool = EVERY_TOOL[name]
    grant.require(tool.scope)
    return desk.answer(AT_THE_DESK[name], parsed(tool.request, arguments, tool.example), grant)

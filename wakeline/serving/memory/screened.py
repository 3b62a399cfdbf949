"""Memories, and the requests that make them, as the secret scanner leaves them."""

from typing import Any, TypeVar

from msgspec.structs import replace
from pydantic import BaseModel

from wakeline.domain.characters import cleaned
from wakeline.domain.memory import Memory
from wakeline.serving.memory.transcript import text_of
from wakeline.serving.screening import Screening
from wakeline.shapes.assisted import Message

R = TypeVar("R", bound=BaseModel)
_PROSE = ("text", "reason", "tags", "tools", "speaker", "restated", "disputed")
_IDS = ("conversation", "message")


def screened_request(screening: Screening, request: R, within: str = "") -> R:
    """What only finds things, such as `old`, is let through, so that a secret from before can be taken out."""
    if isinstance(request, Message):
        said = {"content": cleaned(text_of(request)), "name": request.name and cleaned(request.name)}
        return request.model_copy(update=screening.value(said, within))
    changed: dict[str, Any] = {}
    for name, given in request:
        if isinstance(given, list) and given and isinstance(given[0], BaseModel):
            changed[name] = [screened_request(screening, each, f"`{name}[{at}]`") for at, each in enumerate(given)]
        elif name in _PROSE and given:
            clean = {name: cleaned(given) if isinstance(given, str) else given}
            if (screened := screening.value(clean, within)) != clean:
                changed |= screened
    return request.model_copy(update=changed) if changed else request


def screened_version(screening: Screening, memory: Memory, before: Memory | None) -> Memory:
    """Only what is new in it, so that a memory which has come to count as a secret can still be forgotten."""
    new = {n: v for n in (*_PROSE, *_IDS) if (v := getattr(memory, n)) and not (before and v == getattr(before, n))}
    if not before:
        screening.name(memory.name, "`name`", label="")
    for name in _IDS:
        screening.name(new.pop(name, None), f"`{name}`")
    return replace(memory, **screening.value(new))

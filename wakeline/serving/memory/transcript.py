"""A request's messages as plain text, each with its provenance."""

from collections.abc import Iterable
from typing import NamedTuple

from wakeline.domain import times
from wakeline.domain.characters import cleaned
from wakeline.shapes.assisted import Message, MessagesRequest


class Said(NamedTuple):
    id: str
    role: str
    speaker: str
    text: str
    at: str | None


def transcript(request: MessagesRequest) -> list[Said]:
    return [
        Said(
            str(request.start + place if message.id is None else message.id),
            message.role,
            " ".join(cleaned(message.name or "").split())[:40] or message.role,
            cleaned(text_of(message)).strip(),
            times.spelled(message.said_at, f"messages.{place}.said_at") if message.said_at else None,
        )
        for place, message in enumerate(request.messages)
    ]


def spoken(said: Iterable[Said]) -> list[Said]:
    """The user's and the assistant's words. What a tool fetched must not be able to plant a memory."""
    return [each for each in said if each.text and each.role in ("user", "assistant")]


def text_of(message: Message) -> str:
    if isinstance(message.content, list):
        return "\n".join(text for part in message.content if isinstance(text := part.get("text"), str))
    return message.content or ""

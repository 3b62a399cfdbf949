"""The [llm] endpoint, for a tool that can do without it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from wakeline.config.assistants import ChatConfig
from wakeline.domain.errors import Unavailable

if TYPE_CHECKING:
    from wakeline.text.chat import Chat

MOST_CHATS = 32
"""Each holds one of the threads that are kept for waiting, of which writes and `after` need the rest."""
_places = threading.BoundedSemaphore(MOST_CHATS)


@contextmanager
def chatting(config: ChatConfig) -> Iterator["Chat"]:
    """Raises `Unavailable` at once if there is no LLM, or no room."""
    from wakeline.text.chat import Chat

    if not config.endpoint:
        raise Unavailable("No LLM is configured.", "Set `endpoint` and `model` in [llm].")
    if not _places.acquire(blocking=False):
        raise Unavailable(f"{MOST_CHATS} calls are already waiting on the LLM.", "Try again later.")
    try:
        yield Chat(config)
    finally:
        _places.release()

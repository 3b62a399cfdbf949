"""A chat model, through an OpenAI-compatible API."""

import re
import time
from collections.abc import Sequence
from math import inf
from typing import Any, NamedTuple

import httpx
import msgspec

from wakeline.config.assistants import ChatConfig, ChatEndpoint
from wakeline.domain.errors import Unavailable
from wakeline.domain.values import to_json
from wakeline.text.embedding.batching import well_formed
from wakeline.text.openai_api import CHECK_URL, Api

Json = dict[str, Any]
_LONGEST_REPLY = 1 << 20
# Some servers leave a model's reasoning in the reply, with its opening tag or without, or cut off before its end.
_REASONING = re.compile(r"\A.*</think>|<think>.*\Z", re.DOTALL)


class _Message(msgspec.Struct):
    content: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[Json] | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Reply(msgspec.Struct):
    choices: list[_Choice]


class _Function(msgspec.Struct):
    name: str
    arguments: Any = None


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: Json | None
    """None if the model did not write a JSON object."""


class Turn(NamedTuple):
    text: str
    calls: list[ToolCall]
    is_cut: bool
    """By the endpoint's token limit."""
    message: Json
    """As the next request repeats it."""


class Chat:
    """Thread-safe. Every failure is `Unavailable`."""

    def __init__(self, config: ChatEndpoint) -> None:
        self._config = config
        self._api = Api("chat", config.endpoint or "", "/chat/completions", config.api_key)
        self._section, self._size = (
            ("[llm]", "input_chars") if isinstance(config, ChatConfig) else ("[search.llm]", "depth")
        )

    def ask(self, instruction: str, data: str) -> str:
        """The reply, which is never blank."""
        return self.turn(opening(instruction, data)).text

    def turn(
        self, messages: Sequence[Json], tools: Sequence[Json] = (), *, is_last: bool = False, seconds: float = inf
    ) -> Turn:
        """It has text or calls. The last has only text."""
        request: Json = {"model": self._config.model, "messages": messages, "temperature": 0} | self._config.options
        if tools:
            request |= {"tools": tools} | ({"tool_choice": "none"} if is_last else {})
        body = self._post(msgspec.json.encode(request), min(seconds, self._config.timeout_seconds))
        try:
            choices = msgspec.json.decode(body, type=_Reply).choices
            turn = _turn(choices[0], len(messages), may_call=bool(tools) and not is_last) if choices else None
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise Unavailable(f"{self._api.shown} answered with something other than a message.", CHECK_URL) from None
        if not (turn and (turn.text or turn.calls)):
            raise Unavailable(f"{self._api.shown} answered with no text.", "Check its token limit, or change model.")
        return turn

    def _post(self, body: bytes, seconds: float) -> bytes:
        deadline = time.monotonic() + seconds
        timeout = httpx.Timeout(seconds, connect=min(2, seconds))
        content = bytearray()
        with (
            self._api.failures(f"Check its load, or raise timeout_seconds in {self._section}."),
            self._api.client.stream("POST", self._api.url, content=body, timeout=timeout) as response,
        ):
            if response.status_code != 200:
                to_ask_less = f"lower {self._size} in {self._section}"
                raise self._api.refusal(response.status_code, self._config.model or "", to_ask_less)
            for block in response.iter_bytes():
                content += block
                if time.monotonic() > deadline:  # httpx times each read, so a trickle would never end
                    raise TimeoutError
                if len(content) > _LONGEST_REPLY:
                    raise Unavailable(f"{self._api.shown} answered with over a megabyte.", CHECK_URL)
        return bytes(content)


def opening(instruction: str, data: str) -> list[Json]:
    return [{"role": "system", "content": well_formed(instruction)}, {"role": "user", "content": well_formed(data)}]


def _turn(choice: _Choice, number: int, *, may_call: bool) -> Turn:
    """Servers differ: some give no ids, or arguments as an object, and some want their own fields sent back."""
    said, calls, repeated = choice.message, [], []
    for place, given in enumerate(said.tool_calls or () if may_call else ()):
        function = msgspec.convert(given.get("function"), _Function)
        call = ToolCall(str(given.get("id") or f"call_{number}_{place}"), function.name, _object(function.arguments))
        # A server that parses the arguments again would refuse broken ones.
        spelled = {"name": call.name, "arguments": to_json(call.arguments or {})}
        calls.append(call)
        repeated.append(given | {"id": call.id, "type": "function", "function": spelled})
    text = _REASONING.sub("", said.content or "").strip()
    extras = {"tool_calls": repeated, "reasoning_content": said.reasoning_content}
    message = {"role": "assistant", "content": text or None} | {name: part for name, part in extras.items() if part}
    return Turn(text, calls, choice.finish_reason == "length", message)


def _object(arguments: object) -> Json | None:
    try:
        found = msgspec.json.decode(arguments.strip() or "{}") if isinstance(arguments, str) else arguments or {}
    except (msgspec.DecodeError, RecursionError):
        return None
    return found if isinstance(found, dict) else None

"""The models that may assist the ranker and the tools. None is used unless it is named."""

from typing import Self

from pydantic import Field, JsonValue, ValidationError, model_validator

from wakeline.config.base import HttpUrl, Section
from wakeline.domain.model import Device
from wakeline.shapes.assisted import LONGEST_CHAT_SECONDS


class RerankConfig(Section):
    model: str | None = Field(default=None, min_length=1)
    depth: int = Field(default=10, ge=2, le=200)
    deep_model: str | None = Field(default=None, min_length=1)
    deep_depth: int = Field(default=5, ge=2, le=200)
    passages: int = Field(default=1, ge=1, le=4)
    weight: float = Field(default=0.3, gt=0, le=100)
    device: Device = "auto"

    @model_validator(mode="after")
    def _deep_follows_fast(self) -> Self:
        if self.deep_model and not self.model:
            raise ValueError("`deep_model` is a second tier and needs `model`; for one tier, set only `model`")
        if self.deep_model and self.deep_depth > self.depth:
            raise ValueError(f"`deep_depth` ({self.deep_depth}) must not exceed `depth` ({self.depth})")
        return self


class ChatEndpoint(Section):
    endpoint: HttpUrl | None = Field(default=None, repr=False)
    model: str | None = Field(default=None, min_length=1)
    api_key: str | None = Field(default=None, repr=False)
    timeout_seconds: float = Field(default=10, gt=0, le=LONGEST_CHAT_SECONDS)
    options: dict[str, JsonValue] = Field(default={}, repr=False)

    @model_validator(mode="after")
    def _options_leave_the_question_alone(self) -> Self:
        if self.options.keys() & {"model", "messages", "stream", "tools", "tool_choice"}:
            raise ValueError("`options` cannot set model, messages, stream, tools or tool_choice")
        return self


class LlmConfig(ChatEndpoint):
    """[search.llm]"""

    rerank: bool = False
    depth: int = Field(default=10, ge=2, le=100)
    imagine: bool = False

    @model_validator(mode="after")
    def _has_a_model_to_ask(self) -> Self:
        if (self.rerank or self.imagine) and not (self.endpoint and self.model):
            raise ValueError("`rerank` and `imagine` need `endpoint` and `model`, here or in [llm]")
        return self


class ChatConfig(ChatEndpoint):
    """[llm], for `ask`, `offload` and `extract`."""

    timeout_seconds: float = Field(default=60, gt=0, le=LONGEST_CHAT_SECONDS)
    input_chars: int = Field(default=48_000, ge=4000, le=10_000_000)
    extract: bool = False
    turns: int = Field(default=5, ge=1, le=50)
    list_turns: int = Field(default=12, ge=1, le=50)

    @model_validator(mode="after")
    def _has_a_model_to_ask(self) -> Self:
        if bool(self.endpoint) != bool(self.model):
            raise ValueError("give both `endpoint` and `model`")
        if self.extract and not self.endpoint:
            raise ValueError("`extract` needs `endpoint` and `model`")
        return self


def with_llm_inherited(given: object) -> object:
    """The whole config, in which [search.llm] has what it left out from [llm]. A key never goes to another endpoint."""
    if not (isinstance(given, dict) and "llm" in given):
        return given
    search = given.get("search", {})
    if not (isinstance(search, dict) and isinstance(own := search.get("llm", {}), dict)):
        return given
    try:
        llm = ChatConfig.model_validate(given["llm"])
    except ValidationError:  # It is reported under its own name.
        return given
    shared = llm.model_dump(include=set(ChatEndpoint.model_fields), exclude_unset=True)
    if str(own.get("endpoint", llm.endpoint)).rstrip("/") != llm.endpoint:
        shared.pop("api_key", None)
    return given | {"search": search | {"llm": shared | own}}

"""The models that may assist the ranker. None is used unless it is named."""

from typing import Self

from pydantic import Field, JsonValue, model_validator

from wakeline.config.section import HttpUrl, Section
from wakeline.domain.model import Device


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


class LlmConfig(Section):
    endpoint: HttpUrl | None = Field(default=None, repr=False)
    model: str | None = Field(default=None, min_length=1)
    api_key: str | None = Field(default=None, repr=False)
    rerank: bool = False
    depth: int = Field(default=10, ge=2, le=100)
    imagine: bool = False
    timeout_seconds: float = Field(default=10, gt=0, le=600)
    options: dict[str, JsonValue] = Field(default={}, repr=False)

    @model_validator(mode="after")
    def _has_a_model_to_ask(self) -> Self:
        if (self.rerank or self.imagine) and not (self.endpoint and self.model):
            raise ValueError("`rerank` and `imagine` need `endpoint` and `model`")
        if self.options.keys() & {"model", "messages", "stream"}:
            raise ValueError("`options` cannot set model, messages or stream")
        return self


class ChatConfig(Section):
    pass


def with_llm_inherited(given: object) -> object:
    return given

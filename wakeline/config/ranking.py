"""The sections that steer ranking. docs/ranking.md gives the reasons for the defaults."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from wakeline.config.assistants import LlmConfig, RerankConfig
from wakeline.config.base import Section


def _has_a_word(text: str) -> str:
    if not any(letter.isalnum() for letter in text):
        raise ValueError(f"{text!r} holds no letter or digit")
    return text.strip()


def _one_word(text: str) -> str:
    if len(text.split()) > 1:
        raise ValueError(f"{text!r} must be one word; list each by itself")
    return text


Weight = Annotated[float, Field(ge=0, le=100)]
Phrase = Annotated[str, AfterValidator(_has_a_word)]
Word = Annotated[Phrase, AfterValidator(_one_word)]


class SearchConfig(Section):
    text_weight: Weight = 1
    vector_weight: Weight = 1
    link_weight: Weight = 1
    recency_weight: Weight = 0
    half_life_days: float = Field(default=30, gt=0)
    fusion: Literal["score", "rank"] = "score"
    links: list[Literal["keys", "mentions", "phrases", "neighbours"]] = ["keys", "mentions", "phrases", "neighbours"]
    feedback: bool = True
    diversity: bool = True
    passages: int = Field(default=3, ge=1, le=20)
    balance_sources: bool = True
    tail: float = Field(default=0.15, ge=0, le=1)
    split_queries: bool = False
    rerank: RerankConfig = RerankConfig()
    llm: LlmConfig = LlmConfig()

    @model_validator(mode="after")
    def _something_finds_records(self) -> Self:
        if not self.text_weight and not self.vector_weight:
            raise ValueError("`text_weight` and `vector_weight` cannot both be 0")
        return self


class ProfileConfig(Section):
    """What is special about one source's language and standing."""

    stop_words: list[Word] = []
    synonyms: list[Annotated[list[Phrase], Field(min_length=2)]] = []
    words: list[Word] = []
    hints: dict[str, list[Phrase]] = {}
    authority: float = Field(default=1, ge=0.1, le=10)

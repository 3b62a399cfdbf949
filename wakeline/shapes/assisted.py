"""The arguments and replies of the tools that an LLM assists: `offload`, `extract` and `ask`."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from wakeline.shapes.common import Arguments, Freshness, Moment
from wakeline.shapes.memory import BankRequest, Label, Labels, Remembered, StoredMemory, Written
from wakeline.shapes.search import QueryText, SearchResult
from wakeline.shapes.sparse import sparse

LONGEST_CHAT_SECONDS = 600


class Message(Arguments):
    # A chat API's messages can be passed as they are.
    model_config = ConfigDict(extra="ignore")

    role: Literal["user", "assistant", "tool", "system", "developer"]
    content: str | list[dict[str, Any]] | None = Field(default=None, description="Of a list, each `text` is read.")
    id: Annotated[str, Field(min_length=1, max_length=90)] | Annotated[int, Field(ge=0, le=2**63)] | None = None
    name: Label | None = Field(default=None, description="Of the speaker or the tool.")
    said_at: Moment | None = None

    @model_validator(mode="before")
    @classmethod
    def _has_content(cls, given: object) -> object:
        """As other fields are ignored, a misnamed one would pass for an empty message."""
        if isinstance(given, dict) and "content" not in given:
            if "tool_calls" not in given:
                raise ValueError("a message needs `content`")
            return given | {"content": None}
        return given


class MessagesRequest(BankRequest):
    conversation: Label
    messages: list[Message] = Field(min_length=1, max_length=5000, description="Oldest first.")
    start: int = Field(default=1, ge=0, le=10**12, description="The first one's number, for those with no `id`.")
    tags: Labels | None = None


class OffloadRequest(MessagesRequest):
    size: int = Field(default=1500, ge=200, le=20_000, description="The most characters that the summary may have.")
    llm: bool = Field(default=True, description="Use the service's LLM, if it has one.")


class OffloadReply(Written):
    outcome: Literal["added", "unchanged"] = Field(description="`unchanged`: these messages had been offloaded.")
    method: Literal["llm", "extractive"] | None = sparse("Of a summary that was added.")
    memory: StoredMemory


class ExtractRequest(MessagesRequest):
    pass


class ExtractReply(Written):
    state: Literal["done", "off", "failed"] = Field(description="Unless it is `done`, nothing was stored.")
    results: list[Remembered] = Field(description="For each fact. A `duplicate` was known, and was not written.")


class AskRequest(Arguments):
    question: QueryText
    turns: int | None = Field(
        default=None, ge=1, le=50, description="The most rounds of tool calls, up to the config's larger budget."
    )
    after: str | None = Field(default=None, max_length=2000, description="As for `search`.")
    timeout: float = Field(default=180, ge=1, le=LONGEST_CHAT_SECONDS, description="Seconds for the whole answer.")


class Citation(BaseModel):
    id: str
    title: str | None = sparse()


class Step(BaseModel):
    turn: int
    tool: str
    arguments: dict[str, Any] | None = Field(description="Null if the model's were not a JSON object.")
    error: str | None = sparse("As the model was told.")


class AskReply(BaseModel):
    state: Literal["answered", "incomplete", "searched"] = Field(
        description="`incomplete`: a budget ran out first. `searched`: no LLM answered, so there are only `results`."
    )
    answer: str | None = Field(description="The model's words, with ids in square brackets.")
    citations: list[Citation] = Field(description="The records that it cites, all of which a tool returned.")
    unverified: list[str] = Field(description="Ids that it cites, and that no tool returned.")
    steps: list[Step] = Field(description="The model's tool calls.")
    results: list[SearchResult] | None = sparse()
    hints: list[str]
    freshness: Freshness

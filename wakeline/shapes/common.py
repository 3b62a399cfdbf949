"""What every tool takes, and what every reply has."""

from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from wakeline.shapes.sparse import sparse

MOST_CHARS = 50_000_000

Result = TypeVar("Result", bound=BaseModel)
State = Literal["current", "behind", "stalled", "unknown"]

NumberAsText = BeforeValidator(lambda given: str(given) if type(given) is int else given)
Name = Annotated[str, Field(min_length=1, max_length=500)]
Id = Annotated[
    str,
    Field(min_length=1, max_length=4000),
    NumberAsText,
]
Limit = Annotated[int, Field(ge=1, le=1000)]
Moment = Annotated[str, Field(max_length=40)]
Columns = Annotated[
    list[Name] | None, Field(max_length=200, description="Those to return; by default all. `shop_id.city` works too.")
]


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Request(Arguments):
    limit: Limit = 20
    cursor: str | None = Field(default=None, max_length=200, description="`next_cursor`, with the same arguments.")
    after: str | None = Field(
        default=None, max_length=2000, description='Wait until this source position is searchable, or "now" for all.'
    )
    timeout: float = Field(default=30, ge=0, le=120, description="How many seconds `after` may wait.")
    max_chars: int | None = Field(default=None, ge=500, le=MOST_CHARS, description="Shorten the reply to this.")


class StateRequest(Request):
    """For a tool that can answer from the past."""

    as_of: Moment | None = Field(default=None, description="Answer from the state at this ISO 8601 time.")


class Order(Arguments):
    column: Name
    descending: bool = False
    nulls: Literal["first", "last"] = "last"


OrderBy = Annotated[list[Order], Field(max_length=16)]


class SourceFreshness(BaseModel):
    source: str
    state: State = Field(description="`unknown` when no running process follows the source.")
    position: str | None = Field(description="Of the newest searchable change, in the database's own log.")
    committed_at: str | None = Field(description="When that change was committed.")
    lag_events: int | None = Field(description="Events that the source holds and the index has not read.")
    lag_seconds: float | None = Field(description="0 when current; when behind, how long ago it was not.")
    pending_vectors: int = Field(description="Chunks that are searchable by text and wait for a vector.")
    rejects: int | None = sparse("Changes or files that could not be taken in. Their records are missing or old.")
    message: str | None


class Freshness(BaseModel):
    sources: list[SourceFreshness]


class Reply(BaseModel, Generic[Result]):
    results: list[Result]
    omitted: int = Field(description="Results after this page.")
    next_cursor: str | None
    cut: list[str] = Field(description="The fields that `max_chars` shortened or left out.")
    hints: list[str]
    freshness: Freshness


class Record(BaseModel):
    id: str
    collection: str
    key: dict[str, Any]
    values: dict[str, Any]


class Error(BaseModel):
    code: str
    message: str
    hints: list[str]


class ErrorReply(BaseModel):
    error: Error

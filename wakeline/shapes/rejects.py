"""The arguments and replies of the rejects' routes."""

from pydantic import BaseModel, ConfigDict, Field

from wakeline.shapes.common import Arguments


class RetryRequest(Arguments):
    source: str | None = Field(default=None, max_length=1000, description="Only this source's; by default all.")


class RejectsRequest(RetryRequest):
    model_config = ConfigDict(strict=False)  # A query string has only text.

    limit: int = Field(default=100, ge=1, le=1000, description="How many to return.")
    offset: int = Field(default=0, ge=0, description="How many of the newest to pass over.")


class ShownReject(BaseModel):
    source: str
    item: str = Field(description="A row's id, a file's path, or the position of an event or a push.")
    reason: str
    message: str
    rejected_at: str | None
    retryable: bool = Field(description="False for a push, and where no event was kept to decode again.")


class RejectsReply(BaseModel):
    rejects: list[ShownReject] = Field(description="Newest first.")
    total: int


class RetryReply(BaseModel):
    taken_in: int = Field(description="Of those that were tried, how many are rejects no more.")
    left: int = Field(description="All that are rejects now, of the source if one was named.")
    hints: list[str] = Field(description="Why some are left, and what to do about them.")

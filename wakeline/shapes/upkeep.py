"""The arguments and replies of `feedback` and `consolidate`."""

from typing import Self

from pydantic import BaseModel, Field, model_validator

from wakeline.shapes.common import Arguments, Id
from wakeline.shapes.memory import BankRequest, Written


class FeedbackRequest(Arguments):
    helpful: list[Id] = Field(default=[], max_length=25, description="The ids of records that helped with one task.")
    unhelpful: list[Id] = Field(default=[], max_length=25, description="Those that were read for it, and did not.")
    timeout: float = Field(default=30, ge=0, le=120, description="How many seconds it may wait for the writer.")

    @model_validator(mode="after")
    def _has_a_vote(self) -> Self:
        if not (self.helpful or self.unhelpful):
            raise ValueError("give `helpful` or `unhelpful`")
        return self


class Voted(BaseModel):
    id: str
    helpful: int
    unhelpful: int
    factor: float = Field(description="What its score is now multiplied by: between 0.95 and 1.05.")


class FeedbackReply(Written):
    results: list[Voted]


class ConsolidateRequest(BankRequest):
    dry_run: bool = Field(default=False, description="Say what would change, and change nothing.")
    unused_days: float | None = Field(default=None, gt=0, le=1e6, description="By default `memory.unused_days`.")
    merge_named: bool = Field(default=False, description="Also merge two memories that were both given names.")


class Merged(BaseModel):
    name: str
    into: str


class Retired(BaseModel):
    name: str
    reason: str


class ConsolidateReply(Written):
    merged: list[Merged]
    retired: list[Retired]
    alike: list[Merged] = Field(description="What `merge_named` would merge as well.")

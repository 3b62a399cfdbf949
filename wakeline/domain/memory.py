"""A memory is a row of a bank, and a bank is a pushed collection. These columns are part of the index's format."""

from typing import Literal

from msgspec import Struct

from wakeline.domain.pushes import PUSHED
from wakeline.domain.schema import Column, Schema

BANKS = "memory"
"""What is pushed to `memory.NAME` is the bank NAME."""
BLOCK_PREFIX = "block:"

Kind = Literal["fact", "decision", "gotcha", "usage_note", "event", "tool_call", "outcome"]
Author = Literal["user", "agent", "summary"]
Status = Literal["active", "retracted", "retired", "merged"]
HAPPENINGS = ("event", "tool_call", "outcome")
"""The same words at another time are another one of these, and two of them never conflict."""
AUTHORITY: dict[Author, int] = {"summary": 0, "agent": 1, "user": 2}


class Memory(Struct, kw_only=True, frozen=True):
    """Times are ISO 8601 in UTC, spelled so that they sort as text."""

    name: str
    text: str
    kind: Kind | Literal["block"] = "fact"
    version: int = 0
    status: Status = "active"
    reason: str | None = None
    """For its status."""
    tags: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    pinned: bool = False
    valid_from: str | None = None
    valid_until: str | None = None
    expires_at: str | None = None
    said_by: Author = "agent"
    speaker: str | None = None
    said_at: str
    conversation: str | None = None
    message: str | None = None
    follows: str | None = None
    """The name of the memory before it in its conversation."""
    is_named: bool = True
    """Its writer chose the name, and so may come back for it."""
    restated: str | None = None
    restated_at: str | None = None
    """The latest paraphrase that was taken for it, and when that was said."""
    disputed: str | None = None
    """What a summary has claimed instead."""
    max_chars: int | None = None
    """Of a block."""

    @property
    def is_recallable(self) -> bool:
        return self.status == "active" and self.kind != "block"

    @property
    def true_since(self) -> str:
        return self.valid_from or self.said_at

    @property
    def last_said_at(self) -> str:
        return max(self.said_at, self.restated_at or "")

    def is_true_at(self, moment: str) -> bool:
        return self.true_since <= moment and not (self.valid_until and self.valid_until <= moment)

    def has_expired(self, moment: str) -> bool:
        return bool(self.expires_at and self.expires_at <= moment)


_TYPES = {
    **dict.fromkeys(("version", "max_chars"), "integer"),
    **dict.fromkeys(("tags", "tools", "links"), "text[]"),
    **dict.fromkeys(("pinned", "is_named"), "boolean"),
    **dict.fromkeys(("valid_from", "valid_until", "expires_at", "said_at", "restated_at"), "timestamptz"),
}
MEMORY = Schema(tuple(Column(n, _TYPES.get(n, "text"), n != "name") for n in Memory.__struct_fields__), ("name",))


def bank_collection(bank: str) -> str:
    return f"{PUSHED}.{BANKS}.{bank}"


def is_bank(collection: str) -> bool:
    return collection.startswith(f"{PUSHED}.{BANKS}.")

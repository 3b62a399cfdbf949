"""Writes that come over HTTP."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, BinaryIO, Literal, NamedTuple, Protocol

from msgspec import Struct

from wakeline.domain.values import Values

PUSHED = "pushed"
"""The name of their source."""


class Push(Struct):
    action: Literal["file", "unreadable", "document", "rows", "delete", "drop"]
    """The body of a `document` is its values as JSON, and that of `rows` a list of them.

    A file that could not be scanned for secrets is not kept: the body of `unreadable` is the `reason` and `message`.
    """
    collection: str
    path: str = ""
    """A file's or a document's; or, for a `delete`, the record's key as it is in its id."""
    format: str = ""
    key: tuple[str, ...] = ()
    """The collection's key columns, if it holds rows."""
    size: int = 0
    body: str = ""
    """Where its body is kept."""
    received_at: int = 0
    number: int = 0

    @property
    def position(self) -> str:
        return f"{PUSHED}:{self.number}"


class ReadTable(NamedTuple):
    name: str | None
    columns: list[str]
    key: tuple[str, ...]
    rows: Iterator[Sequence[Any]]
    remarks: list[str]
    faults: list[str]


class FileReader(Protocol):
    def read(self, file: BinaryIO, path: str, format: str) -> AbstractContextManager[Values | list[ReadTable]]:
        """A document's values, or tables whose rows last as long as the block. Raises `Undecodable`."""


class Pushes(Protocol):
    """The inbox, as its reader sees it."""

    def after(self, number: int, limit: int) -> list[Push]: ...

    def open(self, push: Push) -> BinaryIO: ...

    def forget(self, upto: int) -> None: ...

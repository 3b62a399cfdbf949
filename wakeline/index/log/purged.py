"""What a purge leaves: a record's stamp, under an id with none of the key's text, and a mark until it has ended."""

import hashlib
from collections.abc import Collection
from pathlib import Path

from wakeline.domain.names import split_id
from wakeline.index.folder import IndexFolder, read_json, write_json

PURGED = "/%purged"
"""In no other id, as a key's `%` is escaped."""


def purged_id(record_id: str) -> str:
    """The digest is of the key alone, so that it follows a rename of its table as any deleted record does."""
    collection, key = split_id(record_id)
    return f"{collection}{PURGED}{_digest(key)}"


UNFINISHED = "A `wakeline purge` has not ended, so files may still hold what it is to erase."


def unfinished_mark(folder: IndexFolder) -> Path:
    return folder.path / "purge.unfinished"


def mark_begun(folder: IndexFolder, tasks: Collection[str]) -> None:
    """Each is noted by a digest, so that only the purge that ends it takes it off."""
    write_json(unfinished_mark(folder), sorted(_unfinished(folder) | set(map(_digest, tasks))))


def mark_ended(folder: IndexFolder, tasks: Collection[str]) -> None:
    if left := _unfinished(folder) - set(map(_digest, tasks)):
        write_json(unfinished_mark(folder), sorted(left))
    else:
        unfinished_mark(folder).unlink(missing_ok=True)


def purge_warnings(folder: IndexFolder) -> list[str]:
    remedy = "If it is not running, run it again with the same arguments."
    return [f"{UNFINISHED} {remedy}"] if unfinished_mark(folder).exists() else []


def _unfinished(folder: IndexFolder) -> set[str]:
    return read_json(unfinished_mark(folder), set[str]) or set()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]

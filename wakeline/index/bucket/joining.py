"""Making sure that a folder and a bucket hold the same index."""

import os
import secrets
import socket

from xxhash import xxh3_64_hexdigest

from wakeline.domain.errors import UsageError, WakelineError
from wakeline.index.bucket.state import State, Tie, read_tie
from wakeline.index.folder import FORMAT, IndexFolder, Manifest, new_edition
from wakeline.index.log.table import Log

_AFRESH = "Give --index an empty folder, which the bucket then fills"


def machine(folder: IndexFolder, tie: Tie) -> str:
    """A copy of the folder is another machine."""
    return xxh3_64_hexdigest(os.fsencode(f"{tie.token}:{socket.gethostname()}:{folder.path.resolve()}"))


def new_tie(url: str, lineage: str | None = None) -> Tie:
    return Tie(url, lineage or secrets.token_hex(8), secrets.token_hex(8))


def join(folder: IndexFolder, url: str, state: State) -> Tie:
    """An empty folder becomes the bucket's index, as yet with no entries. The caller has the pen."""
    if not folder.exists():
        Log.create(folder.log)
        tie = new_tie(url, state.lineage)
        tie.table = state.log.table
        tie.save(folder)
        folder.write_manifest(Manifest(FORMAT, state.model, state.id, edition=new_edition()))
    found = read_tie(folder)
    if found is None or found.lineage != state.lineage:
        cause = f"{url} holds one index, and {folder.path} holds another."
        raise UsageError(cause, f"{_AFRESH}, or give storage.url an empty one.")
    return found


def require_not_ahead(folder: IndexFolder, url: str, head: int, state: State) -> None:
    if head > state.log.head:
        raise WakelineError(
            f"The log at {url} ends at entry {state.log.head}, and the one in {folder.path} at {head}.",
            f"The bucket may have been restored from a copy. {_AFRESH}, or delete the bucket's state.json and start "
            "the writer that is furthest.",
        )


def require_untied(folder: IndexFolder) -> None:
    """For a writer without [storage], whose entries the bucket would never get."""
    if tie := read_tie(folder):
        raise UsageError(
            f"The index at {folder.path} lives at {tie.url}, and the config has no [storage].",
            "Give its config with --config. `wakeline backup` makes a copy that needs no bucket.",
        )


def require_writable(folder: IndexFolder) -> None:
    if (tie := read_tie(folder)) and tie.replica:
        raise UsageError("This is a read-only replica.", "Do that on the writer.", code="read_only")

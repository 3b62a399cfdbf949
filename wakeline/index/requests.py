"""Asking the process that writes an index to read a source, or to decode its rejects again. A request is a file."""

import math
import secrets
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from wakeline.domain.errors import Unavailable, WakelineError
from wakeline.domain.names import short_hash
from wakeline.index.activity import is_followed, read_activity
from wakeline.index.folder import IndexFolder, read_json, write_json

_PATIENCE_SECONDS = 30


class _Reading(Struct):
    """It is gone once it is taken up."""

    source: str
    collections: list[str]


class _Decoding(Struct):
    """It is gone once it is done."""

    source: str
    fault: str | None = None


class AskedRetry(Struct):
    source: str
    path: Path

    def answer(self, fault: str | None) -> None:
        with suppress(OSError):
            if fault is None:
                self.path.unlink()
            elif self.path.exists():
                write_json(self.path, _Decoding(self.source, fault), durable=False)


def catch_up(
    folder: IndexFolder, source: str, reread: Collection[str] | None, since: float = 0, deadline: float = math.inf
) -> bool:
    """Wait until the index has all that the source has committed by now. False if nothing is bringing it there.

    The tables or files in `reread` are read whole again. Even if it is empty, polled tables are read at once.
    """
    request, has_hurried = None, False
    if reread is not None and is_followed(folder, source):
        request = _put(folder, _Reading(source, list(reread)), "json")
    since, heard = max(since, time.time()), time.monotonic()
    try:
        while is_followed(folder, source) and time.monotonic() < min(heard + _PATIENCE_SECONDS, deadline):
            is_pending = request and request.exists()
            activity = read_activity(folder).sources.get(source)
            if is_pending:
                since = time.time() + 0.1
            elif activity and activity.complete_until >= since:
                return True
            elif request and not has_hurried and time.time() > since:
                hurry(folder, source)  # Only a look after the reading shows its end, and the next may be hours off.
                has_hurried = True
            if activity and activity.state != "retrying":
                heard = time.monotonic()
            time.sleep(0.05)
        return False
    finally:
        if request:
            request.unlink(missing_ok=True)


def read_again(folder: IndexFolder, source: str, collections: Collection[str], deadline: float = math.inf) -> None:
    """As `catch_up`, but a failure is raised with its reason."""
    if catch_up(folder, source, collections, deadline=deadline):
        return
    activity = read_activity(folder)
    doing = activity.sources.get(source)
    if doing and activity.is_stalled(source):
        remedy = doing.message or ""
    elif activity.follows(source):
        raise _unfinished(source)
    else:
        remedy = "No process follows it. Start the writer with that source, and try again."
    raise WakelineError(f"{source} could not be read again.", remedy)


def take(folder: IndexFolder, source: str) -> Iterator[frozenset[str]]:
    for path in folder.requests.glob("*.json"):
        if (request := read_json(path, _Reading)) and request.source == source:
            yield frozenset(request.collections)
            path.unlink(missing_ok=True)


def decode_again(folder: IndexFolder, source: str, deadline: float = math.inf) -> None:
    """Wait until the writer has tried a stream's rejects. It need not be following that stream."""
    path = _put(folder, _Decoding(source), "retry")
    try:
        while request := read_json(path, _Decoding):
            if request.fault is not None:
                raise WakelineError(f"The rejects of {source} could not be tried.", request.fault)
            if time.monotonic() >= deadline:
                raise _unfinished(source)
            if not read_activity(folder).alive and path.exists():
                raise Unavailable(f"The writer stopped before it had tried the rejects of {source}.", "Retry again.")
            time.sleep(0.05)
    finally:
        path.unlink(missing_ok=True)


def retries(folder: IndexFolder) -> Iterator[AskedRetry]:
    for path in folder.requests.glob("*.retry"):
        if (request := read_json(path, _Decoding)) and request.fault is None:
            yield AskedRetry(request.source, path)


def hurry(folder: IndexFolder, source: str) -> None:
    """Have the source looked at now. However many ask meanwhile, that is one request."""
    with suppress(OSError):  # A reader that may not write here waits for the next look that is due.
        folder.requests.mkdir(exist_ok=True)
        _flag(folder, source).touch()


def take_hurry(folder: IndexFolder, source: str) -> bool:
    try:
        _flag(folder, source).unlink()
    except OSError:
        return False
    return True


def _put(folder: IndexFolder, request: _Reading | _Decoding, ending: str) -> Path:
    path = folder.requests / f"{secrets.token_hex(8)}.{ending}"
    try:
        folder.requests.mkdir(exist_ok=True)
        write_json(path, request, durable=False)
    except OSError as error:
        cause = f"The writer cannot be asked, as {folder.requests} cannot be written: {error.strerror}."
        raise WakelineError(cause, "Check its permissions and the disk's space.") from None
    return path


def _unfinished(source: str) -> Unavailable:
    return Unavailable(
        f"The writer has not finished with {source}.", "Look at the rejects again later.", code="timeout"
    )


def _flag(folder: IndexFolder, source: str) -> Path:
    return folder.requests / f"{short_hash(source):x}.hurry"

"""An index's folder: its format version, what it remembers, and where its parts are."""

import os
import socket
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct
from xxhash import xxh32_hexdigest

from wakeline.domain.errors import UsageError, WakelineError
from wakeline.index.locks import Locks

FORMAT = 1
_SMALL = 1 << 16
T = TypeVar("T")


class ModelChoice(Struct, frozen=True):
    """The part of a model's settings that the index remembers. Never a key."""

    name: str
    endpoint: str | None = None
    query_prefix: str | None = None
    passage_prefix: str | None = None


class Manifest(Struct):
    format: int = FORMAT
    model: ModelChoice | None = None
    """None when vectors are off."""
    id: str = ""
    """Tells this index's replication slots from another's."""
    generation: int = 0
    """Which views are live."""
    edition: str = ""
    """New for each index and each backup, so that a server notices when another is put in the place of its own."""

    @property
    def views(self) -> tuple[str, int]:
        return self.edition, self.generation


def new_edition() -> str:
    return os.urandom(8).hex()


class _AnyManifest(Struct):
    format: int


class IndexFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.log = path / "log"
        self.inbox = path / "inbox"
        self.requests = path / "requests"
        self.activity = path / "activity.json"
        self.tie = path / "bucket.json"
        self._manifest = path / "wakeline.json"
        self.locks = Locks(path)

    @property
    def generation(self) -> int:
        return self.manifest().generation if self.exists() else 0

    @property
    def views(self) -> Path:
        return self.path / (f"views-{generation}" if (generation := self.generation) else "views")

    @property
    def latest(self) -> Path:
        return self.views / "latest"

    @property
    def text(self) -> Path:
        return self.views / "text"

    @property
    def vectors(self) -> Path:
        return self.views / "vectors"

    @property
    def links(self) -> Path:
        return self.views / "links.sqlite"

    def exists(self) -> bool:
        return self._manifest.exists()

    def manifest(self) -> Manifest:
        try:
            data = read_small(self._manifest)
            if (found := msgspec.json.decode(data, type=_AnyManifest).format) > FORMAT:
                raise WakelineError(
                    f"The index at {self.path} has format {found}, and this wakeline reads up to {FORMAT}.",
                    "Upgrade wakeline.",
                )
            return msgspec.json.decode(data, type=Manifest)
        except (FileNotFoundError, NotADirectoryError):
            raise UsageError(
                f"There is no index at {self.path}.",
                "Make one with `wakeline sync`, `replay` or `demo`, or name another with --index.",
            ) from None
        except msgspec.DecodeError:
            raise WakelineError(
                f"{self._manifest} is damaged.", f'Replace its content with {{"format": {FORMAT}}}, and give --model.'
            ) from None

    def write_manifest(self, manifest: Manifest) -> None:
        write_json(self._manifest, manifest)

    def remember(self, model: ModelChoice | None) -> None:
        edition = self.manifest().edition if self.exists() else new_edition()
        self.write_manifest(Manifest(FORMAT, model, self.id(), self.generation, edition))
        sync_path(self.path)  # After a switch the old views are deleted, so a power cut must not undo it.

    def id(self) -> str:
        """Made from where the index first was, so that one made again there takes over the slots and leaves none."""
        known = self.manifest().id if self.exists() else ""
        return known or xxh32_hexdigest(os.fsencode(f"{socket.gethostname()}:{self.path.resolve()}"))

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Be the one process that reads sources into it."""
        if self.path.is_file():
            raise UsageError(f"{self.path} is a file.", "Give --index a folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        others = {path.name for path in self.path.iterdir()} - {"lost+found"}
        if others and not self.exists() and "writer.lock" not in others:
            raise UsageError(f"{self.path} holds other files and no index.", "Give --index a new or empty folder.")
        if self.exists():
            self.manifest()  # A newer format is refused before anything is written.
        with self.locks.writer():
            yield

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The claim and the pen, for a writer that does not step aside."""
        with self.claimed(), self.locks.pen():
            yield

    def borrowed(self, command: str) -> AbstractContextManager[None]:
        """The right to change the log and the live views. A running `sync` or `run` waits meanwhile."""
        return self.locks.borrowed(command)

    def has_writer(self) -> bool:
        return self.locks.is_held("writer")


def write_json(path: Path, value: object, *, durable: bool = True) -> None:
    """Replace a file so that a reader sees the old content or the new, never a part."""
    draft = path.with_suffix(".tmp")
    with draft.open("wb") as file:
        file.write(msgspec.json.encode(value))
        if durable:
            file.flush()
            os.fsync(file.fileno())
    draft.replace(path)


def sync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def read_small(path: Path) -> bytes:
    """In three system calls where `read_bytes` makes eight. After each, a query may have to wait for Python's lock."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        data = os.read(descriptor, _SMALL)
        return data if len(data) < _SMALL else b"".join([data, *iter(lambda: os.read(descriptor, _SMALL), b"")])
    finally:
        os.close(descriptor)


def read_json(path: Path, shape: type[T]) -> T | None:
    """None when the file is missing or damaged, so only for what can be made again."""
    try:
        return msgspec.json.decode(read_small(path), type=shape)
    except (FileNotFoundError, msgspec.DecodeError):
        return None

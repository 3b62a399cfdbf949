"""The inbox: pushed writes, durable and in order, until the log has them. Any number of processes may add to it."""

import fcntl
import os
import secrets
import shutil
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from msgspec.json import decode
from msgspec.structs import replace

from wakeline.domain import times
from wakeline.domain.errors import Unavailable, Undecodable, UsageError, WakelineError
from wakeline.domain.names import short_hash
from wakeline.domain.pushes import Push
from wakeline.domain.values import to_json
from wakeline.index.folder import IndexFolder, sync_path
from wakeline.index.locks import try_lock

_LAYOUT = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
CREATE TABLE IF NOT EXISTS pushes (number INTEGER PRIMARY KEY AUTOINCREMENT, push TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS collections (name TEXT PRIMARY KEY, key TEXT NOT NULL);
"""
_ABANDONED_SECONDS = 86_400
_TURNS = 256
"""Collections share this many lock files."""


class Inbox:
    """Safe to use from many threads."""

    def __init__(self, folder: IndexFolder) -> None:
        self._folder, self._file = folder.inbox, folder.inbox / "pushes.sqlite"
        self._local = threading.local()

    def exists(self) -> bool:
        return self._file.exists()

    @contextmanager
    def new_body(self) -> Iterator[BinaryIO]:
        """It is deleted if the block fails."""
        self._folder.mkdir(exist_ok=True)
        path = self._folder / f"{secrets.token_hex(12)}.body"
        try:
            with path.open("wb") as file:
                fcntl.flock(file, fcntl.LOCK_SH)  # Tells `shred` an upload from what a crash has left.
                yield file
        except BaseException as error:
            path.unlink(missing_ok=True)
            if isinstance(error, OSError):
                raise _failure(error) from None
            raise

    @contextmanager
    def scratch(self) -> Iterator[BinaryIO]:
        """For what may yet be refused. It has no name, so not even a crash leaves it behind."""
        try:
            self._folder.mkdir(exist_ok=True)
            with tempfile.TemporaryFile(dir=self._folder) as file:
                yield file
        except OSError as error:
            raise _failure(error) from None

    @contextmanager
    def turn(self, collection: str, timeout: float) -> Iterator[None]:
        """For whoever reads a collection to decide what to push to it. It holds across threads and processes."""
        deadline = time.monotonic() + timeout
        try:
            self._folder.mkdir(exist_ok=True)
            lock = (self._folder / f"turn-{short_hash(collection) % _TURNS}.lock").open("ab")
        except OSError as error:
            raise _failure(error) from None
        with lock:
            while not try_lock(lock.fileno(), fcntl.LOCK_EX):
                if time.monotonic() > deadline:
                    remedy = "Nothing was stored. Try again, or give a longer `timeout`."
                    raise Unavailable(f"Others kept writing to it for {timeout:g} seconds.", remedy, code="busy")
                time.sleep(0.003)
            yield

    def key_of(self, collection: str) -> tuple[str, ...] | None:
        """Empty for documents, and None if nothing has been pushed to it."""
        with self._connection() as db:
            return _key_of(db, collection)

    def add(self, push: Push, body: BinaryIO | None = None) -> Push:
        """It is on disk when this returns."""
        if body:
            body.flush()
            os.fsync(body.fileno())
            push = replace(push, body=Path(body.name).name, size=body.tell())
        with self._connection() as db:
            for folder in (self._folder, self._folder.parent):
                sync_path(folder)
            db.execute("BEGIN IMMEDIATE")
            push = self._placed(db, push)
            (last,) = db.execute("SELECT max(seq) FROM sqlite_sequence").fetchone()
            # Numbers start from the clock, so those of an inbox that is made again are still new to the log.
            push = replace(push, received_at=times.now(), number=(last or times.now() // 1000) + 1)
            db.execute("INSERT INTO pushes VALUES (?, ?)", (push.number, to_json(push)))
        return push

    def newest(self) -> int:
        if not self.exists():
            return 0
        with self._connection() as db:
            return int(db.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence").fetchone()[0])

    def keys(self) -> dict[str, tuple[str, ...]]:
        if not self.exists():
            return {}
        with self._connection() as db:
            found = db.execute("SELECT name, key FROM collections")
            return {name: decode(key, type=tuple[str, ...]) for name, key in found}

    def resume(self, newest: int, keys: dict[str, tuple[str, ...]]) -> int:
        """Go on from another machine's inbox, if it has taken newer pushes. Gives how many older ones wait here."""
        if newest <= self.newest():
            return 0
        with self._connection() as db:
            db.execute("BEGIN IMMEDIATE")
            db.execute("DELETE FROM sqlite_sequence")
            db.execute("INSERT INTO sqlite_sequence VALUES ('pushes', ?)", (max(newest, times.now() // 1000),))
            db.execute("DELETE FROM collections")
            db.executemany("INSERT INTO collections VALUES (?, ?)", [(n, to_json(key)) for n, key in keys.items()])
            return int(db.execute("SELECT count(*) FROM pushes").fetchone()[0])

    def after(self, number: int, limit: int) -> list[Push]:
        with self._connection() as db:
            found = db.execute("SELECT push FROM pushes WHERE number > ? ORDER BY number LIMIT ?", (number, limit))
            return [decode(push, type=Push) for (push,) in found]

    def open(self, push: Push) -> BinaryIO:
        try:
            return (self._folder / push.body).open("rb")
        except FileNotFoundError:
            raise Undecodable("Its body is missing from the inbox.", "Push it again.", code="unreadable") from None

    def forget(self, upto: int) -> None:
        with self._connection() as db:
            gone = db.execute("DELETE FROM pushes WHERE number <= ? RETURNING push", (upto,)).fetchall()
        for push in (decode(push, type=Push) for (push,) in gone):
            if push.body:
                (self._folder / push.body).unlink(missing_ok=True)

    def sweep(self) -> None:
        """Delete the bodies that a crash has left without a push."""
        wanted = {push.body for push in self.after(0, -1)}
        for path in self._folder.glob("*.body"):
            with suppress(FileNotFoundError):
                if path.name not in wanted and time.time() - path.stat().st_mtime > _ABANDONED_SECONDS:
                    path.unlink()

    def shred(self) -> None:
        """Leave no trace of the pushes that were forgotten, or that were never accepted."""
        for path in self._folder.glob("*.body"):
            with suppress(FileNotFoundError, BlockingIOError), path.open("rb") as file:
                if path.stat().st_size:  # An empty one may be about to be locked.
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    if path.name not in {push.body for push in self.after(0, -1)}:
                        path.unlink()
        with self._connection() as db:
            db.execute("VACUUM")
            if db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                raise sqlite3.OperationalError("another process keeps reading it")

    @contextmanager
    def copying(self, to: Path) -> Iterator[None]:
        """Copy it to a folder. Within the block, no push is added or forgotten, so the block must be short."""
        to.mkdir(exist_ok=True)
        self._copy_bodies(to)  # Most of them, before anyone has to wait.
        with self._connection() as db:
            db.execute("BEGIN IMMEDIATE")
            self._copy_bodies(to)
            (copy := to / self._file.name).unlink(missing_ok=True)
            with closing(sqlite3.connect(self._file)) as reader:
                reader.execute("VACUUM INTO ?", (str(copy),))
            yield

    def _copy_bodies(self, to: Path) -> None:
        wanted, copied = {push.body for push in self.after(0, -1) if push.body}, {p.name for p in to.glob("*.body")}
        for name in copied - wanted:
            (to / name).unlink()
        for name in wanted - copied:
            with suppress(FileNotFoundError):  # The log has it by now.
                shutil.copyfile(self._folder / name, to / name)

    def _placed(self, db: sqlite3.Connection, push: Push) -> Push:
        """A collection holds documents, or rows under one key."""
        name, key = push.collection, _key_of(db, push.collection)
        if push.action in ("delete", "drop") and key is None:
            raise UsageError(f"Nothing has been pushed to {name!r}.", "Check its name.", code="unknown_collection")
        if push.action == "drop":
            db.execute("DELETE FROM collections WHERE name = ?", (name,))
        elif push.action != "delete" and key not in (None, push.key):
            holds = f"rows under the key ({', '.join(key)})" if key else "documents and files"
            raise UsageError(f"{name!r} holds {holds}.", "Push to another collection, or delete it.", code="conflict")
        elif key is None:
            db.execute("INSERT INTO collections VALUES (?, ?)", (name, to_json(push.key)))
        return push if key is None else replace(push, key=key)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            if not hasattr(self._local, "db"):
                self._folder.mkdir(exist_ok=True)
                db = sqlite3.connect(self._file, timeout=30, isolation_level=None)
                db.executescript(_LAYOUT)
                self._local.db = db
            with self._local.db:
                yield self._local.db
        except (sqlite3.Error, OSError) as error:
            raise _failure(error) from None


def _key_of(db: sqlite3.Connection, collection: str) -> tuple[str, ...] | None:
    found = db.execute("SELECT key FROM collections WHERE name = ?", (collection,)).fetchone()
    return decode(found[0], type=tuple[str, ...]) if found else None


def _failure(error: Exception) -> WakelineError:
    return Unavailable(
        f"The inbox cannot be used: {error}.", "Check the free space and permissions of the index's disk."
    )

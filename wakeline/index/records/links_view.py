"""The links view: records by the values in their foreign keys, and in the columns that those refer to.

Each side is indexed by itself and a link is a match between the two, so the order in which tables arrive is nothing
to it. It is written in step with the log, as cascades must find a row that came a moment ago. That is
costly, so it holds only the keys that cascade or that text borrows through. Queries have links of their own.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from msgspec import Struct
from msgspec.json import decode

from wakeline.domain.entry import Cause, Entry, Kind
from wakeline.domain.errors import WakelineError
from wakeline.domain.links import ForeignKey, point
from wakeline.domain.names import short_hash
from wakeline.domain.values import from_json, to_json
from wakeline.index.records.latest import Latest

_LAYOUT = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS sides (side TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS mark (one INTEGER PRIMARY KEY, seq INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS ends (
    side INTEGER, record TEXT, point INTEGER, live INTEGER, PRIMARY KEY (side, record, point)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS ends_by_point ON ends (side, point, live);
"""


class Side(Struct, frozen=True, array_like=True):
    """Some columns of a collection, by whose values its records can be found."""

    collection: str
    columns: tuple[str, ...]
    folded: bool
    referred_to: bool
    """Its past values are remembered too, to find the rows that referred to them."""


def child_side(key: ForeignKey) -> Side:
    return Side(key.child, key.columns, key.folded, False)


def parent_side(key: ForeignKey) -> Side:
    return Side(key.parent, key.parent_columns, key.folded, True)


@lru_cache(4096)
def _number(side: Side) -> int:
    return short_hash(to_json(side))


class LinksReader:
    """An instance serves one thread at a time."""

    def __init__(self, path: Path) -> None:
        try:
            self._db = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True, check_same_thread=False)
            self.sides()
        except sqlite3.Error:
            raise WakelineError("The index's links are missing.", "Run `wakeline sync` to make them again.") from None

    def sides(self) -> set[Side]:
        return {decode(side, type=Side) for (side,) in self._db.execute("SELECT side FROM sides")}

    def find(self, side: Side, points: Iterable[int]) -> Iterator[tuple[int, str]]:
        """Each (point, id) of the records that have one of these points."""
        return self._db.execute(
            "SELECT point, record FROM ends WHERE side = ? AND point IN (SELECT value FROM json_each(?)) AND live",
            (_number(side), to_json(list(points))),
        )

    def points(self, side: Side, record: str) -> list[int]:
        """Those that a record has, or has had."""
        found = self._db.execute("SELECT point FROM ends WHERE side = ? AND record = ?", (_number(side), record))
        return [at for (at,) in found]

    def close(self) -> None:
        self._db.close()


class LinksWriter(LinksReader):
    def __init__(self, path: Path | None, latest: Latest) -> None:
        """Without a path it is in a temporary file."""
        self._path, self._latest = path, latest
        if path is None:
            self._open("")
            return
        path.parent.mkdir(exist_ok=True)
        try:
            seq = self._open(path)
        except sqlite3.DatabaseError:  # Damaged. The log has all that it held.
            seq = None
        if seq is None or seq > latest.seq:
            self._db.close()
            for file in path.parent.glob(f"{path.name}*"):
                file.unlink()
            seq = self._open(path)
        for entries in latest.log.read(seq, latest.seq) if self._sides else ():
            self.follow(entries)

    def _open(self, path: Path | str) -> int:
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript(_LAYOUT)
        self._sides = self.sides()
        return int(self._db.execute("SELECT coalesce(max(seq), 0) FROM mark").fetchone()[0])

    def cover(self, wanted: set[Side]) -> None:
        """Index just these sides, from the records as they stand."""
        if wanted == self._sides:
            return
        with self._writing(self._latest.seq):
            for side in self._sides - wanted:
                self._db.execute("DELETE FROM ends WHERE side = ?", (_number(side),))
                self._db.execute("DELETE FROM sides WHERE side = ?", (to_json(side),))
            new = wanted - self._sides
            self._db.executemany("INSERT INTO sides VALUES (?)", [(to_json(side),) for side in new])
            for collection in {side.collection for side in new}:
                for entries in self._latest.scan(Kind.RECORD, collection):
                    self._put(entries, new)
        self._sides = wanted

    def follow(self, entries: Sequence[Entry]) -> None:
        if self._sides:
            with self._writing(entries[-1].seq):
                self._put(entries, self._sides)

    def _put(self, entries: Sequence[Entry], sides: set[Side]) -> None:
        changed: dict[str | None, dict[str, Entry]] = defaultdict(dict)
        for entry in entries:
            if entry.kind == Kind.RECORD and entry.cause != Cause.CONFIRM:
                changed[entry.collection][entry.id] = entry
        for collection, records in changed.items():
            ours = [side for side in sides if side.collection == collection]
            rows = {e.id: from_json(e.body) for e in records.values() if e.body and not e.deleted} if ours else {}
            for side in ours:
                number = _number(side)
                forget = "UPDATE ends SET live = 0" if side.referred_to else "DELETE FROM ends"
                self._db.execute(
                    f"{forget} WHERE side = ? AND record IN (SELECT value FROM json_each(?))",
                    (number, to_json(list(records))),
                )
                ends = [(number, record, point(values, side.columns, side.folded)) for record, values in rows.items()]
                self._db.executemany("REPLACE INTO ends VALUES (?, ?, ?, 1)", [e for e in ends if e[2] is not None])

    @contextmanager
    def _writing(self, seq: int) -> Iterator[None]:
        try:
            with self._db:
                yield
                self._db.execute("REPLACE INTO mark VALUES (1, ?)", (seq,))
        except sqlite3.Error as error:
            remedy = "Check the free space in TMPDIR."
            if self._path:
                remedy = f"Check the disk's free space, delete {self._path}, and start again."
            raise WakelineError(f"The index's links cannot be written: {error}.", remedy) from None

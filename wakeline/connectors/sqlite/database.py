"""A SQLite file, opened read-only."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from wakeline.config.databases import DatabaseAddress
from wakeline.connectors.cells import MISREAD, Converter
from wakeline.connectors.direct.database import UNREADABLE_TABLE, ChangeLog, Cut, NoChangeLog, Position
from wakeline.connectors.direct.table import Table
from wakeline.connectors.finding import Finding
from wakeline.connectors.sqlite.catalog import read_tables
from wakeline.connectors.sqlite.types import column_type, decoded
from wakeline.domain.errors import Unavailable, WakelineError
from wakeline.domain.positions import Reach

_PATIENCE_SECONDS = 2
_FETCH_ROWS = 5000
_FETCH_BYTES = 8 << 20
_PASSING = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_PROTOCOL)


def _quoted(name: str) -> str:
    """In backticks, as a name in double quotes that is no column's would be read as a string."""
    return "`" + name.replace("`", "``") + "`"


@contextmanager
def _explained(path: Path, *, scanning: bool = False) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _PASSING:
            raise Unavailable(f"{path} cannot be read for now: {error}.") from None
        if scanning and getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_ERROR:
            raise WakelineError(f"Its query fails: {error}.", "Mend it, or skip it.", code=UNREADABLE_TABLE) from None
        remedy = "Check that it is a SQLite database, and that its folder may be read and written."
        raise WakelineError(f"{path} cannot be read: {error}.", remedy) from None


class _Scan:
    cut: Cut | None = None

    def __init__(self, path: Path, db: sqlite3.Connection, cursor: sqlite3.Cursor, width: int, estimate: int) -> None:
        self._path, self._db, self._cursor, self._width, self.estimate = path, db, cursor, width, estimate

    def fetch(self) -> Sequence[Sequence[Any]]:
        rows: list[Sequence[Any]] = []
        size = 0
        with _explained(self._path, scanning=True):
            while len(rows) < _FETCH_ROWS and size < _FETCH_BYTES and (part := self._cursor.fetchmany(50)):
                size += sum(len(cell) for row in part for cell in row if type(cell) in (str, bytes))
                rows += part
        return rows if self._width else [()] * len(rows)

    def close(self) -> None:
        self._db.close()


class SQLite:
    def __init__(self, address: DatabaseAddress) -> None:
        self._path = Path(address.database)
        if sqlite3.sqlite_version_info < (3, 37):
            raise WakelineError(f"This Python has SQLite {sqlite3.sqlite_version}.", "Use one with 3.37 or later.")
        if not self._path.is_file():
            raise Unavailable(f"There is no file at {self._path}.", "Check the URL, and that its disk is mounted.")
        self._inode = self._path.stat().st_ino
        self._catalog: tuple[object, list[Table]] = None, []
        with _explained(self._path):
            self._db = self._connect()

    def tables(self) -> list[Table]:
        with _explained(self._path):
            return self._tables(self._current())

    def hides(self, path: tuple[str, ...]) -> bool:
        return False

    def converters(self, table: Table) -> Mapping[str, Converter]:
        return {c.name: column_type(declared)[1] for c, declared in zip(table.columns, table.native, strict=True)}

    def scan(self, table: Table, columns: Sequence[str], since: tuple[str, Any] | None = None) -> _Scan | None:
        name = f"main.{_quoted(table.path[0])}"
        query = f"SELECT {', '.join(map(_quoted, columns)) or 'NULL'} FROM {name}"
        if since:
            query += f" WHERE {self._comparable(table, since[0], _quoted(since[0]))}"
            query += f" >= {self._comparable(table, since[0], '?')}"
        parameters = since[1:] if since else ()
        with _explained(self._path, scanning=True):
            self._current()
            db = self._connect()
            try:
                db.execute("BEGIN")
                if not any(now.path == table.path and now.columns == table.columns for now in self._tables(db)):
                    db.close()
                    return None
                if not self._has_wal(db):
                    # A reader holds up writers, so the rows are copied at SQLite's own speed and read from the copy.
                    db.execute(f"CREATE TEMP TABLE copy ({', '.join(f'c{n}' for n in range(len(columns) or 1))})")
                    estimate = db.execute(f"INSERT INTO temp.copy {query}", parameters).rowcount
                    db.execute("COMMIT")
                    query, parameters = "SELECT * FROM temp.copy", ()
                else:
                    estimate = 0 if since or table.view else db.execute(f"SELECT count(*) FROM {name}").fetchone()[0]
                return _Scan(self._path, db, db.execute(query, parameters), len(columns), estimate)
            except sqlite3.Error:
                db.close()
                raise

    def estimate(self, table: Table) -> int:
        try:
            return 0 if table.view else self._db.execute(f"SELECT count(*) FROM {_quoted(table.path[0])}").fetchone()[0]
        except sqlite3.Error:
            return 0

    def highest(self, table: Table, column: str) -> Any:
        name = _quoted(column)
        query = f"SELECT {name}, max({self._comparable(table, column, name)}) FROM {_quoted(table.path[0])}"
        try:
            cell, comparable = self._db.execute(query).fetchone()
            return None if comparable is None else self.converters(table)[column](cell)
        except (sqlite3.Error, *MISREAD):
            return None

    def revision(self) -> object:
        with _explained(self._path):
            return self._current().execute("PRAGMA data_version").fetchone(), self._inode

    def reach(self) -> Reach:
        return Reach()

    def open_log(self, name: str, position: Position | None) -> ChangeLog:
        raise NoChangeLog("SQLite has no change log.")

    def check(self, name: str | None, wanted: Callable[[Table], bool]) -> list[Finding]:
        with _explained(self._path):
            if self._has_wal(self._db):
                return [Finding("ok", "The file is in WAL mode, so reading it never holds up a writer.")]
        message = (
            "The file is not in WAL mode, so a writer waits while a table is copied, or fails if it will not wait."
        )
        return [Finding("warning", message, "PRAGMA journal_mode = WAL;")]

    def detach(self, name: str) -> list[str]:
        return []

    def close(self) -> None:
        self._db.close()

    def _connect(self) -> sqlite3.Connection:
        uri = f"{self._path.absolute().as_uri()}?mode=ro"
        db = sqlite3.connect(uri, uri=True, timeout=_PATIENCE_SECONDS, isolation_level=None)
        db.text_factory = decoded
        return db

    def _current(self) -> sqlite3.Connection:
        """The file may have been replaced, as by a restore. Only its absence for a while is not its emptying."""
        try:
            inode = self._path.stat().st_ino
        except OSError as error:
            raise Unavailable(f"{self._path} cannot be read: {error.strerror}.") from None
        if inode != self._inode:
            with closing(self._db):
                self._db, self._inode = self._connect(), inode
        return self._db

    def _tables(self, db: sqlite3.Connection) -> list[Table]:
        version = self._inode, db.execute("SELECT type, name, sql FROM sqlite_schema").fetchall()
        if version != self._catalog[0]:
            self._catalog = version, read_tables(db)
        return self._catalog[1]

    @staticmethod
    def _has_wal(db: sqlite3.Connection) -> bool:
        return bool(db.execute("PRAGMA journal_mode").fetchone()[0] == "wal")

    @staticmethod
    def _comparable(table: Table, column: str, operand: str) -> str:
        """Times are stored in many spellings."""
        family = next(known.family for known in table.columns if known.name == column)
        return f"julianday({operand})" if family in ("date", "timestamp") else operand

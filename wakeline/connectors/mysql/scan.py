"""Reading a table's rows, on a connection of their own."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pymysql.constants import ER

from wakeline.connectors.cells import MISREAD
from wakeline.connectors.direct.database import UNREADABLE_TABLE, Cut
from wakeline.connectors.direct.table import Table
from wakeline.connectors.mysql.catalog import Catalog
from wakeline.connectors.mysql.converters import converters
from wakeline.connectors.mysql.cuts import cut_snapshot, start_snapshot
from wakeline.connectors.mysql.server import Server
from wakeline.connectors.mysql.session import LOCKED, RawRow, Refused, Session, quoted
from wakeline.connectors.mysql.types import NativeType
from wakeline.domain.errors import WakelineError

_MOST_ROWS = 2000
_MOST_BYTES = 4 << 20
_DEFINITION_CHANGED = 1412
_CHANGED = (ER.NO_SUCH_TABLE, ER.BAD_FIELD_ERROR, _DEFINITION_CHANGED)
_STATISTICS = "SELECT table_rows, engine FROM information_schema.tables WHERE table_schema = %s AND table_name = %s"


class TableScan:
    def __init__(
        self, table: Table, rows: Iterator[RawRow], estimate: int, cut: Cut | None, release: Callable[[bool], None]
    ) -> None:
        self.estimate = estimate
        self.cut = cut
        self._table = table
        self._rows = rows
        self._release: Callable[[bool], None] | None = release

    def fetch(self) -> list[RawRow]:
        batch, size = [], 0
        try:
            for row in self._rows:
                batch.append(row)
                size += sum(map(len, filter(None, row)))
                if len(batch) == _MOST_ROWS or size >= _MOST_BYTES:
                    return batch
        except Refused as error:
            raise _unreadable(self._table, error) from None
        self._end(whole=True)
        return batch

    def close(self) -> None:
        self._end(whole=False)

    def _end(self, whole: bool) -> None:
        release, self._release, self._rows = self._release, None, iter(())
        if release:
            release(whole)


class Scanner:
    def __init__(self, server: Server, catalog: Catalog) -> None:
        self._server = server
        self._catalog = catalog
        self._reader: Session | None = None

    def scan(
        self, table: Table, columns: Sequence[str], since: tuple[str, Any] | None = None, *, cut: bool = False
    ) -> TableScan | None:
        reader = self._reader = self._reader or self._server.connect()
        try:
            scan = self._open(reader, table, columns, since, cut)
        except Refused as error:
            self._release(reusable=False)
            if error.number in _CHANGED:
                self._catalog.suspect()
            elif error.number not in LOCKED:
                raise _unreadable(table, error) from None
            return None
        if scan is None:
            self._release(reusable=True)
        return scan

    def estimate(self, table: Table) -> int:
        try:
            return sum(int(rows or 0) for rows, _ in self._server.session.rows(_STATISTICS, *table.path))
        except Refused:
            return 0

    def highest(self, table: Table, column: str) -> Any:
        selected = NativeType.of(table)[column].selected(quoted(column))
        query = f"SELECT {selected} FROM {quoted(*table.path)} ORDER BY {quoted(column)} DESC LIMIT 1"
        try:
            cell = next((cell for (cell,) in self._server.session.raw_rows(query)), None)
            return None if cell is None else converters(table, self._server.charsets)[column](cell)
        except (Refused, *MISREAD):
            return None

    def close(self) -> None:
        self._release(reusable=False)

    def _open(
        self, reader: Session, table: Table, columns: Sequence[str], since: tuple[str, Any] | None, with_cut: bool
    ) -> TableScan | None:
        cut = None
        if not with_cut:
            start_snapshot(reader)
        elif (cut := cut_snapshot(self._server, reader, table)) is None:
            return None
        reader.rows(f"SELECT 1 FROM {quoted(*table.path)} LIMIT 0")  # from here on, the table cannot be altered
        if not self._catalog.is_current(table):
            return None
        estimate, engine = next(iter(self._server.session.rows(_STATISTICS, *table.path)), (0, None))
        # Other engines hold writers off until the last row is sent, unless the server first copies the rows.
        buffering = "" if engine in ("InnoDB", None) else "SQL_BUFFER_RESULT"
        types = NativeType.of(table)
        selected = ", ".join(types[column].selected(quoted(column)) for column in columns)
        query = f"SELECT {buffering} {selected or 1} FROM {quoted(*table.path)}"
        if since:
            column, least = since
            query += f" WHERE {quoted(column)} >= {reader.literal(types[column].parameter(least))}"
        return TableScan(table, reader.stream(query), int(estimate or 0), cut, self._release)

    def _release(self, reusable: bool) -> None:
        if self._reader and reusable:
            self._reader.rows("ROLLBACK")
        elif self._reader:
            self._reader.close()
            self._reader = None


def _unreadable(table: Table, error: Refused) -> WakelineError:
    """Without the server's own words, which may quote a cell."""
    name = quoted(*table.path)
    cause = f"Reading {name} failed with error {error.number}."
    return WakelineError(cause, f"Run SELECT * FROM {name} as the same user to see why.", code=UNREADABLE_TABLE)

"""Reading all of a table as of one moment, in bounded memory."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import psycopg
from psycopg import sql

from wakeline.config.databases import DatabaseAddress
from wakeline.connectors.direct.database import Cut
from wakeline.connectors.direct.table import Table
from wakeline.connectors.postgres import types
from wakeline.connectors.postgres.catalog import Catalog, Entry
from wakeline.connectors.postgres.copying import Copy
from wakeline.connectors.postgres.failures import OUT_OF_REACH, translated
from wakeline.connectors.postgres.session import USERS_SEARCH_PATH, Session

_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\\": "\\"}
_ESTIMATE = """
SELECT sum(CASE WHEN reltuples > 0 THEN reltuples::int8 ELSE pg_stat_get_live_tuples(oid) END)::int8
FROM pg_class WHERE oid = ANY (%s::oid[]) AND relkind <> 'p'
"""


def estimated_rows(session: Session, entry: Entry) -> int:
    return int(session.value(_ESTIMATE, [[part.oid for part in (entry.relation, *entry.partitions)]]) or 0)


class CopyScan:
    def __init__(self, copy: Copy, table: Table, width: int, estimate: int, release: Callable[[bool], None]) -> None:
        self.estimate = estimate
        self.cut: Cut | None = None
        self._copy, self._name, self._width = copy, ".".join(table.path), width
        self._release: Callable[[bool], None] | None = release

    def fetch(self) -> Sequence[Sequence[Any]]:
        with translated(self._name):
            while not (messages := self._copy.read(1)):
                if self._copy.ended:
                    self.close()
                    return []
        lines = b"".join(messages).decode().split("\n")[:-1]
        if not self._width:
            return [()] * len(lines)
        return [_unescaped(line) if "\\" in line else line.split("\t") for line in lines]

    def close(self) -> None:
        if release := self._release:
            self._release = None
            release(self._copy.ended)


def _unescaped(line: str) -> list[str | None]:
    return [
        None if cell == "\\N" else _ESCAPE.sub(lambda escape: _ESCAPED[escape[1]], cell) if "\\" in cell else cell
        for cell in line.split("\t")
    ]


class Scanner:
    """Scans run on a connection of their own, which is made when first needed."""

    def __init__(self, address: DatabaseAddress, catalog: Catalog) -> None:
        self._address, self._catalog = address, catalog
        self._session: Session | None = None

    def scan(
        self,
        table: Table,
        columns: Sequence[str],
        since: tuple[str, Any] | None = None,
        accept: Callable[[str], bool] = bool,
    ) -> CopyScan | None:
        """`accept` is asked whether the snapshot will do, before any row is read."""
        if (entry := self._catalog.unchanged(table)) is None:
            return None
        session = self._session = self._session or Session(self._address)
        query = select(entry, columns)
        if since is not None:
            lowest = types.as_input(native_of(table, since[0]), since[1])
            query += sql.SQL(" WHERE {} >= {}").format(sql.Identifier(since[0]), lowest)
        try:
            estimate = estimated_rows(session, entry)
            session.run("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            # To a snapshot from before a rewrite, a table looks empty. Where it cannot be locked first, the look
            # at its storage below finds that out.
            if entry.relation.selectable and entry.relation.kind in "rpv":
                session.run(sql.SQL("LOCK {} IN ACCESS SHARE MODE").format(_source(entry)))
            if not accept(session.value("SELECT pg_current_snapshot()::text")):
                self._release(True)
                return None
            session.run(USERS_SEARCH_PATH)
            copy = Copy(session, sql.SQL("COPY ({}) TO STDOUT").format(query))
        except psycopg.Error as error:
            self._release(True)
            if isinstance(error, OUT_OF_REACH) or self._catalog.unchanged(table) is None:
                return None
            raise
        if self._catalog.unchanged(table) is None:
            self._release(False)
            return None
        return CopyScan(copy, table, len(columns), estimate, self._release)

    def _release(self, idle: bool) -> None:
        """Hanging up is the one way to end a COPY without reading the rest."""
        if idle and self._session:
            with suppress(psycopg.Error):
                self._session.run("ROLLBACK")
                return
        self.close()

    def close(self) -> None:
        if self._session:
            self._session.close()
            self._session = None


def select(entry: Entry, columns: Sequence[str]) -> sql.Composed:
    return sql.SQL("SELECT {} FROM {}").format(sql.SQL(", ").join(map(sql.Identifier, columns)), _source(entry))


def native_of(table: Table, column: str) -> str:
    return table.native[[each.name for each in table.columns].index(column)]


def _source(entry: Entry) -> sql.Composed:
    """A table that inherits from another is a table of its own."""
    return sql.SQL("{}" if entry.relation.kind == "p" else "ONLY {}").format(entry.relation.identifier)

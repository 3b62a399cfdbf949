"""A Postgres database as `direct.database.Database`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from psycopg import errors

from wakeline.config.databases import DatabaseAddress
from wakeline.connectors.cells import Converter
from wakeline.connectors.direct.database import ChangeLog, Position, Scan
from wakeline.connectors.direct.table import Table
from wakeline.connectors.finding import Finding
from wakeline.connectors.postgres import attachment, lookups, types
from wakeline.connectors.postgres.catalog import Catalog
from wakeline.connectors.postgres.checking import findings
from wakeline.connectors.postgres.failures import translated
from wakeline.connectors.postgres.log import PostgresLog
from wakeline.connectors.postgres.names import Names, require_valid
from wakeline.connectors.postgres.scans import Scanner, estimated_rows
from wakeline.connectors.postgres.session import Session
from wakeline.domain.positions import Reach

_POSITIONS = """
SELECT standby, CASE WHEN standby THEN ARRAY[pg_last_wal_replay_lsn()::text]
                ELSE ARRAY[pg_current_wal_lsn()::text, pg_current_wal_insert_lsn()::text] END
FROM pg_is_in_recovery() standby
"""


class Postgres:
    def __init__(
        self, address: DatabaseAddress, *, slot: str | None = None, publication: str | None = None, guard: bool = True
    ) -> None:
        require_valid(slot, publication)
        self._address, self._slot, self._publication, self._guard = address, slot, publication, guard
        self._session = Session(address)
        self._catalog = Catalog(self._session)
        self._scanner = Scanner(address, self._catalog)
        self._log: PostgresLog | None = None

    def tables(self) -> list[Table]:
        with translated():
            self._catalog.refresh()
        return [entry.table for entry in self._catalog.entries.values()]

    def hides(self, path: tuple[str, ...]) -> bool:
        return False

    def converters(self, table: Table) -> Mapping[str, Converter]:
        return types.converters(table)

    def scan(self, table: Table, columns: Sequence[str], since: tuple[str, Any] | None = None) -> Scan | None:
        with translated(".".join(table.path)):
            return self._scanner.scan(table, columns, since)

    def estimate(self, table: Table) -> int:
        with translated():
            return estimated_rows(self._session, entry) if (entry := self._catalog.entries.get(table.identity)) else 0

    def highest(self, table: Table, column: str) -> Any:
        with translated(".".join(table.path)):
            return lookups.highest(self._session, self._catalog, table, column)

    def revision(self) -> object | None:
        """None if there are foreign tables, whose commits are made elsewhere."""
        with translated():
            self._catalog.refresh()
        parts = (part for entry in self._catalog.entries.values() for part in (entry.relation, *entry.partitions))
        return None if any(part.kind == "f" for part in parts) else self._catalog.revision

    def reach(self) -> Reach:
        with translated():
            try:
                standby, positions = self._session.rows(_POSITIONS)[0]
            except (errors.InsufficientPrivilege, errors.FeatureNotSupported, errors.ObjectNotInPrerequisiteState):
                standby, positions = False, []  # Some hosted servers keep their WAL to themselves.
        return Reach(positions=tuple(filter(None, positions)), forms=("lsn",), relay="replica" if standby else None)

    def open_log(self, name: str, position: Position | None) -> ChangeLog:
        self._close_log()
        with translated():
            made = attachment.attach(self._address, self._session, self._names(name), position, guarded=self._guard)
        self._log = PostgresLog(self._session, self._catalog, self._scanner, made)
        return self._log

    def check(self, name: str | None, wanted: Callable[[Table], bool]) -> list[Finding]:
        with translated():
            self._catalog.refresh()
            entries = [entry for entry in self._catalog.entries.values() if wanted(entry.table)]
            return list(findings(self._session, self._names(name or ""), entries, guarded=self._guard))

    def detach(self, name: str) -> list[str]:
        self._close_log()
        with translated():
            return attachment.detach(self._session, self._names(name))

    def close(self) -> None:
        self._close_log()
        self._scanner.close()
        self._session.close()

    def _names(self, name: str) -> Names:
        return Names(name, self._slot or name, self._publication or name)

    def _close_log(self) -> None:
        if self._log:
            self._log.close()
            self._log = None

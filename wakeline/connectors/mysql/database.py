"""One database on a MySQL 8 or MariaDB server."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pymysql.constants import ER

from wakeline.config.databases import DatabaseAddress
from wakeline.connectors.cells import Converter
from wakeline.connectors.direct.database import ChangeLog, NoChangeLog, Position, Scan
from wakeline.connectors.direct.table import Table
from wakeline.connectors.finding import Finding
from wakeline.connectors.mysql import checking
from wakeline.connectors.mysql.binlog.log import Binlog
from wakeline.connectors.mysql.catalog import Catalog
from wakeline.connectors.mysql.converters import converters
from wakeline.connectors.mysql.scan import Scanner
from wakeline.connectors.mysql.server import Server
from wakeline.connectors.mysql.session import DENIED, Refused, quoted
from wakeline.domain.positions import Reach


class MySQL:
    def __init__(self, address: DatabaseAddress) -> None:
        self._server = Server(address)
        self._catalog = Catalog(self._server)
        self._scanner = Scanner(self._server, self._catalog)

    def tables(self) -> list[Table]:
        return self._catalog.tables()

    def hides(self, path: tuple[str, ...]) -> bool:
        """A grant outlives its table, so a dropped one is reported as missing and not as denied."""
        try:
            self._server.session.rows(f"SELECT 1 FROM {quoted(*path)} LIMIT 0")
        except Refused as error:
            return error.number in (*DENIED, ER.TABLEACCESS_DENIED_ERROR)
        return False

    def converters(self, table: Table) -> Mapping[str, Converter]:
        return converters(table, self._server.charsets)

    def scan(self, table: Table, columns: Sequence[str], since: tuple[str, Any] | None = None) -> Scan | None:
        return self._scanner.scan(table, columns, since)

    def estimate(self, table: Table) -> int:
        return self._scanner.estimate(table)

    def highest(self, table: Table, column: str) -> Any:
        return self._scanner.highest(table, column)

    def revision(self) -> None:
        """The server has nothing that every account may read and that every commit changes."""

    def reach(self) -> Reach:
        return Reach(positions=self._server.positions(), forms=("binlog", "gtid"))

    def open_log(self, name: str, position: Position | None) -> ChangeLog:
        if obstacles := list(checking.obstacles(self._server)):
            causes = " ".join(obstacle.message for obstacle in obstacles)
            raise NoChangeLog(causes, "\n".join(obstacle.fix for obstacle in obstacles if obstacle.fix))
        self.tables()  # the binlog may not name the columns
        return Binlog(self._server, self._catalog, self._scanner, name, position)

    def check(self, name: str | None, wanted: Callable[[Table], bool]) -> list[Finding]:
        return checking.findings(self._server, [table for table in self.tables() if wanted(table)])

    def detach(self, name: str) -> list[str]:
        """The server keeps nothing for a reader of its binlog."""
        return []

    def close(self) -> None:
        self._scanner.close()
        self._server.session.close()

"""What an engine provides. docs/architecture.md says how scans and the change log are joined.

Every call comes from one thread, so none may wait on a lock for more than a moment: its holder may be queued behind a
scan of ours. A lost connection or a server that is down raises `Unavailable`, and what only a person can mend (a wrong
password, no such database) raises `WakelineError`. No driver's exception gets out, and no message holds a password.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from msgspec import Struct

from wakeline.connectors.cells import Converter
from wakeline.connectors.direct.table import Path, Table
from wakeline.connectors.finding import Finding
from wakeline.domain.change import Provenance
from wakeline.domain.errors import WakelineError
from wakeline.domain.positions import Reach

Order = tuple[int, ...]
"""A place in one server's change log. Later places compare greater."""
Cells = dict[str, Any]
"""A row from the change log, not yet converted. A cell may be UNCHANGED."""


class Position(Struct, frozen=True):
    """A place between two transactions. It is saved in the log."""

    order: Order
    resume: str = ""
    """Whatever else the engine needs in order to go on from here."""


class Cut(Struct, frozen=True):
    """Which transactions a scan saw. It is saved in the log."""

    until: Order
    """The scan saw no transaction that ends after this."""
    detail: str = ""


class Transaction(Struct, frozen=True, gc=False):
    id: str
    """The same each time that the transaction is sent, and another's never."""
    mark: Any
    """What `ChangeLog.covers` goes by."""
    provenance: Provenance


class RowChange(Struct, gc=False):
    transaction: Transaction
    table: str
    """Its `Table.identity`."""
    layout: str
    before: Cells | None
    """None for an insert, and for an update that leaves the `identified_by` columns as they were."""
    after: Cells | None
    """None for a delete."""
    cascades: bool = True
    """False if it was made with foreign keys switched off."""


class Altered(Struct):
    """Rows of a table may have changed in ways that the change log does not give, so it must be read again."""

    transaction: Transaction
    table: str
    truncated: bool = False


Event = RowChange | Altered | Position
"""A `Position` says that every transaction up to it has been given whole. One comes after each, and when idle."""


class Scan(Protocol):
    estimate: int
    """About how many rows it has, from statistics."""
    cut: Cut | None

    def fetch(self) -> Sequence[Sequence[Any]]:
        """The next rows, not yet converted: at most some thousands, and some megabytes. Empty at the end."""

    def close(self) -> None: ...


class ChangeLog(Protocol):
    start: Position
    """Where it goes on from."""
    gap: str | None
    """Why it cannot go on from the position asked for, as a sentence. Every table is then read again."""
    moved: bool
    """It goes on without a gap, but on another server, so earlier `Order`s and `Cut`s mean nothing."""
    retained_bytes: int | None
    """Of its log that the server keeps on our account, as of a recent `head`. None if it keeps none for us."""

    def follow(self, tables: Sequence[Table]) -> list[Table]:
        """Have these tables' changes sent, and give them back with `unlogged` and `storage` as they now stand.

        It is called with each look at the catalog, so it is cheap when nothing is new.
        """

    def head(self) -> Order:
        """A place after all that is committed now. A `Position` at or past it comes soon, even with no more writes."""

    def poll(self, timeout: float) -> list[Event]:
        """What has arrived, in bounded size, even if that is part of a transaction. It waits only for the first.

        A transaction that is sent again has the same events. Minutes may pass between two calls.
        """

    def converters(self, table: Table) -> Mapping[str, Converter]:
        """For the cells of a `RowChange`. They give just what the scan's converters give."""

    def complete(self, table: Table, key: Sequence[str], rows: Sequence[Cells]) -> bool:
        """Fill in `unsent` and UNCHANGED cells from the table as it is now; with NULL, if the row has gone.

        False if the table is locked or has changed its shape.
        """

    def scan(self, table: Table, columns: Sequence[str]) -> Scan | None:
        """As `Database.scan`, with a cut. It sees every transaction of which `poll` has given an event, and `poll`
        will give every change to the table that it does not see."""

    def covers(self, cut: Cut, transaction: Transaction) -> bool:
        """Whether the scan saw this transaction."""

    def acknowledge(self, position: Position) -> None:
        """All up to here is durable."""

    def close(self) -> None: ...


class NoChangeLog(WakelineError):
    """The server's settings or the role's privileges do not allow replication. The remedy has the statement to run."""

    code = "no_replication"


UNREADABLE_TABLE = "unreadable_table"
"""The code of a `WakelineError` from a scan that only this table gives, as when a view's query fails."""


class Database(Protocol):
    """Connected from when it is made. One scan is open at a time, and other calls go on beside it."""

    def tables(self) -> list[Table]:
        """Every table and view but the system's, in a fixed order. It is called about every second."""

    def hides(self, path: Path) -> bool:
        """Whether a table may be missing from `tables` only for want of privileges."""

    def converters(self, table: Table) -> Mapping[str, Converter]:
        """For the cells of a scan."""

    def scan(self, table: Table, columns: Sequence[str], since: tuple[str, Any] | None = None) -> Scan | None:
        """The rows as of one moment; with `since`, those in which that column is at least that value, given in its
        JSON spelling. None means later: the table is locked, gone, or no longer has these columns and types."""

    def estimate(self, table: Table) -> int:
        """About how many rows it has, or 0 if that is not known or would be costly to learn."""

    def highest(self, table: Table, column: str) -> Any:
        """The column's greatest value, in its JSON spelling. None if it has none, or cannot be read now."""

    def revision(self) -> object | None:
        """Something that changes with every commit, if the engine has it at no cost."""

    def reach(self) -> Reach:
        """Where the server's log stands, in each way that a writer may ask for it, if it tells us. Without a time."""

    def open_log(self, name: str, position: Position | None) -> ChangeLog:
        """Without a position, from now. Raises `NoChangeLog`.

        `name` is this index's own for what it makes on the server: up to 50 of a-z, 0-9 and _, from `wakeline_` on.
        """

    def check(self, name: str | None, wanted: Callable[[Table], bool]) -> list[Finding]:
        """Whether the change log can be followed for the wanted tables. It changes nothing.

        What only leads to polling is a warning. `name` is None when there is no index yet.
        """

    def detach(self, name: str) -> list[str]:
        """Drop what `open_log` made on the server, and say what that was."""

    def close(self) -> None: ...

"""The driver's exceptions as ours."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from psycopg import errors

from wakeline.connectors.direct.database import UNREADABLE_TABLE
from wakeline.domain.errors import Unavailable, UsageError, WakelineError

OUT_OF_REACH = (
    errors.LockNotAvailable,
    errors.DeadlockDetected,
    errors.UndefinedTable,
    errors.UndefinedColumn,
    errors.InvalidSchemaName,
    errors.WrongObjectType,
)
"""The table is locked, or was changed since the catalog was read."""

# Connection, rollback, resources, operator intervention, system; a lock or an object that is in use.
_PASSING = ("08", "40", "53", "57", "58", "55P03", "55006")
# Data exceptions, constraints and what functions raise may quote a cell.
_QUOTING_VALUES = ("22", "23", "38", "39", "P0", "HV")
# libpq gives no SQLSTATE for a failed login.
_REFUSED = re.compile(
    r"authentication failed|no password supplied|does not exist|pg_hba\.conf|permission denied|not permitted"
    r"|must be superuser|certificate|does not support SSL"
)
_BAD_OPTION = re.compile(r"invalid .*(option|value)|unrecognized configuration parameter")


def login_failure(error: psycopg.Error) -> WakelineError:
    first_line = str(error).partition("\n")[0]
    reason = first_line.removeprefix("connection failed: ").rpartition("FATAL:")[2].strip().rstrip(".")
    if isinstance(error, psycopg.ProgrammingError) or _BAD_OPTION.search(reason):
        return UsageError(f"The database URL has a bad option: {reason}.", "It takes libpq's, such as sslmode.")
    if _REFUSED.search(reason):
        remedy = "Check the URL's user, password, database and sslmode, and the server's pg_hba.conf."
        return WakelineError(f"Postgres refused the connection: {reason}.", remedy, code="login_refused")
    return Unavailable(f"Postgres cannot be reached: {reason}.")


def reason_for(error: psycopg.Error) -> str:
    if (error.sqlstate or "").startswith(_QUOTING_VALUES):
        return f"{type(error).__name__}, SQLSTATE {error.sqlstate}"
    return (error.diag.message_primary or str(error)).partition("\n")[0].rstrip(".")


def failure(error: psycopg.Error, table: str | None = None) -> WakelineError:
    if error.sqlstate is None and isinstance(error, psycopg.OperationalError):
        return Unavailable(f"The connection to Postgres was lost: {reason_for(error)}.")
    if (error.sqlstate or "").startswith(_PASSING):
        return Unavailable(f"Postgres is not available: {reason_for(error)}.")
    if table is None:
        return WakelineError(f"Postgres refused a statement: {reason_for(error)}.", "The server's log has more.")
    remedy = "Mend it so that this role can select all of it, or exclude it."
    return WakelineError(f"Postgres cannot read {table}: {reason_for(error)}.", remedy, code=UNREADABLE_TABLE)


@contextmanager
def translated(table: str | None = None) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise failure(error, table) from None

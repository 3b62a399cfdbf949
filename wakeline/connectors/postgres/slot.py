"""The replication slot, which makes the server keep what we have not acknowledged."""

import time
from typing import NamedTuple

from psycopg import errors

from wakeline.connectors.postgres.pgoutput import parse_lsn
from wakeline.connectors.postgres.session import Session
from wakeline.domain.errors import Unavailable, WakelineError

CREATION_TIMEOUT = 15.0
RELEASE_TIMEOUT = 2.0

_SLOT = """
SELECT active_pid, (confirmed_flush_lsn - '0/0')::int8, (database = current_database() AND plugin = 'pgoutput') IS TRUE,
    (wal_status = 'lost' OR to_jsonb(s) ->> 'invalidation_reason' IS NOT NULL) IS TRUE
FROM pg_replication_slots s WHERE slot_name = %s
"""
_RETAINED = "SELECT (pg_current_wal_insert_lsn() - restart_lsn)::int8 FROM pg_replication_slots WHERE slot_name = %s"
_OLDEST_WRITER = """
SELECT what FROM (
    SELECT 'that of process ' || pid, backend_xid FROM pg_stat_activity WHERE backend_xid IS NOT NULL
    UNION ALL SELECT 'the prepared transaction ' || quote_literal(gid), transaction FROM pg_prepared_xacts
) writers (what, xid) ORDER BY age(xid) DESC LIMIT 1
"""


class Slot(NamedTuple):
    user: int | None
    """The server process that is sending from it."""
    confirmed: int | None
    fits: bool
    """It is for pgoutput and for this database."""
    lost: bool


def read(session: Session, name: str) -> Slot | None:
    return next((Slot(*row) for row in session.rows(_SLOT, [name])), None)


def retained_bytes(session: Session, name: str) -> int | None:
    size: int | None = session.value(_RETAINED, [name])
    return size


def read_idle(session: Session, name: str) -> Slot | None:
    """A sender takes a moment to notice that its client has gone."""
    deadline = time.monotonic() + RELEASE_TIMEOUT
    while (slot := read(session, name)) and slot.fits and slot.user:
        if time.monotonic() > deadline:
            raise Unavailable(*_in_use(name, slot))
        time.sleep(0.05)
    if slot and not slot.fits:
        raise WakelineError(*foreign(name), code="foreign_slot")
    return slot


def _in_use(name: str, slot: Slot) -> tuple[str, str]:
    cause = f"The replication slot {name} is in use by the server's process {slot.user}."
    return cause, "Stop the other program that reads it. If that has died, Postgres frees the slot within a minute."


def foreign(name: str) -> tuple[str, str]:
    return f"The replication slot {name} belongs to another database or plugin.", "Choose another name for the slot."


def create(session: Session, name: str) -> int:
    """Gives the LSN from which it sends."""
    try:
        with session.transaction():
            session.run("SELECT set_config('lock_timeout', %s, true)", [f"{CREATION_TIMEOUT * 1000:.0f}"])
            created = session.value("SELECT lsn::text FROM pg_create_logical_replication_slot(%s, 'pgoutput')", [name])
    except errors.LockNotAvailable:
        oldest = session.value(_OLDEST_WRITER)
        raise Unavailable(
            "Postgres makes a replication slot only once the transactions that are writing have ended, and "
            f"{oldest or 'one'} was still open after {CREATION_TIMEOUT:g} seconds.",
            "Let it end, or end it.",
        ) from None
    return parse_lsn(created)


def drop(session: Session, name: str) -> None:
    session.run("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = %s", [name])

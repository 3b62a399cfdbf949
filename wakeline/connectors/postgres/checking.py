"""`wakeline check` for Postgres. It only reads."""

from collections.abc import Iterator, Sequence

from psycopg import sql

from wakeline.connectors.direct.database import NoChangeLog
from wakeline.connectors.finding import Finding
from wakeline.connectors.postgres import guard, requirements
from wakeline.connectors.postgres import publication as publications
from wakeline.connectors.postgres import slot as slots
from wakeline.connectors.postgres.catalog import Entry
from wakeline.connectors.postgres.identity import UNSAFE_MEMBERS, Hindrance
from wakeline.connectors.postgres.names import Names
from wakeline.connectors.postgres.publication import Publication
from wakeline.connectors.postgres.session import Session

_ABANDONED = """
SELECT slot_name, pg_size_pretty(pg_current_wal_lsn() - restart_lsn) FROM pg_replication_slots
WHERE starts_with(slot_name, 'wakeline_') AND slot_name <> %s AND NOT active AND restart_lsn IS NOT NULL ORDER BY 1
"""


def findings(session: Session, names: Names, entries: Sequence[Entry], *, guarded: bool) -> Iterator[Finding]:
    slot = slots.read(session, names.slot)
    publication = publications.read(session, names)
    running = bool(slot and slot.user)
    unmet = list(requirements.unmet(session, publication=not publication, slot=not slot, sender=not running))
    polled = any(isinstance(each, NoChangeLog) for each in unmet)
    for each in unmet:
        consequence = " Until that is mended, tables are polled." if isinstance(each, NoChangeLog) else ""
        yield Finding("warning" if polled else "error", each.cause + consequence, each.remedy)
    if not unmet:
        yield Finding("ok", "wal_level is logical, the role may replicate, and there is a slot and a sender for it.")
    role = sql.Identifier(session.value("SELECT current_user")).as_string()
    yield from (_unreadable(entry, role) for entry in entries if entry.table.unreadable)
    readable = [entry for entry in entries if not entry.table.unreadable]
    yield from filter(None, (_partly_readable(entry, role) for entry in readable))
    if not polled:
        yield from _tables(readable, publication, role)
        yield from _writes(session, publication, guarded)
        yield from _slots(session, names.slot, slot)


def _unreadable(entry: Entry, role: str) -> Finding:
    relation, table = entry.relation, entry.relation.identifier.as_string()
    needs = {
        f"GRANT USAGE ON SCHEMA {sql.Identifier(relation.schema).as_string()} TO {role};": not relation.reachable,
        f"GRANT SELECT ON {table} TO {role};": not relation.selectable,
        f"REFRESH MATERIALIZED VIEW {table};": not relation.populated,
    }
    fix = " ".join(statement for statement, needed in needs.items() if needed)
    return Finding("warning", f"{_name(entry)} cannot be read, as {entry.table.unreadable}.", fix)


def _partly_readable(entry: Entry, role: str) -> Finding | None:
    if hidden := [attribute.name for attribute in entry.relation.attributes if not attribute.readable]:
        message = f"{_name(entry)} is mirrored without {', '.join(hidden)}, which the role may not read."
        return Finding("warning", message, f"GRANT SELECT ON {entry.relation.identifier.as_string()} TO {role};")
    return None


def _tables(entries: Sequence[Entry], publication: Publication | None, role: str) -> Iterator[Finding]:
    streamed = 0
    for entry in entries:
        hindrance = entry.hindrance or (publication.hindrance(entry) if publication else _unowned(entry, role))
        if hindrance is None:
            streamed += 1
        else:
            fix = f"ALTER ROLE {role} BYPASSRLS;" if entry.relation.secured and not hindrance.fix else hindrance.fix
            yield Finding(
                "ok" if entry.table.view else "warning", f"{_name(entry)} is polled, as {hindrance.reason}.", fix
            )
    if streamed:
        yield Finding("ok", f"{streamed} of {len(entries)} tables can be followed in the change log.")


def _unowned(entry: Entry, role: str) -> Hindrance | None:
    fix = f"ALTER TABLE {entry.relation.identifier.as_string()} OWNER TO {role};"
    return None if entry.relation.owned else Hindrance("the role does not own it, so cannot publish it", fix)


def _writes(session: Session, publication: Publication | None, guarded: bool) -> Iterator[Finding]:
    if publication:
        for (table,) in session.rows(sql.SQL(UNSAFE_MEMBERS).format(publication.name)):
            fix = f"ALTER PUBLICATION {sql.Identifier(publication.name).as_string()} DROP TABLE ONLY {table};"
            yield Finding("error", f"UPDATE and DELETE fail on {table}: it is published with no replica identity.", fix)
    if "*" in session.value("SELECT current_setting('synchronous_standby_names')"):
        message = "synchronous_standby_names has *, so wakeline may count as a standby, and commits would wait for it."
        yield Finding("warning", message, "ALTER SYSTEM SET synchronous_standby_names = 'NAMES OF YOUR STANDBYS';")
    if (not publication or publication.is_ours) and not (guarded and guard.is_allowed(session)):
        yield Finding(
            "warning",
            "If a published table loses its primary key, UPDATE and DELETE on it fail until wakeline, when running, "
            "unpublishes it. The event trigger that prevents this " + ("needs a superuser." if guarded else "is off."),
        )


def _slots(session: Session, name: str, slot: slots.Slot | None) -> Iterator[Finding]:
    if slot and not slot.fits:
        yield Finding("error", " ".join(slots.foreign(name)))
    elif slot and slot.lost:
        yield Finding("warning", f"Postgres gave up the replication slot {name}, so every table will be read again.")
    if (limit := session.value("SELECT current_setting('max_slot_wal_keep_size')")) == "-1":
        message = "max_slot_wal_keep_size sets no limit, so WAL can fill the server's disk while wakeline is stopped."
        yield Finding("warning", message, "ALTER SYSTEM SET max_slot_wal_keep_size = '10GB';\nSELECT pg_reload_conf();")
    else:
        yield Finding("ok", f"The server keeps up to {limit} of WAL for a slot. Past that, every table is read again.")
    for other, size in session.rows(_ABANDONED, [name]):
        message = f"The replication slot {other} is not in use and holds {size} of WAL. If its index is gone, drop it."
        yield Finding("warning", message, f"SELECT pg_drop_replication_slot('{other}');")


def _name(entry: Entry) -> str:
    return ".".join(entry.table.path)

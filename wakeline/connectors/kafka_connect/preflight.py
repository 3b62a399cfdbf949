"""Look at a Postgres catalog before Debezium publishes its tables, because publishing can break the owner's writes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

import psycopg
from psycopg.rows import class_row

from wakeline.connectors.kafka_connect.redaction import is_reference, scrubbed
from wakeline.connectors.kafka_connect.settings import POSTGRES, Database
from wakeline.domain.errors import UsageError, WakelineError

_TABLES = """
SELECT n.nspname || '.' || c.relname AS name,
       format('%I.%I', n.nspname, c.relname) AS quoted,
       root_schema.nspname || '.' || root.relname AS root,
       c.relkind = 'p' OR c.relreplident = 'f' OR EXISTS (
           SELECT FROM pg_index i WHERE i.indrelid = c.oid AND i.indisvalid AND i.indimmediate
           AND CASE c.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END
       ) AS has_identity,
       EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary AND NOT indimmediate) AS deferred_key,
       EXISTS (
           SELECT FROM pg_index k JOIN pg_index i USING (indrelid) WHERE indrelid = c.oid AND c.relreplident = 'i'
           AND k.indisprimary AND i.indisreplident AND NOT k.indkey::int2[] <@ i.indkey::int2[]
       ) AS key_outside_identity,
       ARRAY(
           SELECT a.attname::text FROM pg_attribute a JOIN pg_type item ON item.typarray = a.atttypid
           WHERE a.attrelid = c.oid AND c.relkind = 'r' AND c.relreplident <> 'f'
           AND (item.typtype = 'e' OR item.typname IN ('numeric', 'float4', 'float8')) ORDER BY a.attnum
       ) AS fragile_arrays
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace
JOIN pg_class root ON root.oid = coalesce(pg_partition_root(c.oid), c.oid)
JOIN pg_namespace root_schema ON root_schema.oid = root.relnamespace
WHERE c.relkind IN ('r', 'p') AND c.relpersistence = 'p' AND n.nspname NOT IN ('pg_catalog', 'information_schema')
ORDER BY 1
"""

_REMEDY = "a primary key, or run ALTER TABLE name REPLICA IDENTITY FULL"


@dataclass(frozen=True)
class Findings:
    warnings: list[str] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    """To add to the connector's settings."""


@dataclass(frozen=True)
class _Table:
    name: str
    quoted: str
    root: str
    """The partitioned table that this is a part of, else its own name."""
    has_identity: bool
    deferred_key: bool
    key_outside_identity: bool
    fragile_arrays: list[str]
    """Columns for which Debezium has no TOAST placeholder, and sends NULL instead."""


def preflight(database: Database, settings: Mapping[str, str]) -> Findings:
    """Raise if these settings would harm the database. One that only Kafka Connect can reach gets a warning."""
    if database.connector_class != POSTGRES:
        return Findings()
    if is_reference(database.password) or is_reference(database.user):
        return _unchecked("only Kafka Connect knows the login")
    try:
        tables, publishes_all = _read_catalog(database, settings["publication.name"])
    except psycopg.Error as error:
        return _unchecked(scrubbed(str(error).partition("\n")[0], {"password": database.password}))

    captured = _captured(tables, settings)
    mode = settings["publication.autocreate.mode"]
    if publishes_all is not None and mode == ("filtered" if publishes_all else "all_tables"):
        raise UsageError(
            f"The publication {settings['publication.name']} was made for "
            f"{'all tables' if publishes_all else 'a list of tables'}, and Postgres cannot change that.",
            f"{'Leave out' if publishes_all else 'Give'} --tables, or start afresh under another --prefix.",
        )
    _require_identity({"all_tables": tables, "filtered": captured}.get(mode, []))
    _require_sound_keys(captured)

    warnings = [
        f"When a row of {table.name} is updated, an unchanged array of about 2 kB or more in "
        f"{', '.join(table.fragile_arrays)} arrives as NULL. "
        f"To prevent that: ALTER TABLE {table.quoted} REPLICA IDENTITY FULL;"
        for table in captured
        if table.fragile_arrays
    ]
    if mode == "all_tables":
        warnings.append(
            "Tables created later are published too, and Postgres refuses UPDATE and DELETE on one with no replica "
            f"identity. Give each {_REMEDY}."
        )
    return Findings(warnings, _without_partitions(tables, settings))


def _read_catalog(database: Database, publication: str) -> tuple[list[_Table], bool | None]:
    """The tables that can be published, and whether the publication, if it exists, is for all of them."""
    address = {"host": database.host, "port": str(database.port), "dbname": database.name}
    login = {"user": database.user, "password": database.password}
    conninfo = psycopg.conninfo.make_conninfo("", connect_timeout=5, **address, **login, **database.options)
    with psycopg.connect(conninfo) as connection:
        tables = connection.cursor(row_factory=class_row(_Table)).execute(_TABLES).fetchall()
        row = connection.execute("SELECT puballtables FROM pg_publication WHERE pubname = %s", [publication]).fetchone()
    return tables, row[0] if row else None


def _unchecked(reason: str) -> Findings:
    return Findings(
        [
            f"The tables could not be checked from here ({reason}). Once a table with no replica identity is "
            f"published, Postgres refuses your own UPDATE and DELETE on it. Give every such table {_REMEDY}."
        ]
    )


def _captured(tables: Sequence[_Table], settings: Mapping[str, str]) -> list[_Table]:
    included, excluded = _patterns(settings, "table.include.list"), _patterns(settings, "table.exclude.list")
    names = [table.name for table in tables]
    for pattern in included:
        if not any(map(pattern.fullmatch, names)):
            wanted = re.sub(r"\\(\W)", r"\1", pattern.pattern)
            nearest = ", ".join(get_close_matches(wanted, names, n=10, cutoff=0))
            remedy = f"The nearest are {nearest}." if names else "It has none that this user can see: check the URL."
            raise UsageError(f"The database has no table {wanted}.", remedy)

    def matches(patterns: list[re.Pattern[str]], table: _Table) -> bool:
        return any(pattern.fullmatch(name) for pattern in patterns for name in (table.name, table.root))

    return [table for table in tables if (not included or matches(included, table)) and not matches(excluded, table)]


def _patterns(settings: Mapping[str, str], key: str) -> list[re.Pattern[str]]:
    try:
        return [re.compile(part.strip(), re.I) for part in re.split(r"(?<!\\),", settings.get(key, "")) if part.strip()]
    except re.error as error:
        raise UsageError(f"{key} is not a list of regular expressions: {error}.", f"Correct --set {key}.") from None


def _require_identity(published: Sequence[_Table]) -> None:
    if lacking := [table for table in published if not table.has_identity]:
        statements = "".join(f"\n  ALTER TABLE {table.quoted} REPLICA IDENTITY FULL;" for table in lacking)
        raise WakelineError(
            f"Publishing would make your own UPDATE and DELETE fail on {', '.join(table.name for table in lacking)}, "
            "for lack of a replica identity. Nothing was changed.",
            f"Add a primary key, name only the other tables with --tables, or run:{statements}",
            code="no_replica_identity",
        )


def _require_sound_keys(captured: Sequence[_Table]) -> None:
    for table in captured:
        if table.deferred_key:
            cause = "its primary key is deferrable, so two rows can hold one key within a transaction"
            remedy = "Make the key NOT DEFERRABLE"
        elif table.key_outside_identity:
            cause = "its replica identity lacks the primary key, so a delete does not name its row"
            remedy = f"Run ALTER TABLE {table.quoted} REPLICA IDENTITY DEFAULT"
        else:
            continue
        raise WakelineError(
            f"Debezium cannot convey every change to {table.name}: {cause}. Nothing was changed.",
            f"{remedy}, or name only the other tables with --tables.",
            code="unsound_key",
        )


def _without_partitions(tables: Sequence[_Table], settings: Mapping[str, str]) -> dict[str, str]:
    """A snapshot reads a partition's rows twice, and the copy under the partition's own name would never be updated."""
    partitions = [re.escape(table.name) for table in tables if table.root != table.name]
    if not partitions or "table.include.list" in settings or settings["publish.via.partition.root"] != "true":
        return {}
    return {"table.exclude.list": ",".join(filter(None, [settings.get("table.exclude.list"), *partitions]))}

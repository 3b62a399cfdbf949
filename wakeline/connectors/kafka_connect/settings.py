"""The Debezium connector settings under which a change stream conveys a database faithfully."""

import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from wakeline.config.databases import database_address
from wakeline.domain.errors import UsageError

POSTGRES = "io.debezium.connector.postgresql.PostgresConnector"
MYSQL = "io.debezium.connector.mysql.MySqlConnector"

MAX_MESSAGE_BYTES = 32 << 20

_SCHEMES = {"postgresql": POSTGRES, "postgres": POSTGRES, "mysql": MYSQL}
_PORTS = {POSTGRES: 5432, MYSQL: 3306}
_URL_OPTIONS = {
    POSTGRES: {name: f"database.{name}" for name in ("sslmode", "sslrootcert", "sslcert", "sslkey", "sslpassword")},
    MYSQL: {"sslmode": "database.ssl.mode", "ssl-mode": "database.ssl.mode"},
}
_MYSQL_SSL_MODES = {
    "disable": "disabled",
    "prefer": "preferred",
    "require": "required",
    "verify-ca": "verify_ca",
    "verify-full": "verify_identity",
}
_URL_FORM = (
    "Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE or mysql://USER:PASSWORD@HOST:PORT/DATABASE, "
    "and percent-encode any of @ / ? # [ ] in the password."
)

_COMMON = {
    "tasks.max": "1",
    "key.converter": "org.apache.kafka.connect.json.JsonConverter",
    "value.converter": "org.apache.kafka.connect.json.JsonConverter",
    # Without schemas a date is a bare integer and a decimal is bare base64.
    "key.converter.schemas.enable": "true",
    "value.converter.schemas.enable": "true",
    # By default a NULL arrives as the column's DEFAULT, and a TRUNCATE does not arrive.
    "key.converter.replace.null.with.default": "false",
    "value.converter.replace.null.with.default": "false",
    "skipped.operations": "none",
    # Heartbeats move the stored position while the captured tables are idle.
    "heartbeat.interval.ms": "10000",
    "poll.interval.ms": "20",
    # Kafka orders only within a partition, and a truncate or a key change spans keys.
    "topic.creation.default.partitions": "1",
    "topic.creation.default.replication.factor": "-1",
    # One row over Kafka's default of 1 MB would stop the connector.
    "topic.creation.default.max.message.bytes": str(MAX_MESSAGE_BYTES),
    "producer.override.max.request.size": str(MAX_MESSAGE_BYTES),
    "producer.override.buffer.memory": str(2 * MAX_MESSAGE_BYTES),
    "max.queue.size.in.bytes": str(2 * MAX_MESSAGE_BYTES),
    # Every message repeats its schema, which compresses to almost nothing.
    "producer.override.compression.type": "lz4",
}


@dataclass(frozen=True)
class Database:
    """A `DatabaseAddress` with every part that Debezium needs."""

    connector_class: str
    host: str
    port: int
    name: str
    user: str
    password: str = field(repr=False)
    options: Mapping[str, str] = field(repr=False)


def parse_database_url(url: str) -> Database:
    """No error quotes the URL: in a malformed one, any part may be a piece of the password."""
    if (connector_class := _SCHEMES.get(url.partition("://")[0])) is None or "://" not in url:
        raise UsageError("The database URL is malformed.", _URL_FORM)
    address = database_address(url)
    if not (address.host and address.user):
        raise UsageError("The database URL needs a user, a host and a database.", _URL_FORM)
    options = {name: value for name, value in address.options.items() if value}
    if not options.keys() <= _URL_OPTIONS[connector_class].keys():
        raise UsageError(
            "The database URL has an unknown parameter.",
            f"It may have {', '.join(_URL_OPTIONS[connector_class])}; give any other setting with --set.",
        )
    port, password = address.port or _PORTS[connector_class], address.password or ""
    return Database(connector_class, address.host, port, address.database, address.user, password, options)


def connector_settings(
    database: Database,
    *,
    prefix: str | None = None,
    kafka: str | None = None,
    tables: Sequence[str] = (),
    overrides: Mapping[str, str] | None = None,
) -> dict[str, str]:
    """The whole configuration of a connector named after its topic prefix. `overrides` win."""
    overrides = overrides or {}
    if "topic.prefix" in overrides:
        raise UsageError("Other settings are derived from topic.prefix.", "Give it with --prefix instead of --set.")
    if prefix is None:
        prefix = _safe_name(database.name, "A-Za-z0-9_-", 100)
    if not re.fullmatch(r"[A-Za-z0-9_-][A-Za-z0-9._-]{0,99}", prefix):
        raise UsageError(f"{prefix!r} cannot begin a topic name.", "Use up to 100 of A-Z, a-z, 0-9, '.', '_' and '-'.")
    if kafka is not None and not re.fullmatch(r"[^\s/@,]+:\d+(,[^\s/@,]+:\d+)*", kafka):
        raise UsageError("--kafka is malformed.", "Write HOST:PORT, or several with commas between them.")

    is_postgres = database.connector_class == POSTGRES
    settings = {
        "name": prefix,
        "connector.class": database.connector_class,
        "topic.prefix": prefix,
        "database.hostname": f"[{database.host}]" if ":" in database.host else database.host,
        "database.port": str(database.port),
        "database.user": database.user,
        "database.password": database.password,
        **{_URL_OPTIONS[database.connector_class][name]: value for name, value in database.options.items()},
        **_COMMON,
        **(_postgres(database, prefix, tables) if is_postgres else _mysql(database, prefix, kafka)),
    }
    if tables:
        schema = "public" if is_postgres else database.name
        names = [table if "." in table else f"{schema}.{table}" for table in tables]
        if not is_postgres and not all(name.startswith(f"{schema}.") for name in names):
            raise UsageError(f"--tables names a table outside {schema}.", "Connect each MySQL database by its own URL.")
        settings["table.include.list"] = ",".join(map(re.escape, names))
    settings |= overrides
    if settings.get("schema.history.internal.kafka.bootstrap.servers") == "":
        raise UsageError(
            "A MySQL connector keeps its schema history in Kafka, and needs the address.",
            "Add --kafka HOST:PORT, as Kafka Connect reaches it.",
        )
    return settings


def _postgres(database: Database, prefix: str, tables: Sequence[str]) -> dict[str, str]:
    name = "wakeline_" + _safe_name(prefix, "a-z0-9_", 54)
    return {
        "database.dbname": database.name,
        "plugin.name": "pgoutput",
        "slot.name": name,
        "publication.name": name,
        # Only a publication of all tables takes in new ones; a filtered one leaves unlisted tables untouched.
        "publication.autocreate.mode": "filtered" if tables else "all_tables",
        # A partitioned table is one collection, not one for each partition.
        "publish.via.partition.root": "true",
        "interval.handling.mode": "string",
        # By default a column of a type that Debezium does not know is left out.
        "include.unknown.datatypes": "true",
    }


def _mysql(database: Database, prefix: str, kafka: str | None) -> dict[str, str]:
    settings = {
        "database.include.list": re.escape(database.name),
        # Two replicas with one id disconnect each other. Ids that people choose are small.
        "database.server.id": str(2**30 + zlib.crc32(prefix.encode()) % 2**30),
        # DROP and RENAME TABLE appear only as schema changes.
        "include.schema.changes": "true",
        "schema.history.internal.kafka.bootstrap.servers": kafka or "",
        # Outside the prefix, because it is the connector's own state and holds no changes.
        "schema.history.internal.kafka.topic": f"__wakeline-schema-history.{prefix}",
        # By default the definitions of every other database on the server are published too.
        "schema.history.internal.store.only.captured.databases.ddl": "true",
        # The exact form is a decimal; the propagated type says that it is really an integer.
        "bigint.unsigned.handling.mode": "precise",
        "datatype.propagate.source.type": r".+\.(BIGINT|INT8) UNSIGNED( ZEROFILL)?",
        # By default the year 0069 becomes 2069.
        "enable.time.adjuster": "false",
        "include.unknown.datatypes": "true",
    }
    if mode := database.options.get("sslmode") or database.options.get("ssl-mode"):
        settings["database.ssl.mode"] = _MYSQL_SSL_MODES.get(mode.lower(), mode.lower())
    return settings


def _safe_name(name: str, allowed: str, limit: int) -> str:
    """The name itself where it fits. An altered one gains a checksum, so that two names stay two."""
    safe = re.sub(f"[^{allowed}]+", "_", name)
    if safe == name and len(name) <= limit:
        return name
    stem = re.sub(f"[^{allowed}]+", "_", name.lower()).strip("_") or "db"
    return f"{stem[: limit - 9]}_{zlib.crc32(name.encode()):08x}"

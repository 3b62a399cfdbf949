"""Whether the server's settings and the account's privileges let the binlog be followed."""

from collections.abc import Iterator, Sequence

from wakeline.connectors.direct.table import Table
from wakeline.connectors.finding import Finding
from wakeline.connectors.mysql.binlog.dump import Dump
from wakeline.connectors.mysql.server import Server
from wakeline.connectors.mysql.session import DENIED, Refused, quoted

_DAY = 86_400
_WEEK = 7 * _DAY


def obstacles(server: Server) -> Iterator[Finding]:
    """What rules the binlog out."""
    settings = server.variables("log_bin", "binlog_format", "binlog_row_image", "log_slave_updates")
    if settings["log_bin"] != "ON":
        yield Finding("warning", "The binary log is off.", _configure("log_bin = binlog", "binlog_format = ROW"))
        return
    for name, needed in (("binlog_format", "ROW"), ("binlog_row_image", "FULL")):
        if not settings.get(name, needed).startswith(needed):
            yield Finding("warning", f"{name} is {settings[name]}, not {needed}.", _set(server, name, f"'{needed}'"))
    try:
        file, offset, logged, ignored = server.log_status()
        Dump.from_file(server, file, int(offset)).close()
    except Refused as error:
        if error.number not in DENIED:
            raise
        grant = f"GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO {_account(server)};"
        yield Finding("warning", "The account may not read the binary log.", grant)
        return
    if logged and not any(map(server.is_ours, logged.split(","))):
        fix = _configure(f"binlog_do_db = {server.database}")
        yield Finding("warning", "binlog_do_db leaves this database out of the binary log.", fix)
    elif not logged and any(map(server.is_ours, ignored.split(","))):
        fix = f"Remove binlog_ignore_db = {server.database} from my.cnf, and restart the server."
        yield Finding("warning", "binlog_ignore_db leaves this database out of the binary log.", fix)
    if settings.get("log_slave_updates") == "OFF" and _is_replica(server):
        fix = _configure("log_slave_updates = ON")
        yield Finding("warning", "The server is a replica that does not log what it replicates.", fix)


def findings(server: Server, tables: Sequence[Table]) -> list[Finding]:
    blocking = list(obstacles(server))
    found = blocking or [Finding("ok", "The binary log has whole rows, and may be read."), *_advice(server, tables)]
    for table in tables:
        name = ".".join(table.path)
        if table.unreadable:
            grant = None if table.view else f"GRANT SELECT ON {quoted(*table.path)} TO {_account(server)};"
            found.append(Finding("error", f"{name} cannot be read: {table.unreadable}.", grant))
        elif table.unlogged and not blocking:
            found.append(Finding("warning", f"{name} will be polled: {table.unlogged}."))
    return found


def _advice(server: Server, tables: Sequence[Table]) -> Iterator[Finding]:
    settings = server.variables("gtid_mode", "binlog_expire_logs_seconds", "expire_logs_days")
    source = "binary log" if server.logs_column_names() else "catalog"
    yield Finding("ok", f"Column names come from the {source}.")
    kept = int(settings.get("binlog_expire_logs_seconds", 0)) or float(settings.get("expire_logs_days", 0)) * _DAY
    if 0 < kept < _DAY:
        message = f"The binary log is kept for {kept:.0f} seconds. After a longer stop, every table is read again."
        yield Finding("warning", message, _set(server, "binlog_expire_logs_seconds", str(_WEEK)))
    else:
        yield Finding("ok", f"The binary log is kept {f'for {kept / _DAY:g} days' if kept else 'until it is purged'}.")
    if server.mariadb or settings["gtid_mode"] == "ON":
        yield Finding("ok", "GTIDs are on, so a failover needs no new snapshot.")
    else:
        modes = ["OFF", "OFF_PERMISSIVE", "ON_PERMISSIVE", "ON"]
        steps = [_set(server, "gtid_mode", mode) for mode in modes[modes.index(settings["gtid_mode"]) + 1 :]]
        fix = " ".join([_set(server, "enforce_gtid_consistency", "ON"), *steps])
        yield Finding("warning", "GTIDs are off, so after a failover every table is read again.", fix)
    needs_exact_cut = any(not table.keys or any(link.on_update for link in table.references) for table in tables)
    if needs_exact_cut and not server.mariadb and not _may_lock(server):
        message = "Without LOCK TABLES, tables with no key or with cascading updates are read only in a quiet moment."
        yield Finding("warning", message, f"GRANT LOCK TABLES ON {quoted(server.database)}.* TO {_account(server)};")


def _may_lock(server: Server) -> bool:
    """The privilege is checked before the table is looked for, so nothing need be locked."""
    try:
        server.session.rows(f"LOCK TABLES {quoted(server.database, 'wakeline: no such table')} READ")
    except Refused as error:
        return error.number not in DENIED
    server.session.rows("UNLOCK TABLES")
    return True


def _is_replica(server: Server) -> bool:
    if server.mariadb:
        return any(map(int, server.counters("Slaves_running").values()))
    return bool(server.rows_by_either("SHOW REPLICA STATUS", "SHOW SLAVE STATUS"))


def _account(server: Server) -> str:
    user, _, host = server.session.value("SELECT CURRENT_USER()").rpartition("@")
    return f"{quoted(user)}@{quoted(host)}"


def _set(server: Server, name: str, value: str) -> str:
    if server.mariadb:
        return f"SET GLOBAL {name} = {value}; -- and the same in my.cnf, to outlast a restart"
    return f"SET PERSIST {name} = {value};"


def _configure(*lines: str) -> str:
    return f"Add {' and '.join(lines)} under [mysqld] in my.cnf, and restart the server."

"""A SQLite file's tables, from its pragmas."""

import sqlite3
from itertools import groupby

from wakeline.connectors.direct.table import Reference, Table
from wakeline.connectors.sqlite.types import column_type
from wakeline.domain.schema import Column

# Shadow tables hold the insides of virtual ones, such as a full-text index.
_TABLES = r"""
SELECT name, type FROM pragma_table_list WHERE schema = 'main' AND type != 'shadow'
AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name
"""
_COLUMNS = 'SELECT name, type, "notnull", pk FROM pragma_table_xinfo(?) WHERE hidden != 1'


def read_tables(db: sqlite3.Connection) -> list[Table]:
    listed = db.execute(_TABLES).fetchall()
    faults = {name: _fault(db, name) for name, _ in listed}
    names = {name.lower(): name for name, fault in faults.items() if not fault}
    return [
        Table((name,), name, (), (), view=kind != "table", unreadable=faults[name])
        if faults[name]
        else _table(db, name, kind != "table", names)
        for name, kind in listed
    ]


def _fault(db: sqlite3.Connection, name: str) -> str | None:
    """A view may name a table that has gone, and a virtual table may need an extension."""
    try:
        db.execute(_COLUMNS, (name,)).fetchall()
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
            raise
        return f"SQLite says {error}"
    return None


def _table(db: sqlite3.Connection, name: str, view: bool, names: dict[str, str]) -> Table:
    columns = db.execute(_COLUMNS, (name,)).fetchall()
    primary, required = _primary_key(db, name), {column for column, _, not_null, _ in columns if not_null}
    return Table(
        path=(name,),
        identity=name,
        columns=tuple(
            Column(c, column_type(declared)[0], not (not_null or pk)) for c, declared, not_null, pk in columns
        ),
        native=tuple(declared for _, declared, _, _ in columns),
        keys=(*filter(None, [primary]), *_unique_keys(db, name, required)),
        references=tuple(_references(db, name, names)),
        view=view,
    )


def _primary_key(db: sqlite3.Connection, table: str) -> tuple[str, ...]:
    return tuple(name for (name,) in db.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", (table,)))


def _unique_keys(db: sqlite3.Connection, table: str, required: set[str]) -> list[tuple[str, ...]]:
    indexes = "SELECT name FROM pragma_index_list(?) WHERE \"unique\" AND NOT partial AND origin != 'pk'"
    keys = [
        tuple(column for (column,) in db.execute("SELECT name FROM pragma_index_info(?) ORDER BY seqno", (index,)))
        for (index,) in db.execute(indexes, (table,)).fetchall()
    ]
    return sorted((key for key in keys if {*key} <= required), key=lambda key: (len(key), key))


def _references(db: sqlite3.Connection, table: str, names: dict[str, str]) -> list[Reference]:
    """A parent and its columns are named in any case, need not exist or be readable, and default to its primary key."""
    parts = db.execute(
        'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id DESC, seq', (table,)
    )
    references = []
    for _, group in groupby(parts.fetchall(), key=lambda part: part[0]):
        _, parents, columns, targets = zip(*group, strict=True)
        if parent := names.get(parents[0].lower()):
            spelled = {name.lower(): name for name, *_ in db.execute(_COLUMNS, (parent,))}
            to = _primary_key(db, parent) if None in targets else tuple(spelled.get(t.lower(), t) for t in targets)
            if len(to) == len(columns):
                references.append(Reference(columns, (parent,), to))
    return references

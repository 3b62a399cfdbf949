"""Row events, cut into cells."""

from functools import lru_cache
from typing import Any, NamedTuple

from pymysqlreplication.constants import BINLOG
from pymysqlreplication.constants import FIELD_TYPE as CODE

from wakeline.connectors.direct.database import Cells
from wakeline.connectors.direct.table import Table
from wakeline.connectors.mysql.binlog import packed
from wakeline.connectors.mysql.binlog.binary_json import Document
from wakeline.connectors.mysql.binlog.dump import Record, inflated
from wakeline.connectors.mysql.binlog.table_map import TableMap
from wakeline.connectors.mysql.types import layout

_NO_FOREIGN_KEY_CHECKS = 2
_HASH_COLUMN = "DB_ROW_HASH_"


class _Form(NamedTuple):
    before: bool
    after: bool
    extra_header: bool
    compressed: bool = False


_IMAGES = ((False, True), (True, True), (True, False))  # insert, update, delete
ROW_EVENTS = {
    first + step: _Form(before, after, extra_header, compressed)
    for first, extra_header, compressed in (
        (BINLOG.WRITE_ROWS_EVENT_V1, False, False),
        (BINLOG.WRITE_ROWS_EVENT_V2, True, False),
        (166, False, True),  # MariaDB's log_bin_compress
        (169, True, True),
    )
    for step, (before, after) in enumerate(_IMAGES)
} | {BINLOG.PARTIAL_UPDATE_ROWS_EVENT: _Form(before=True, after=True, extra_header=True)}


class Shape(NamedTuple):
    """A table map, with names for its cells."""

    map: TableMap
    names: tuple[str, ...]
    layout: str


def shape_of(mapped: TableMap, known: Table | None, mariadb: bool) -> Shape:
    """Names that the binlog lacks are taken from the catalog, which is newer. That is safe: a scan of the table in
    its new shape covers every change that was made in the old."""
    names = mapped.names or tuple(column.name for column in (known.columns if known else ()))
    return _shape(mapped, names, mariadb)


@lru_cache(1024)
def _shape(mapped: TableMap, names: tuple[str, ...], mariadb: bool) -> Shape:
    count = len(mapped.codes)
    names = (*names, *(f"{_HASH_COLUMN}{place}" for place in range(len(names), count)))[:count]
    # MariaDB adds a hidden column for each unique index that is too long for a B-tree.
    while mariadb and count and names[count - 1].startswith(_HASH_COLUMN) and mapped.codes[count - 1] == CODE.LONGLONG:
        count -= 1
    return Shape(mapped, names[:count], layout(names[:count], mapped.codes[:count]))


def cascades(record: Record) -> bool:
    return not record.body[6] & _NO_FOREIGN_KEY_CHECKS


def changed_rows(record: Record, shape: Shape) -> list[tuple[Cells | None, Cells | None]] | None:
    """Each row before and after. None if the session that wrote them left columns out."""
    form, data = ROW_EVENTS[record.kind], record.body
    count, at = packed.counted(data, 8 + form.extra_header * int.from_bytes(data[8:10], "little"))
    every_column, width = (1 << count) - 1, (count + 7) // 8
    for _ in range(form.before + form.after):
        if int.from_bytes(data[at : at + width], "little") & every_column != every_column:
            return None
        at += width
    if form.compressed:
        data, at = inflated(data[at:]), 0
    rows = []
    while at < len(data):
        before = after = None
        if form.before:
            before, at = _image(shape, data, at)
        if before is not None and record.kind == BINLOG.PARTIAL_UPDATE_ROWS_EVENT:
            after, at = _edited_image(shape, data, at, before)
        elif form.after:
            after, at = _image(shape, data, at)
        rows.append((before, after))
    if at != len(data):
        raise ValueError("a row runs past its event")
    return rows


def _image(shape: Shape, data: bytes, start: int) -> tuple[Cells, int]:
    at = start + (len(shape.map.readers) + 7) // 8
    nulls = int.from_bytes(data[start:at], "little")
    cells: list[Any] = []
    for read in shape.map.readers:
        if nulls & 1:
            cells.append(None)
        else:
            cell, at = read(data, at)
            cells.append(cell)
        nulls >>= 1
    return dict(zip(shape.names, cells, strict=False)), at


def _edited_image(shape: Shape, data: bytes, at: int, before: Cells) -> tuple[Cells, int]:
    """Some of its JSON cells hold only the edits that lead to them."""
    documents = [name for name, code in zip(shape.names, shape.map.codes, strict=True) if code == CODE.JSON]
    has_edits, start = packed.counted(data, at)
    at = start + has_edits * ((len(documents) + 7) // 8)
    edited = int.from_bytes(data[start:at], "little")
    after, at = _image(shape, data, at)
    for place, name in enumerate(documents):
        if edited >> place & 1 and after[name] is not None:
            after[name] = Document(before[name].data, edits=after[name].data)
    return after, at

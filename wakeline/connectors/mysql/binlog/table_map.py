"""A TABLE_MAP event, which says how the cells of the row events after it are packed."""

import struct
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from msgspec import Struct
from pymysqlreplication.constants import FIELD_TYPE as CODE

from wakeline.connectors.mysql.binlog import packed
from wakeline.connectors.mysql.binlog.binary_json import Document

Reader = Callable[[bytes, int], tuple[Any, int]]
"""Takes an event and a place in it, and gives the cell there and the place after it."""

_NUMBERS = {CODE.TINY: "<b", CODE.SHORT: "<h", CODE.LONG: "<i", CODE.LONGLONG: "<q"}
_TIMES = {
    CODE.TIME2: (3, packed.duration),
    CODE.DATETIME2: (5, packed.datetime),
    CODE.TIMESTAMP2: (4, packed.timestamp),
}
_COLUMN_NAMES = 4


class Unpadded(bytes):
    """A value of fixed width, without the spaces or zeros at its end."""


class TableMap(Struct, frozen=True):
    codes: tuple[int, ...]
    readers: tuple[Reader, ...]
    names: tuple[str, ...]
    """Empty unless binlog_row_metadata is FULL."""


def mapped_table(body: bytes) -> tuple[str, str, bytes]:
    """The database, the table, and what `table_map` takes."""
    table_at = 10 + body[8]
    end = table_at + 1 + body[table_at]
    return body[9 : table_at - 1].decode(), body[table_at + 1 : end].decode(), body[end + 1 :]


@lru_cache(1024)
def table_map(data: bytes) -> TableMap | None:
    """None if a column's type is not known here, so that there is no telling where its cells end."""
    codes, at = packed.counted_bytes(data, 0)
    metadata, at = packed.counted_bytes(data, at)
    details = iter(metadata)
    try:
        real_codes, readers = zip(*[_column(code, details) for code in codes], strict=True)
    except KeyError:
        return None
    except StopIteration:
        raise ValueError("a table map is cut short") from None
    return TableMap(real_codes, readers, tuple(_names(data, at + (len(codes) + 7) // 8)))


def _column(code: int, details: Iterator[int]) -> tuple[int, Reader]:
    if code != CODE.STRING:
        return code, _reader(code, details)
    real, size = islice(details, 2)
    if real in (CODE.ENUM, CODE.SET):
        return real, _fixed(size, partial(int.from_bytes, byteorder="little"))
    return code, _prefixed(1 if real == CODE.STRING else 2, Unpadded)  # a width over 255 spills into the type


def _reader(code: int, details: Iterator[int]) -> Reader:
    match code:
        case CODE.INT24:
            return _fixed(3, partial(int.from_bytes, byteorder="little", signed=True))
        case CODE.FLOAT | CODE.DOUBLE:
            return _number("<f" if next(details) == 4 else "<d")
        case CODE.NEWDECIMAL:
            precision, scale = islice(details, 2)
            return _fixed(packed.decimal_size(precision, scale), partial(packed.decimal, precision, scale))
        case CODE.BIT:
            odd_bits, whole_bytes = islice(details, 2)
            return _fixed(whole_bytes + bool(odd_bits), bytes)
        case CODE.YEAR:
            return _fixed(1, packed.year)
        case CODE.DATE:
            return _fixed(3, packed.date)
        case CODE.TIME2 | CODE.DATETIME2 | CODE.TIMESTAMP2:
            size, spell = _TIMES[code]
            return _fixed(size + (next(details) + 1) // 2, spell)
        case CODE.VARCHAR:
            _, over_255 = islice(details, 2)
            return _prefixed(2 if over_255 else 1, bytes)
        case CODE.BLOB | CODE.GEOMETRY:
            return _prefixed(next(details), bytes)
        case CODE.JSON:
            return _prefixed(next(details), Document)
    return _number(_NUMBERS[code])


def _number(form: str) -> Reader:
    unpack, size = struct.Struct(form).unpack_from, struct.calcsize(form)
    return lambda data, at: (unpack(data, at)[0], at + size)


def _fixed(size: int, make: Callable[[bytes], Any]) -> Reader:
    return lambda data, at: (make(data[at : at + size]), at + size)


def _prefixed(width: int, make: Callable[[bytes], Any]) -> Reader:
    def read(data: bytes, at: int) -> tuple[Any, int]:
        start = at + width
        end = start + int.from_bytes(data[at:start], "little")
        return make(data[start:end]), end

    return read


def _names(data: bytes, at: int) -> Iterator[str]:
    while at < len(data):
        kind = data[at]
        field, at = packed.counted_bytes(data, at + 1)
        place = 0
        while kind == _COLUMN_NAMES and place < len(field):
            name, place = packed.counted_bytes(field, place)
            yield name.decode()

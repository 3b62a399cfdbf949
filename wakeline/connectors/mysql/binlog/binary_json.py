"""MySQL's binary JSON, read into the value that a query would show."""

import base64
import json
import re
import struct
from decimal import Decimal
from typing import Any

from msgspec import Struct
from pymysqlreplication import json_binary as binary
from pymysqlreplication.constants import FIELD_TYPE as CODE

from wakeline.connectors.mysql.binlog import packed

_NUMBERS = {
    binary.JSONB_TYPE_INT16: "<h",
    binary.JSONB_TYPE_UINT16: "<H",
    binary.JSONB_TYPE_INT32: "<i",
    binary.JSONB_TYPE_UINT32: "<I",
    binary.JSONB_TYPE_INT64: "<q",
    binary.JSONB_TYPE_UINT64: "<Q",
    binary.JSONB_TYPE_DOUBLE: "<d",
}
_INSERT, _REMOVE = 1, 2
_STEP = re.compile(r'\[(?P<index>\d+|last(?:-\d+)?)\]|\.(?P<quoted>"(?:[^"\\]|\\.)*")|\.(?P<plain>[^.\["]+)')


class Document(Struct, frozen=True, gc=False):
    """Read only when it is converted, so that a bad one costs no more than its row."""

    data: bytes
    edits: bytes = b""
    """From binlog_row_value_options=PARTIAL_JSON, to be made to `data`."""

    def value(self) -> Any:
        try:
            return _edited(_whole(self.data), self.edits)
        except struct.error:
            raise ValueError("cut short") from None


def _whole(data: bytes) -> Any:
    return _value(data[0], data, 1) if data else None


def _value(kind: int, data: bytes, at: int) -> Any:
    if kind <= binary.JSONB_TYPE_LARGE_ARRAY:
        return _container(kind, data, at)
    if kind == binary.JSONB_TYPE_LITERAL:
        return (None, True, False)[data[at]]
    if kind == binary.JSONB_TYPE_STRING:
        return _sized(data, at).decode()
    if kind == binary.JSONB_TYPE_OPAQUE:
        return _opaque(data[at], _sized(data, at + 1))
    return struct.unpack_from(_NUMBERS[kind], data, at)[0]


def _container(kind: int, data: bytes, start: int) -> list[Any] | dict[str, Any]:
    small = kind in (binary.JSONB_TYPE_SMALL_OBJECT, binary.JSONB_TYPE_SMALL_ARRAY)
    offset, width = ("<H", 2) if small else ("<I", 4)
    (count,) = struct.unpack_from(offset, data, start)
    at, keys, values = start + 2 * width, [], []
    is_object = kind <= binary.JSONB_TYPE_LARGE_OBJECT
    for _ in range(count if is_object else 0):
        place, size = struct.unpack_from(offset + "H", data, at)
        keys.append(data[start + place : start + place + size].decode())
        at += width + 2
    for _ in range(count):
        inline = binary.is_json_inline_value(data[at], small)
        place = at + 1 if inline else start + struct.unpack_from(offset, data, at + 1)[0]
        values.append(_value(data[at], data, place))
        at += width + 1
    return dict(zip(keys, values, strict=True)) if is_object else values


def _sized(data: bytes, at: int) -> bytes:
    size = shift = 0
    while True:
        byte, at = data[at], at + 1
        size, shift = size | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            return data[at : at + size]


def _opaque(code: int, data: bytes) -> Decimal | str:
    """A value of an SQL type that JSON lacks."""
    if code == CODE.NEWDECIMAL:
        return Decimal(packed.decimal(data[0], data[1], data[2:]).decode())
    if code not in (CODE.DATE, CODE.TIME, CODE.DATETIME, CODE.TIMESTAMP):
        return f"base64:type{code}:{base64.encodebytes(data).decode().rstrip()}"
    signed = int.from_bytes(data, "little", signed=True)
    whole, micros = divmod(abs(signed), 1 << 24)
    if code == CODE.TIME:
        return "-" * (signed < 0) + packed.spell_time(whole, micros).decode()
    return packed.spell_datetime(whole, micros).decode()[: 10 if code == CODE.DATE else None]


def _edited(document: Any, edits: bytes) -> Any:
    root, at = [document], 0
    while at < len(edits):
        operation = edits[at]
        path, at = packed.counted_bytes(edits, at + 1)
        parent, last = _located(root, path.decode())
        if operation == _REMOVE:
            del parent[last]
            continue
        data, at = packed.counted_bytes(edits, at)
        if operation == _INSERT and isinstance(parent, list):
            parent.insert(int(last), _whole(data))
        else:
            parent[last] = _whole(data)
    return root[0]


def _located(root: list[Any], path: str) -> tuple[Any, int | str]:
    """The container of what the path names, and its place there."""
    if _STEP.sub("", path) != "$":
        raise ValueError("not a plain JSON path")
    parent: Any = root
    place: int | str = 0
    for index, quoted, plain in _STEP.findall(path):
        if not index:
            parent, place = parent[place], plain or json.loads(quoted)
        elif isinstance(parent[place], list):  # anything else counts as an array of itself
            parent = parent[place]
            place = int(index) if index.isdigit() else len(parent) - 1 + int(index.removeprefix("last") or 0)
    return parent, place

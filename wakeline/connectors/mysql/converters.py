"""Cells to their JSON spelling. One converter serves a column in scans and in the binlog, so the two cannot differ.

A scan's cell is the server's bytes. The binlog's is the same, but for numbers, enums, sets and MySQL's JSON.
"""

import base64
import socket
import struct
import uuid
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from wakeline.connectors.cells import Converter, as_float, as_json
from wakeline.connectors.direct.table import Table
from wakeline.connectors.mysql.binlog.binary_json import Document
from wakeline.connectors.mysql.binlog.table_map import Unpadded
from wakeline.connectors.mysql.charsets import Charsets, Decoder
from wakeline.connectors.mysql.types import INTEGER_BITS, NativeType
from wakeline.domain.values import to_json


def converters(table: Table, charsets: Charsets) -> dict[str, Converter]:
    return {name: _converter(native, charsets) for name, native in NativeType.of(table).items()}


def _converter(native: NativeType, charsets: Charsets) -> Converter:
    decode = charsets.decoder(native.charset) if native.charset not in ("", "binary") else bytes.decode
    match native.base:
        case base if base in INTEGER_BITS and "unsigned" in native.attributes:
            modulus = 2 ** INTEGER_BITS[base]  # the binlog's integers are read as signed
            return lambda cell: int(cell) % modulus
        case "bit":
            return any if native.name == "boolean" else int.from_bytes
        case "float" if not native.arguments:
            return lambda cell: _double(str(np.float32(float(cell))))
        case "enum":
            labels = ["", *native.labels]
            return lambda cell: labels[cell] if isinstance(cell, int) else decode(cell)
        case "set":
            return partial(_set, native.labels, decode)
        case "json":
            return lambda cell: as_json(to_json(cell.value()) if isinstance(cell, Document) else decode(cell))
        case "binary":
            width = int(native.arguments)
            return lambda cell: _base64(cell.ljust(width, b"\0"))
    return _BY_BASE.get(native.base) or _BY_NAME.get(native.name.partition("(")[0], decode)


def _double(cell: bytes | str | float) -> float | str:
    return as_float(float(cell) + 0.0)  # the server does not always show the sign of a zero


def _base64(cell: bytes) -> str:
    return base64.b64encode(cell).decode()


def _moment(cell: bytes) -> str:
    """Not parsed, so that zero dates stay what they are."""
    whole, _, fraction = cell.decode().replace(" ", "T").partition(".")
    return f"{whole}.{fraction:0<6}" if fraction.strip("0") else whole


def _set(labels: list[str], decode: Decoder, cell: bytes | int) -> str:
    if isinstance(cell, int):
        return ",".join(labels[bit] for bit in range(cell.bit_length()) if cell >> bit & 1)
    return decode(cell)


def _geometry(cell: bytes) -> dict[str, Any]:
    return {"wkb": _base64(cell[4:]), "srid": int.from_bytes(cell[:4], "little") or None}


def _point(cell: bytes) -> dict[str, Any]:
    if len(cell) != 25:
        raise ValueError("not a point")
    x, y = struct.unpack_from("<dd" if cell[4] else ">dd", cell, 9)
    return {"x": as_float(x), "y": as_float(y)} | _geometry(cell)


def _uuid(cell: bytes) -> str:
    return str(uuid.UUID(bytes=cell.ljust(16, b"\0"))) if isinstance(cell, Unpadded) else cell.decode()


def _address(family: int, width: int, cell: bytes) -> str:
    packed = cell.ljust(width, b"\0") if isinstance(cell, Unpadded) else socket.inet_pton(family, cell.decode())
    return socket.inet_ntop(family, packed)


_BY_BASE: dict[str, Converter] = {
    "point": _point,
    "inet4": partial(_address, socket.AF_INET, 4),
    "inet6": partial(_address, socket.AF_INET6, 16),
}
_BY_NAME: dict[str, Converter] = {
    "integer": int,
    "float": _double,
    "decimal": lambda cell: f"{Decimal(cell.decode()):f}",
    **dict.fromkeys(("date", "time", "timestamp"), _moment),
    "timestamptz": lambda cell: _moment(cell) + "+00:00",
    "bytes": _base64,
    "geometry": _geometry,
    "uuid": _uuid,
}

"""A pushed table file's passage through the secret scanner. Unlike a document, it enters the inbox as a file."""

import json
import re
from collections.abc import Iterable
from typing import BinaryIO

from wakeline.domain.formats import SHEETS
from wakeline.domain.pushes import ReadTable
from wakeline.domain.secrets.scanner import mark
from wakeline.serving.screening import Screening

_TEXT_READERS = ("delimited", "json")
_MOST_REWRITTEN_BYTES, _MOST_REWRITTEN_SECRETS = 100 << 20, 1000
_PART_BYTES = 1 << 20
_WIDE = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}


def screen_tables(screening: Screening, tables: Iterable[ReadTable], file: BinaryIO, format: str) -> None:
    has_faults = False
    for place, table in enumerate(tables, 1):
        sheet = f"sheet {place}" if table.name else "the file"
        screening.name(table.name, f"the name of {sheet}")
        screening.name(table.columns, f"a column's name in {sheet}")
        screening.value("\n".join([*table.remarks, *table.faults]), f"the notes on {sheet}")
        for number, cells in enumerate(table.rows, 1):
            screening.row(dict(zip(table.columns, cells, strict=True)), table.key, f"row {number} of {sheet}")
        has_faults |= bool(table.faults)
    if has_faults and _is_text(format):  # The lines that gave no row are in the file all the same.
        encoding = _encoding(file)
        while part := file.read(_PART_BYTES):
            part += b"" if encoding in _WIDE.values() else file.readline(_PART_BYTES)
            for line in part.decode(encoding, "replace").splitlines():
                screening.value(line, "a line of the file")


def rewrite(screening: Screening, file: BinaryIO, format: str) -> None:
    """Put marks for the secrets that were found. The file may spell them otherwise, so it must be screened again."""
    found = screening.found
    if not _is_text(format):
        raise screening.refusal(next(iter(found.values())), f"a .{format} file")
    if file.seek(0, 2) > _MOST_REWRITTEN_BYTES or len(found) > _MOST_REWRITTEN_SECRETS:
        limits = f"{_MOST_REWRITTEN_BYTES >> 20} MB or {_MOST_REWRITTEN_SECRETS:,} secrets"
        raise screening.refusal(next(iter(found.values())), f"a table file of over {limits}")
    encoding = _encoding(file)
    marks = {
        spelling.encode(encoding): mark(kind).encode(encoding)
        for secret, kind in found.items()
        for spelling in (secret, secret.replace("\n", "\r\n"), json.dumps(secret)[1:-1])
    }
    any_secret = re.compile(b"|".join(map(re.escape, sorted(marks, key=len, reverse=True))))
    content = any_secret.sub(lambda secret: marks[secret[0]], file.read())
    file.truncate(file.seek(0))
    file.write(content)


def _is_text(format: str) -> bool:
    return SHEETS[format.rpartition(".")[2]] in _TEXT_READERS


def _encoding(file: BinaryIO) -> str:
    """As far as ASCII goes. It leaves the file at its start."""
    file.seek(0)
    encoding = _WIDE.get(file.read(2), "utf-8")
    file.seek(0)
    return encoding

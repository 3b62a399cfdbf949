"""Reading a pushed file before it is accepted, in the same bounded workers as any other."""

import os
import pickle
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedReader, RawIOBase
from typing import Any, BinaryIO, cast

from wakeline.config.sections import FilesConfig
from wakeline.connectors.documents.parsing import Refusal, SpooledSheet
from wakeline.connectors.documents.pool import Pool
from wakeline.domain.errors import Undecodable
from wakeline.domain.pushes import ReadTable
from wakeline.domain.values import Values


class Previewer:
    def __init__(self, limits: FilesConfig) -> None:
        self._pool = Pool(limits)

    @contextmanager
    def read(self, file: BinaryIO, path: str, format: str) -> Iterator[Values | list[ReadTable]]:
        def opener() -> BinaryIO:
            os.lseek(file.fileno(), 0, os.SEEK_SET)
            return os.fdopen(os.dup(file.fileno()), "rb")

        file.flush()
        size = file.seek(0, os.SEEK_END)
        try:
            parsed, spool = self._pool.submit(opener, size, path, format).result()
        finally:
            os.lseek(file.fileno(), size, os.SEEK_SET)  # The worker has moved it, unknown to the file's buffer.
        if isinstance(parsed, Refusal):
            raise Undecodable(parsed.message, code=parsed.reason)
        if isinstance(parsed, dict):
            yield parsed
            return
        with BufferedReader(cast(RawIOBase, spool)) as rows:
            yield [_table(sheet, rows) for sheet in parsed]

    def close(self) -> None:
        self._pool.close()


def _table(sheet: SpooledSheet, spool: BinaryIO) -> ReadTable:
    def rows() -> Iterator[Sequence[Any]]:
        for at in sheet.parts:
            spool.seek(at)
            yield from pickle.load(spool)

    columns, remarks = [column.name for column in sheet.columns], [sheet.description or "", *sheet.notes]
    return ReadTable(sheet.name, columns, sheet.key, rows(), remarks, sheet.faults)

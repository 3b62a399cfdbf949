"""CSV and TSV."""

import csv
import re
from collections.abc import Generator, Iterator
from typing import BinaryIO, TextIO

from wakeline.connectors.documents.archives import OLE, ZIP, header_of
from wakeline.connectors.documents.content import Sheet
from wakeline.connectors.documents.decoding import encoding_of
from wakeline.connectors.documents.sheets.grid import sheet_of
from wakeline.connectors.documents.sheets.separator import NONE, separator_of
from wakeline.connectors.documents.sheets.text import opened
from wakeline.domain.errors import Undecodable

LONGEST_CELL = 64 << 20

_SAMPLE = 1 << 16
_DECLARED = re.compile(r'"?sep=([^"\n])"?[,;\t]*\n', re.IGNORECASE)
_FENCE = re.compile(r"```\w*\s*")
_WEB_PAGE = re.compile(r"\s*<(?:!doctype|html|head|meta|table|style|\?xml)\b", re.IGNORECASE)


class _UnclosedQuote(Undecodable):
    def __init__(self, line: int) -> None:
        cause = f"A quote that opens in the row on line {line} is not closed properly, or the file is cut short."
        super().__init__(cause, 'Close it, and write a quote inside a cell as "".')


def read(file: BinaryIO, format: str) -> Iterator[Sheet]:
    if header_of(file).startswith((ZIP, OLE)):
        raise Undecodable("It is a workbook or an archive, not text.", "Make its name end in .xlsx, or unpack it.")
    csv.field_size_limit(LONGEST_CELL)
    source = _Source(file, "\t" if format == "tsv" else ",")
    usual_mark = None if source.separator == ";" else "."
    try:
        sheet = sheet_of(None, source.rows, usual_mark)
    except _UnclosedQuote:
        if not source.is_unquoted():
            raise
        sheet = sheet_of(None, source.unquoted_rows, usual_mark)
    if sheet:
        sheet.faults += source.faults.values()
        yield sheet


class _Source:
    def __init__(self, file: BinaryIO, usual: str) -> None:
        self._file, self._encoding = file, encoding_of(file)
        with opened(file, self._encoding) as text:
            sample = text.read(_SAMPLE)
        if _WEB_PAGE.match(sample):
            raise Undecodable("It is a web page or XML, not a table.", "Open it in a spreadsheet and save it as .xlsx.")
        self._declared = _DECLARED.match(sample)
        self._is_fenced = sample.startswith("```")
        self.separator = self._declared[1] if self._declared else separator_of(sample, usual)
        self.faults: dict[int, str] = {}
        self._line = ""

    def _lines(self, text: TextIO) -> Iterator[str]:
        if self._declared or self._is_fenced:
            text.readline()
            yield "\n"
        for self._line in text:
            yield "\n" if self._is_fenced and _FENCE.fullmatch(self._line) else self._line

    def rows(self, after: int) -> Generator[tuple[int, list[str]], None, None]:
        with opened(self._file, self._encoding) as text:
            reader = csv.reader(self._lines(text), delimiter=self.separator, skipinitialspace=True, strict=True)
            number, width = 1, 0
            while True:
                try:
                    for cells in reader:
                        if number > after:
                            yield number, cells
                        number, width = reader.line_num + 1, len(cells) or width
                    return
                except csv.Error as error:
                    if "limit" in str(error):
                        cause = f"A cell on line {number} has over {LONGEST_CELL:,} characters, or an unclosed quote."
                        raise Undecodable(cause, "Shorten it or close the quote.", code="too_large") from None
                    if reader.line_num > number or "end of data" in str(error):
                        raise _UnclosedQuote(number) from None
                if (mended := self._with_stray_quotes(self._line.rstrip("\n"), width)) is None:
                    self.faults[number] = f'line {number} has a stray quote: write a quote inside a cell as ""'
                elif number > after:
                    yield number, mended
                number += 1

    def _with_stray_quotes(self, line: str, width: int) -> list[str] | None:
        """A line in which something follows a closing quote: padding, or the rest of a cell that holds quotes."""
        separator = re.escape(self.separator)
        field = rf' *"(.*?)(?<!\\)" *(?={separator}|$)|([^{separator}]*)'
        simple = rf' *"((?:[^"\\]|""|\\.)*+)" *(?={separator}|$)|([^{separator}]*)'
        for pattern in (simple, field):
            fields = re.findall(rf"{separator}(?:{pattern})", self.separator + line)
            cells = [bare or quoted.replace('\\"', '"').replace('""', '"') for quoted, bare in fields]
            if width in (0, len(cells)) and not any(bare.count('"') % 2 for _, bare in fields):
                return cells
        return None

    def is_unquoted(self) -> bool:
        """Many programs write tabs between cells and give quotes no meaning. Then all lines have as many tabs."""
        if self.separator in (",", ";", NONE):
            return False
        widths = {len(cells) for _, cells in self.unquoted_rows(0) if cells != ["\n"]}
        self.faults.clear()
        return len(widths) == 1

    def unquoted_rows(self, after: int) -> Generator[tuple[int, list[str]], None, None]:
        with opened(self._file, self._encoding) as text:
            for number, line in enumerate(self._lines(text), 1):
                if number > after:
                    yield number, line.split(self.separator)

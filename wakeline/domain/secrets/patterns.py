"""Regular expressions that take linear time whoever wrote them: Rust's, as pydantic and Polars carry it."""

from collections.abc import Iterator

from pydantic_core import SchemaError, SchemaValidator, core_schema


class Pattern:
    def __init__(self, source: str) -> None:
        try:
            self.is_in = SchemaValidator(core_schema.str_schema(pattern=source)).isinstance_python
        except SchemaError as error:
            reason = str(error).rpartition("rror: ")[2].strip()
            raise ValueError(f"it is no regular expression that can be used: {reason}") from None
        self._source = source

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        if not self.is_in(text):
            return
        import polars as pl  # It is slow to load, and most text has no match.

        marked: str = pl.Series([text.replace("\0", "\1")]).str.replace_all(self._source, "\0${0}\0").item()
        pieces, end = marked.split("\0"), 0
        for between, found in zip(pieces[::2], pieces[1::2], strict=False):
            end += len(between) + len(found)
            if found:
                yield end - len(found), end

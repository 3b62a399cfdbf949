"""A test on one column of a row."""

import datetime as dt
import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

from wakeline.domain import times
from wakeline.domain.schema import ANY, UNKNOWN, Column

Op = Literal["=", "!=", "<", "<=", ">", ">=", "in", "not_in", "contains", "is_null", "not_null"]

_TEXTS = ("text", "enum", ANY)
_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda cell, wanted: cell in wanted,
    "not_in": lambda cell, wanted: cell not in wanted,
}


@dataclass(frozen=True)
class Condition:
    column: str
    op: Op
    value: Any = None

    def compile(self, column: Column) -> Callable[[Any], bool]:
        """A test of the column's cells. As in SQL, NULL passes no comparison.

        Raises ValueError when the value cannot be compared with the column's type.
        """
        if self.op in ("is_null", "not_null"):
            wants_null = (self.op == "is_null") == (self.value is not False)
            return lambda cell: (cell is None) == wants_null
        if column.family == UNKNOWN:
            return lambda cell: False
        if self.op == "contains":
            if column.family != "array" and not (column.family in _TEXTS and isinstance(self.value, str)):
                raise ValueError("`contains` needs an array column, or a text column and a text value")
            return lambda cell: isinstance(cell, str | list) and self.value in cell
        if column.family in ("array", "json", "geometry"):
            raise ValueError(f"a column of type {column.type} cannot be compared")
        compare = _COMPARISONS[self.op]
        read = _reader(column.family, self.value[0] if isinstance(self.value, list) and self.value else self.value)
        wanted = [read(value) for value in self.value] if self.op in ("in", "not_in") else read(self.value)

        def passes(cell: Any) -> bool:
            try:
                return cell is not None and compare(read(cell), wanted)
            except ValueError:  # SQLite keeps any text in a column of dates.
                return False

        return passes


def _reader(family: str, sample: object) -> Callable[[Any], Any]:
    if family in ("integer", "decimal", "float") or (family == ANY and isinstance(sample, int | float)):
        return _number
    if family in ("date", "timestamp", "timestamptz"):
        return _moment
    if family == "boolean":
        return _boolean
    if isinstance(sample, int | float):
        raise ValueError("a text column needs a value in quotes")
    return str


def _number(value: object) -> Decimal:
    try:
        number = Decimal(int(value) if isinstance(value, bool) else str(value))
    except ArithmeticError:
        raise ValueError("a numeric column needs a number") from None
    return Decimal("Infinity") if number.is_nan() else number  # Postgres sorts NaN above every number.


def _moment(value: object) -> dt.datetime:
    """A database has dates beyond Python's, which sort before or after all others."""
    text = str(value)
    if text == "infinity" or text.startswith("+"):
        return dt.datetime.max.replace(tzinfo=dt.UTC)
    if text.startswith(("-", "0000")):
        return dt.datetime.min.replace(tzinfo=dt.UTC)
    try:
        return times.aware(text)
    except ValueError:
        raise ValueError("a date or timestamp column needs an ISO 8601 value, such as 2024-03-01") from None


def _boolean(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("a boolean column needs true or false")
    return value

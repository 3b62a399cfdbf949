"""A row as text: its most telling values first, and no column names."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, convert

from wakeline.domain.columns import is_code, naming_columns, rank, telling_columns
from wakeline.domain.document import DOCUMENT, Landmark
from wakeline.domain.memory import is_bank
from wakeline.domain.names import short_name
from wakeline.domain.rules import TableRule, template_parts
from wakeline.domain.schema import ANY, Schema
from wakeline.domain.usage import is_usage
from wakeline.domain.values import Values
from wakeline.text.chunking import chunk, estimate_tokens
from wakeline.text.passages import Place, passages

VERSION = 3
"""Raise it when a row's text changes, and every text view is brought up to date."""

_NOT_PROSE = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\S+|-?\d+\.\d+|[0-9a-fA-F-]{32,}")
_LONGEST_TITLE = 100


class RowText(Struct, gc=False):
    title: str
    label: str
    """The table's name and the key, so that "order 1042" finds a row that has no words."""
    passages: list[tuple[str, Place]]
    is_document: bool = False
    outdated: str | None = None
    codes: str = ""
    """The values that other records may cite it by."""
    is_prose: bool = False


class Renderer:
    """Renders the rows of one table under one schema.

    By default quantities, dates and flags stay out of the text: they mean little without their column's name, and a
    change of price or stock then costs no analysis and no embedding.
    """

    def __init__(self, collection: str, schema: Schema, rule: TableRule, chunk_tokens: int) -> None:
        self._table = short_name(collection)
        self._keyed = bool(schema.key)
        self._budget = chunk_tokens - 4  # The model's own markers and prefix.
        self._template = template_parts(rule.template) if rule.template is not None else None
        self._automatic = rule.text is None
        self._is_file, self._is_bank = schema == DOCUMENT, is_bank(collection)
        self._is_usage = is_usage(collection)
        prose = [schema.by_name.get(name) for name in ("title", "text") if rule.stores(name, schema.key)]
        worded = rule.text is not None or rule.template is not None or rule.title or rule.borrow
        self._has_document = not worded and len(prose) == 2 and all(c and c.type in ("text", ANY) for c in prose)
        stored = [column for column in schema.columns if rule.stores(column.name, schema.key)]
        telling = telling_columns(stored)
        self._title = [rule.title] if rule.title else naming_columns(stored)
        columns = [column.name for column in telling] if rule.text is None else rule.text
        self._columns = [name for name in (*columns, *rule.borrow) if name not in self._title]
        self._codes = [column.name for column in telling if is_code(column) and column.name in self._columns]
        self._guessed = {column.name for column in telling if rank(column)[0] > 2 and not is_code(column)}

    def render(self, key: Values, values: Values) -> RowText:
        if self._is_bank:
            return self._memory(values)
        if self._is_usage:
            return RowText("", "", [])
        label = f"{self._table} {_phrase(key.values())}" if self._keyed else self._table
        if self._has_document and self._is_file:
            return self._file(values)
        if self._has_document and type(body := values.get("text")) is str and estimate_tokens(body) > self._budget:
            return self._document(label, values)
        name = _phrase(map(values.get, self._title))
        if self._template is not None:
            text = "".join(part + ", ".join(_words(values.get(column or ""))) for part, column in self._template)
        else:
            text = "\n".join(dict.fromkeys(filter(None, [name, *self._lines(values)])))
        title = _shortened(" ".join(name.split()) or label)
        pieces = chunk(text.strip(), self._budget)
        if len(pieces) > 1:  # Later passages are embedded under the title, which needs room too.
            pieces = chunk(text.strip(), max(self._budget - estimate_tokens(title), self._budget / 2))
        found = [(piece, Place(title if at else "")) for at, piece in enumerate(pieces)]
        codes = _phrase(map(values.get, self._codes)) if self._codes else ""
        return RowText(title, label, found, codes=codes, is_prose=bool(self._has_document and values.get("text")))

    def _memory(self, values: Values) -> RowText:
        """Its name, tags and tools find it too. Nothing finds a block, or one that is no longer active."""
        status, kind, speaker, text = map(values.get, ("status", "kind", "speaker", "text"))
        label = _shortened(_phrase([values.get("name")]))
        filing = _phrase(map(values.get, ("tags", "tools")))
        if kind == "block" or status not in (None, "active"):
            return RowText("", "", [])
        pieces = chunk(": ".join(filter(None, [speaker, text])), self._budget)
        label = f"{label} {filing}".strip()
        return RowText(label, label, [(piece, Place()) for piece in pieces], is_prose=True)

    def _file(self, values: Values) -> RowText:
        outline = convert(values.get("outline") or [], list[Landmark])
        found = list(passages(values["text"], outline, self._budget))
        return RowText(_shortened(values["title"]), values["path"], found, True, values.get("outdated"), is_prose=True)

    def _document(self, label: str, values: Values) -> RowText:
        """A row with a title and a long text. Its other columns are found through its label."""
        title = " ".join(str(values.get("title") or "").split())
        others = self._lines({name: value for name, value in values.items() if name not in ("title", "text")})
        found = list(passages(values["text"], [], self._budget, title))
        return RowText(_shortened(title or label), " ".join([label, *filter(None, others)]), found, True, is_prose=True)

    def _lines(self, values: Values) -> Iterator[str]:
        for column in self._columns:
            value = values.get(column)
            line = value.strip() if type(value) is str else ", ".join(_words(value)) if value is not None else ""
            # Without schemas, timestamps, decimals and ids all arrive as text.
            if not (self._automatic and column in self._guessed and _NOT_PROSE.fullmatch(line)):
                yield line


def _phrase(values: Iterable[Any]) -> str:
    words = []
    for value in values:
        if type(value) is int:
            words.append(str(value))
        elif type(value) is not str:
            words += _words(value)
        elif text := value.strip():
            words.append(text)
    return " ".join(words)


def _words(value: Any) -> list[str]:
    """The leaves of a value, without the keys of its objects."""
    words, pending = [], [value]
    while pending:
        value = pending.pop()
        kind = type(value)
        if kind is dict or kind is list:
            pending += reversed(value.values() if kind is dict else value)
        elif value is not None and kind is not bool and (text := str(value).strip()):
            words.append(text)
    return words


def _shortened(title: str) -> str:
    return title if len(title) <= _LONGEST_TITLE else title[: _LONGEST_TITLE - 1] + "…"

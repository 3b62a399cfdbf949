"""The config's choices for each table: which columns and rows are stored, and how a row reads as text."""

import string
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from xxhash import xxh3_64_hexdigest

from wakeline.domain.condition import Condition
from wakeline.domain.errors import UsageError
from wakeline.domain.memory import is_bank
from wakeline.domain.names import choose_from, is_named, nearest
from wakeline.domain.schema import UNKNOWN, Column, Schema
from wakeline.domain.secrets.rows import redacted_row
from wakeline.domain.secrets.scanner import Scanner
from wakeline.domain.usage import is_usage
from wakeline.domain.values import Values, to_json

EVERY_TABLE = "*"
WORDING = ("title", "text", "template", "borrow")


@dataclass(frozen=True)
class DeclaredReference:
    """A foreign key from the config."""

    columns: tuple[str, ...]
    table: str
    to: tuple[str, ...] = ()
    """By default, that table's key."""


@dataclass(frozen=True)
class TableRule:
    columns: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    where: tuple[Condition, ...] = ()
    title: str | None = None
    text: tuple[str, ...] | None = None
    template: str | None = None
    where_present: tuple[Condition, ...] = ()
    """From the section for every table, so they bind only the tables that have their columns."""
    borrow: tuple[str, ...] = ()
    references: tuple[DeclaredReference, ...] = ()
    key: tuple[str, ...] | None = None
    watermark: str | None = None
    overlap: int | None = None
    on_schema_change: Literal["evolve", "freeze"] | None = None
    scanner: Scanner | None = None
    """Its source's, if that redacts secrets."""

    @cached_property
    def wording(self) -> tuple[object, ...]:
        """The part that decides a row's text."""
        return self.fingerprint, self.title, self.text, self.template, self.borrow

    @cached_property
    def paths(self) -> tuple[str, ...]:
        """The names in its text that may lead through a foreign key, such as `customer_id.name`."""
        worded = (column for setting, column in self.named_columns() if setting in WORDING)
        return tuple(dict.fromkeys(column for column in worded if "." in column))

    @cached_property
    def hides_columns(self) -> bool:
        return self.columns is not None or bool(self.exclude)

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return self.where + self.where_present

    @cached_property
    def fingerprint(self) -> str:
        """Of the part that decides what is stored; empty when everything is."""
        redaction = self.scanner.fingerprint if self.scanner else ""
        if not self.hides_columns and not self.conditions:
            return redaction
        return xxh3_64_hexdigest(to_json([self.columns, sorted(self.exclude), self.conditions]).encode()) + redaction

    def stores(self, column: str, key: Collection[str] = ()) -> bool:
        return column not in self.exclude and (self.columns is None or column in self.columns or column in key)

    def reads(self, column: str, key: Collection[str]) -> bool:
        return self.stores(column, key) or any(condition.column == column for condition in self.conditions)

    def stored(self, values: Values, key: Collection[str]) -> Values:
        if not self.hides_columns:
            return values
        return {column: value for column, value in values.items() if self.stores(column, key)}

    def logged(self, values: Values, schema: Schema) -> Values:
        """A source's row as the log is to hold it."""
        stored = self.stored(values, schema.key)
        return redacted_row(self.scanner, stored, schema) if self.scanner else stored

    def named_columns(self) -> Iterator[tuple[str, str]]:
        """Each (setting, column) that the rule mentions."""
        yield from (("columns", column) for column in self.columns or ())
        yield from (("exclude", column) for column in self.exclude)
        yield from (("where", condition.column) for condition in self.where)
        yield from (("text", column) for column in self.text or ())
        yield from (("template", column) for _, column in template_parts(self.template or "") if column)
        yield from (("borrow", path) for path in self.borrow)
        yield from (("references", column) for reference in self.references for column in reference.columns)
        yield from (("key", column) for column in self.key or ())
        if self.title:
            yield "title", self.title
        if self.watermark:
            yield "watermark", self.watermark

    def unknown_columns(self, collection: str, schema: Schema) -> Iterator[tuple[str, str]]:
        """Each column that the rule mentions and the table lacks, with a message that says so."""
        for setting, column in self.named_columns():
            if column not in schema.by_name and not (setting in WORDING and "." in column):
                cause = f"The config's `{setting}` for {collection} names {column!r}, which the table lacks."
                yield column, f"{cause} {choose_from(column, schema.by_name)}"

    def row_tests(self, collection: str, schema: Schema) -> list[tuple[str, Callable[[Any], bool]]]:
        """The (column, test) pairs that a row must pass. Raises when the rule cannot work for this table."""
        if hidden := [column for column in schema.key if column in self.exclude]:
            raise UsageError(
                f"The config's `exclude` for {collection} names {hidden[0]!r}, which is part of its key.",
                "A record's id is made of its key, so name another `key`, leave the table out, or store that column.",
            )
        tests = []
        for condition in (*self.where, *(test for test in self.where_present if test.column in schema.by_name)):
            column = schema.by_name.get(condition.column, Column(condition.column, UNKNOWN))
            try:
                tests.append((column.name, condition.compile(column)))
            except ValueError as error:
                raise UsageError(
                    f"The config's `where` for {collection} does not fit {column.name!r} ({column.type}): {error}.",
                    "Correct that condition, and test it with `wakeline check`.",
                ) from None
        return tests


class Rules:
    """Every section that names a table applies. Exclusions and filters add up; otherwise the longer name wins."""

    def __init__(
        self, sections: Mapping[str, TableRule] | None = None, scanners: Mapping[str, Scanner | None] | None = None
    ) -> None:
        """`scanners` is by source."""
        self.scanners = dict(scanners or {})
        self.sections = dict(sorted((sections or {}).items(), key=lambda section: (len(section[0]), section[0])))
        self._resolved: dict[str, TableRule] = {}

    def of(self, collection: str) -> TableRule:
        if (rule := self._resolved.get(collection)) is None:
            rule = TableRule()
            for name, section in self.sections.items():
                if name == EVERY_TABLE:
                    rule = _overlaid(rule, replace(section, where=(), where_present=section.where))
                elif is_named(collection, name):
                    rule = _overlaid(rule, section)
            if is_bank(collection):  # What a bank stores is fixed, or it could not be read back.
                rule = TableRule(references=(DeclaredReference(("follows",), collection),))
            elif is_usage(collection):
                rule = TableRule()
            sources = (name for name in self.scanners if collection.startswith(f"{name}."))
            if scanner := self.scanners.get(max(sources, key=len, default="")):
                rule = replace(rule, scanner=scanner)
            self._resolved[collection] = rule
        return rule

    def own(self, collection: str) -> list[TableRule]:
        """The sections that name this table."""
        return [section for name, section in self.sections.items() if is_named(collection, name)]

    def check_spelling(self, collection: str, schema: Schema, known: Collection[str]) -> None:
        """Refuse a likely typo, which could store a secret or filter out every row.

        Other unknown names only warn: the table or column may have been dropped, or come later in the stream.
        """
        own = self.own(collection)
        unmentioned = schema.by_name.keys() - {column for _, column in self.of(collection).named_columns()}
        for section in own:
            for column, message in section.unknown_columns(collection, schema):
                if nearest(column, unmentioned):
                    raise UsageError(message)
        for name, section in () if own else self.sections.items():
            ending = ".".join(collection.split(".")[-name.count(".") - 1 :])
            if section.fingerprint and nearest(name, [ending]) and not any(is_named(other, name) for other in known):
                raise UsageError(
                    f"The config has a section for {name!r}, and a table {collection} has arrived. "
                    f"Did you mean {ending!r}?",
                    f'If they are different tables, add an empty section [tables."{ending}"].',
                )


def _overlaid(general: TableRule, specific: TableRule) -> TableRule:
    wording = specific if specific.text is not None or specific.template is not None else general
    return TableRule(
        columns=general.columns if specific.columns is None else specific.columns,
        exclude=tuple(dict.fromkeys(general.exclude + specific.exclude)),
        where=general.where + specific.where,
        title=specific.title or general.title,
        text=wording.text,
        template=wording.template,
        where_present=general.where_present + specific.where_present,
        borrow=specific.borrow or general.borrow,
        references=general.references + specific.references,
        key=general.key if specific.key is None else specific.key,
        watermark=general.watermark if specific.watermark is None else specific.watermark,
        overlap=general.overlap if specific.overlap is None else specific.overlap,
        on_schema_change=specific.on_schema_change or general.on_schema_change,
    )


def template_parts(template: str) -> list[tuple[str, str | None]]:
    """Pairs of literal text and the column that follows it. What is in braces is a column's name and nothing more."""
    parts = []
    for literal, column, spec, conversion in string.Formatter().parse(template):
        if column == "" or spec or conversion:
            raise ValueError("braces must hold just a column's name; write {{ and }} for braces themselves")
        parts.append((literal, column))
    return parts

"""Redacting the rows of a mirrored source."""

from wakeline.domain.document import is_documents
from wakeline.domain.schema import ANY, UNKNOWN, Schema
from wakeline.domain.secrets.scanner import AN_ID, Finding, Scanner
from wakeline.domain.values import Values

_TEXTUAL = ("text", "tsvector", "json", ANY, UNKNOWN)
"""A date, a decimal or bytes are spelled as strings too, but with a mark in them they could not be read."""


def redacted_row(scanner: Scanner, values: Values, schema: Schema) -> Values:
    if is_documents(schema):
        return scanner.redacted_document(values)
    columns = (c.name for c in schema.columns if c.type.rstrip("[]") in _TEXTUAL and c.name not in schema.key)
    return values | {name: scanner.redacted(values[name], name) for name in columns if name in values}


def kind_in(scanner: Scanner, key: Values) -> str | None:
    found: list[Finding] = []
    for name, value in key.items():
        scanner.redacted(value, AN_ID if name == "path" else name, found.append)
    return found[0].kind if found else None

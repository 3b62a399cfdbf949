"""The text view's fields, and the queries that are built on them. A user's text is only ever a term's value."""

from collections.abc import Collection, Iterable

import tantivy
from tantivy import Occur, Query

MARK = "mark"


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("body", tokenizer_name="whitespace", index_option="freq")
    for name in ("names", "references", "onward"):
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="basic")
    for name in ("slot", "collection", "source", "shelf"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    builder.add_boolean_field("first", indexed=True)
    builder.add_integer_field("text_hash", indexed=True)
    builder.add_integer_field("record", indexed=True, fast=True)
    for name in ("serial", "digest", "number", "vectors", "dated", "owner", "size"):
        builder.add_integer_field(name, fast=True)
    builder.add_float_field("lot", fast=True)
    builder.add_bytes_field("stored", stored=True)
    return builder.build()


SCHEMA = _schema()


def term(field: str, value: object) -> Query:
    return Query.term_query(SCHEMA, field, value, "freq" if field == "body" else "basic")


def one_of(field: str, values: Collection[object]) -> Query:
    """A set of terms is slow to build, and many clauses are slow to run."""
    if len(values) > 16:
        return Query.term_set_query(SCHEMA, field, list(values))
    return any_of(term(field, value) for value in values)


def any_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def all_of(queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(Occur.Must, query) for query in queries])


def filtered(query: Query, *conditions: Query) -> Query:
    return all_of([query, *(Query.const_score_query(test, 0) for test in conditions)]) if conditions else query


def without(query: Query, unwanted: Query) -> Query:
    return Query.boolean_query([(Occur.Must, query), (Occur.MustNot, unwanted)])


def every_section() -> Query:
    return without(Query.all_query(), term("slot", MARK))

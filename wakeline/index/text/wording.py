"""From a record's values to its text and keys, for the live text view and for side views alike."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from msgspec import Struct

from wakeline.config import Config
from wakeline.domain import times
from wakeline.domain.columns import dating_columns
from wakeline.domain.entry import Cause, Entry
from wakeline.domain.links import Graph
from wakeline.domain.names import short_hash
from wakeline.domain.schema import Schema
from wakeline.domain.values import Values, from_json, to_json, to_sorted_json
from wakeline.index.records.catalog import Catalog
from wakeline.index.text.naming import Keying
from wakeline.index.text.sectioning import Worded
from wakeline.text import analysis, rendering
from wakeline.text.rendering import Renderer


class _Shape(Struct):
    """How the rows of one collection under one schema are read."""

    renderer: Renderer
    keying: Keying
    dating: list[str]


class _Asked(defaultdict[str, Any]):
    """A row that notes which of its columns are read."""

    def get(self, column: str, default: Any = None) -> Any:
        return self[column]


class Wording:
    def __init__(
        self, config: Config, catalog: Catalog, graph: Graph, shown: Mapping[str, frozenset[str] | None] | None = None
    ) -> None:
        """`shown` is for a token: the columns that it sees of each collection, or None for all."""
        self._rules, self._chunk_tokens = config.rules(), config.embedding.chunk_tokens
        self.dictionary, self._dates = config.dictionary(), config.search.recency_weight > 0
        self._analysis = short_hash(to_json([analysis.VERSION, self.dictionary]))
        self._catalog, self._graph, self._shown = catalog, graph, shown or {}
        self._shapes: dict[tuple[str, str], _Shape] = {}
        # A source's own keys count before their parent is there, or its arrival would have every child indexed anew.
        collections = list(catalog.collections.values()) if shown is None else []
        self._foreign_keys = {*graph.keys, *(key for collection in collections for key in collection.references)}

    @cached_property
    def recipe(self) -> str:
        """Fingerprint of all that decides a record's text and terms."""
        wording = {name: rule.wording for name, rule in self._rules.sections.items()}
        recipe = [self._analysis, rendering.VERSION, self._chunk_tokens, wording, self._graph.routes, self._dates]
        return f"{short_hash(to_sorted_json(recipe)):x}"

    @cached_property
    def keyings(self) -> dict[str, int]:
        """Fingerprint of the foreign keys that each collection's records are indexed with."""
        keyings = {name: Keying(name, schema, self._foreign_keys) for name, schema in self._graph.schemas.items()}
        return {name: short_hash(to_json(each.recipe)) if each.recipe else 0 for name, each in keyings.items()}

    def worded(self, entry: Entry, values: Values) -> Worded:
        """`values` include those that it borrows."""
        shape = self._shape(str(entry.collection), str(entry.fingerprint))
        text = shape.renderer.render(from_json(entry.key or "{}"), values)
        keys, references = shape.keying.keys(values), shape.keying.references(values)
        dated = next(filter(None, map(times.parsed, map(values.get, shape.dating))), None) if shape.dating else None
        joins = shape.keying.only_joins
        # Unless recency counts, a row whose `updated_at` alone has changed costs nothing.
        digest = short_hash(to_json([self._analysis, entry.key, text, keys, references, joins, self._dates and dated]))
        changed_at = 0 if entry.cause == Cause.SNAPSHOT else entry.committed_at or entry.logged_at
        return Worded(entry, text, keys, references, joins, dated or changed_at, digest)

    def makings(self, collection: str, fingerprint: str) -> list[object]:
        """The columns and routes that such rows' text is made of."""
        self._shape(collection, fingerprint).renderer.render({}, asked := _Asked(str))
        own, shown = self._catalog.schemas[fingerprint].by_name, self._shown.get(collection)
        routes = self._graph.routes.get(collection, {})
        return [routes.get(name, name) for name in asked if name in routes or (name in own and _is_in(shown, name))]

    def constant(self, collection: str) -> int:
        """Where two wordings of one config agree on it, they word the collection's rows alike."""
        parts = []
        for fingerprint in self._catalog.collections[collection].fingerprints:
            shape = self._shape(collection, fingerprint)
            keying, dating = shape.keying, self._dates and shape.dating
            parts.append([self.makings(collection, fingerprint), keying.recipe, keying.only_joins, dating])
        return short_hash(to_json(parts))

    def _shape(self, collection: str, fingerprint: str) -> _Shape:
        if (shape := self._shapes.get((collection, fingerprint))) is None:
            schema, rule = self._catalog.schemas[fingerprint], self._rules.of(collection)
            seen = Schema(tuple(c for c in schema.columns if _is_in(self._shown.get(collection), c.name)), schema.key)
            # As if the config left them out, so that a file with a hidden column is still read as a file.
            rule = replace(rule, exclude=(*rule.exclude, *(c for c in schema.by_name if c not in seen.by_name)))
            shape = self._shapes[collection, fingerprint] = _Shape(
                Renderer(collection, schema, rule, self._chunk_tokens),
                Keying(collection, seen, self._foreign_keys),
                dating_columns(seen.columns),
            )
        return shape


def _is_in(shown: frozenset[str] | None, column: str) -> bool:
    return shown is None or column in shown

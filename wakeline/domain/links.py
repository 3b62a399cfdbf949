"""Foreign keys, and the paths that lead through them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from wakeline.domain.errors import UsageError
from wakeline.domain.names import choose_from, is_named, resolve, short_hash, short_name
from wakeline.domain.rules import DeclaredReference, Rules
from wakeline.domain.schema import Schema
from wakeline.domain.values import Values, to_sorted_json

Action = Literal["cascade", "set_null"]
_PLAIN = re.compile(r"[ -~가-힣]*(?<! )")


class ForeignKey(Struct, frozen=True, omit_defaults=True):
    child: str
    columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]
    folded: bool = False
    """Text matches whatever its case, accents and trailing spaces."""
    on_delete: Action | None = None
    """Set only where the database's change log omits what the action does."""
    on_update: Action | None = None

    @property
    def label(self) -> str:
        """As a step of a path spells it: `order_id+line`."""
        return "+".join(self.columns)

    def child_point(self, values: Values) -> int | None:
        """Equal to the `parent_point` of the row that this one refers to. None if it refers to none."""
        return point(values, self.columns, self.folded)

    def parent_point(self, values: Values) -> int | None:
        return point(values, self.parent_columns, self.folded)

    def without_actions(self) -> "ForeignKey":
        return replace(self, on_delete=None, on_update=None)

    def acts_on(self, before: Values, after: Values | None) -> bool:
        """Whether this change to a parent sets off the key's action."""
        if after is None:
            return self.on_delete is not None
        return self.on_update is not None and any(before.get(c) != after.get(c) for c in self.parent_columns)


def point(values: Values, columns: tuple[str, ...], folded: bool) -> int | None:
    """A hash of some columns. As in an id, 7 and "7" are alike: the two sides of a key need not have one type."""
    if len(columns) == 1 and type(number := values.get(columns[0])) is int:
        return short_hash(str(number))
    parts = []
    for column in columns:
        if (value := values.get(column)) is None:
            return None
        text = value if type(value) is str else str(value) if type(value) is int else to_sorted_json(value)
        parts.append(_fold(text) if folded else text)
    return short_hash("\0".join(parts))


def is_plain(value: object) -> bool:
    """Whether collations that ignore case match it just as folding does. Beyond ASCII and Hangul they differ."""
    return type(value) is not str or _PLAIN.fullmatch(value) is not None


def _fold(text: str) -> str:
    if not text.isascii():
        text = "".join(letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return text.casefold().rstrip(" ")


def is_plumbing(schema: Schema, referring: Iterable[str]) -> bool:
    """Whether a table has nothing but these columns, its key and timestamps."""
    plumbing = {*schema.key, *referring}
    return all(column.name in plumbing or column.family.startswith("timestamp") for column in schema.columns)


class Route(Struct, frozen=True):
    """What `order_id.customer_id.name` means."""

    hops: tuple[ForeignKey, ...]
    column: str


class Graph:
    """The foreign keys between an index's collections: the sources' own, and the config's."""

    def __init__(self, schemas: Mapping[str, Schema], found: Iterable[ForeignKey], rules: Rules) -> None:
        self.schemas, self._rules = schemas, rules
        self.warnings: list[str] = []
        self._from: dict[str, dict[ForeignKey, None]] = defaultdict(dict)
        self._to: dict[str, dict[ForeignKey, None]] = defaultdict(dict)
        for key in found:
            self._add(key.without_actions())
        self.routes: dict[str, dict[str, Route]] = defaultdict(dict)
        """The columns that each collection's text borrows."""
        for name in schemas:
            for reference in rules.of(name).references:
                try:
                    self._add(self._declared(name, reference))
                except UsageError as error:
                    self.warnings.append(f"The config's `references` for {name} cannot be followed. {error}")
        for name, schema in schemas.items():
            for path in (path for path in rules.of(name).paths if path not in schema.by_name):
                try:
                    self.routes[name][path] = self.route(name, path)
                except UsageError as error:
                    self.warnings.append(f"The config's text for {name} names {path!r}. {error}")

    @property
    def keys(self) -> list[ForeignKey]:
        return [key for keys in self._from.values() for key in keys]

    def parents(self, collection: str) -> list[ForeignKey]:
        return list(self._from.get(collection, ()))

    def children(self, collection: str) -> list[ForeignKey]:
        return list(self._to.get(collection, ()))

    def sides(self, collection: str) -> tuple[ForeignKey, ForeignKey] | None:
        """The two keys of a pure link table: one that has nothing else but its own key and timestamps."""
        keys, schema = self.parents(collection), self.schemas[collection]
        if len(keys) != 2 or self.children(collection):
            return None
        return (keys[0], keys[1]) if is_plumbing(schema, [*keys[0].columns, *keys[1].columns]) else None

    def route(self, collection: str, path: str) -> Route:
        """A step is a foreign key's column, or the table that it refers to, and must name one key."""
        hops: list[ForeignKey] = []
        while not (hops and path in self.schemas[collection].by_name):
            step, dot, rest = path.partition(".")
            for label in (key.label for key in self.parents(collection)):
                if "." in label and path.startswith(f"{label}."):
                    step, rest = label, path.removeprefix(f"{label}.")
            if not dot:
                raise UsageError(f"{collection} lacks {path!r}.", choose_from(path, self.schemas[collection].by_name))
            hops.append(self._step(collection, step))
            collection, path = hops[-1].parent, rest
        if not self._stores(collection, [path]):
            raise UsageError(f"The config keeps {path!r} of {collection} out of the index.", "Use another column.")
        return Route(tuple(hops), path)

    def way_up(self, child: str, ancestor: str) -> list[ForeignKey]:
        """The fewest keys that lead from one to the other. Empty if none do."""
        ways: dict[str, list[ForeignKey]] = {child: []}
        for name in (waiting := [child]):
            for key in (key for key in self.parents(name) if key.parent not in ways):
                ways[key.parent] = [*ways[name], key]
                waiting.append(key.parent)
        return ways.get(ancestor, [])

    def _step(self, collection: str, step: str) -> ForeignKey:
        keys = self.parents(collection)
        for fitting in (
            [key for key in keys if key.label == step],
            [key for key in keys if step in key.columns],
            [key for key in keys if short_name(key.parent) == step],
        ):
            if len(fitting) == 1:
                return fitting[0]
        choices = choose_from(step, (key.label for key in keys))
        remedy = choices if keys else "It has none. Its owner can add one with `references`, or a Kafka `catalog`."
        if backward := [key.child for key in self.children(collection) if is_named(key.child, step)]:
            remedy = f"A path leads only to what a row refers to. Start from {backward[0]}, which refers to this."
        elif step in (columns := self.schemas[collection].by_name) and columns[step].family == "json":
            remedy = "A path does not lead into JSON."
        raise UsageError(f"{step!r} does not name one foreign key of {collection}.", remedy)

    def _declared(self, child: str, reference: DeclaredReference) -> ForeignKey:
        near = [name for name in self.schemas if name.partition(".")[0] == child.partition(".")[0]]
        parent = resolve(reference.table, near if any(is_named(n, reference.table) for n in near) else self.schemas)
        columns = reference.to or self.schemas[parent].key
        if len(columns) != len(reference.columns):
            raise UsageError(f"The key of {parent} has {len(columns)} columns.", "Name the ones meant in `to`.")
        if not self._stores(parent, columns):
            raise UsageError(f"The index holds no ({', '.join(columns)}) of {parent}.", "Name other columns in `to`.")
        return ForeignKey(child, reference.columns, parent, columns)

    def _add(self, key: ForeignKey) -> None:
        known = any(replace(other, folded=key.folded) == key for other in self.parents(key.child))
        if not known and self._stores(key.child, key.columns) and self._stores(key.parent, key.parent_columns):
            self._from[key.child][key] = self._to[key.parent][key] = None

    def _stores(self, collection: str, columns: Iterable[str]) -> bool:
        schema, rule = self.schemas.get(collection), self._rules.of(collection)
        return schema is not None and all(c in schema.by_name and rule.stores(c, schema.key) for c in columns)

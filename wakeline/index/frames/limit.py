"""What may be seen of one collection. A column is followed through its renames, so a name alone decides nothing."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from wakeline.domain.entry import SchemaChange
from wakeline.domain.schema import Schema
from wakeline.index.frames.clauses import Clause
from wakeline.index.records.catalog import Catalog

Names = frozenset[str]
_ANY_OTHER = ""


@dataclass(frozen=True)
class Limit:
    columns: Names | None = None
    where: Sequence[Clause] = ()
    shapes: Mapping[str, Names] = field(default_factory=dict)
    """By fingerprint, the names that those columns had."""

    def under(self, fingerprint: str | None) -> Names | None:
        if self.columns is None:
            return None
        return self.shapes.get(fingerprint or _ANY_OTHER, self.shapes.get(_ANY_OTHER, self.columns))

    def shows_ids(self, schema: Schema) -> bool:
        """The id of a row that has no key is a hash of all its values."""
        shown = self.under(schema.fingerprint)
        return shown is None or shown.issuperset(schema.key or schema.by_name)

    def reads_alike(self, schema: Schema) -> bool:
        """Whether such a row can be read by the names in `columns` without showing what is hidden."""
        shown = self.under(schema.fingerprint)
        return self.shows_ids(schema) and (shown is None or shown >= schema.by_name.keys() & (self.columns or ()))


def once_named(catalog: Catalog, collection: str, names: Collection[str]) -> Names:
    """Its columns that have had one of these names."""
    marked: Names = frozenset()
    for change in _changes(catalog, collection):
        had = marked | {*names}
        marked = frozenset(new for old, new in _kept(catalog, change) if old in had)
    return marked


def shapes_of(catalog: Catalog, collection: str, columns: Names) -> dict[str, Names]:
    """A column that was dropped is shown only if its name is."""
    shapes: dict[str, Names] = {}
    shown = columns
    for change in reversed(_changes(catalog, collection)):
        later, old = dict(_kept(catalog, change)), catalog.schemas[str(change.old)]
        shown = frozenset(name for name in old.by_name if (later[name] in shown if name in later else name in columns))
        shapes[old.fingerprint] = shown & shapes.get(old.fingerprint, shown)
    ever_hidden = {name for each, own in shapes.items() for name in catalog.schemas[each].by_name.keys() - own}
    return shapes | {str(catalog.collections[collection].fingerprint): columns, _ANY_OTHER: columns - ever_hidden}


def _changes(catalog: Catalog, collection: str) -> list[SchemaChange]:
    logged = catalog.changes_in_order()
    return [change for _, change in logged if change.collection == collection and change.old and change.new]


def _kept(catalog: Catalog, change: SchemaChange) -> Iterator[tuple[str, str]]:
    """Each column that outlived the change, by its names before and after."""
    dropped = {part["column"] for part in change.diff if part["change"] == "dropped"}
    renamed = {part["column"]: part["to"] for part in change.diff if part["change"] == "renamed"}
    return ((name, renamed.get(name, name)) for name in catalog.schemas[str(change.old)].by_name if name not in dropped)

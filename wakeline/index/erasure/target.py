"""What a purge is asked to erase, under every name that it has had."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from wakeline.domain.entry import Collection
from wakeline.domain.errors import UsageError
from wakeline.domain.names import choose_from, resolve, split_id
from wakeline.domain.rules import Rules
from wakeline.index.lance import quoted
from wakeline.index.records.catalog import Catalog


@dataclass(frozen=True)
class Target:
    collection: Collection
    former: dict[str, int]
    """The table's earlier names, each with the place in the log up to which it had that name."""
    keys: list[str] = field(default_factory=list)
    """Of the records, as their ids spell them."""
    columns: dict[str, set[str]] = field(default_factory=dict)
    """By the fingerprint of each schema, the names that the columns have under it."""
    is_whole: bool = False
    """Every record that the table has ever had."""

    @property
    def tasks(self) -> list[str]:
        """What was asked for, in parts that may also be asked for one by one."""
        parts = [*(f"record {key}" for key in self.keys), *(f"column {name}" for name in self.column_names)]
        return [f"{self.collection.name} {part}" for part in parts or ["all"]]

    @property
    def where(self) -> str:
        """The entries of the table."""
        earlier = (f"(collection = {quoted(name)} AND seq <= {upto})" for name, upto in self.former.items())
        return f"({' OR '.join([f'collection = {quoted(self.collection.name)}', *earlier])})"

    @property
    def column_names(self) -> set[str]:
        return {name for names in self.columns.values() for name in names}


def of_records(catalog: Catalog, ids: Sequence[str]) -> list[Target]:
    targets: dict[str, Target] = {}
    for name, key in map(split_id, ids):
        if not key:
            remedy = "An id is COLLECTION/KEY, such as products/7. For a collection, add --column or --all."
            raise UsageError(f"{name!r} is no record's id.", remedy)
        target = _table(catalog, name)
        targets.setdefault(target.collection.name, target).keys.append(key.replace("/", "%2F"))
    return list(targets.values())


def of_collection(catalog: Catalog, name: str) -> Target:
    return replace(_table(catalog, name), is_whole=True)


def of_columns(catalog: Catalog, rules: Rules, name: str, columns: Sequence[str]) -> Target:
    target = _table(catalog, name)
    collection, tables = target.collection, [target.collection.name, *target.former]
    schemas = {each: catalog.schemas[each] for table in tables for each in catalog.collections[table].fingerprints}
    key = catalog.schemas[collection.fingerprint].key if collection.fingerprint else ()
    known = {column: None for schema in schemas.values() for column in schema.by_name}
    for column in columns:
        if column not in known:
            raise UsageError(f"{collection.name} has never had a column {column!r}.", choose_from(column, known))
        if column in key and not collection.dropped:
            raise UsageError(f"{column!r} is part of the ids of {collection.name}.", "Purge its records instead.")
        if rules.of(collection.name).stores(column) and not collection.dropped:
            raise UsageError(
                f"The config still stores {column!r} of {collection.name}, so its values would come back.",
                f"Add it to `exclude` under [tables.'{collection.name}'] first.",
            )
        names = [column, *_earlier_names(catalog, tables, column)]
        for fingerprint, schema in schemas.items():
            # An earlier name may since have gone to another column.
            own = next((each for each in names if each in schema.by_name), column)
            target.columns.setdefault(fingerprint, set()).add(own)
    return target


def _table(catalog: Catalog, name: str) -> Target:
    collection = catalog.collections[resolve(name, catalog.collections)]
    parts = [
        (seq, change.collection, part) for seq, change in reversed(catalog.changes_in_order()) for part in change.diff
    ]
    last = next((part for _, table, part in parts if table == collection.name), {})
    if collection.dropped and last.get("change") == "table_renamed":
        raise UsageError(f"{collection.name} is now {last['to']}.", "Purge it there, which covers its old name too.")
    former: dict[str, int] = {}
    for seq, table, part in parts:
        if part["change"] == "table_renamed" and part["to"] in (collection.name, *former):
            former.setdefault(table, seq)
    return Target(collection, former)


def _earlier_names(catalog: Catalog, tables: Sequence[str], column: str) -> Iterator[str]:
    for _, change in reversed(catalog.changes_in_order()):
        renamed = {part["to"]: part["column"] for part in change.diff if part["change"] == "renamed"}
        if change.collection in tables and column in renamed:
            yield (column := renamed[column])

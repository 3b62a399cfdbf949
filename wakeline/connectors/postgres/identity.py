"""Whether the change log can say which row of a table was changed, and what would mend that."""

from collections.abc import Sequence

from msgspec import Struct

from wakeline.connectors.postgres.relations import Relation

_NOT_TABLES = {"v": "it is a view", "m": "it is a materialised view", "f": "it is a foreign table"}

# From version 18 on, Postgres also refuses the writes if the identity has a generated column.
UNSAFE_MEMBERS = """
SELECT DISTINCT member.prrelid::regclass::text AS name
FROM pg_publication publication
JOIN pg_publication_rel member ON member.prpubid = publication.oid
JOIN pg_class part ON member.prrelid = CASE WHEN part.relispartition THEN pg_partition_root(part.oid) ELSE part.oid END
LEFT JOIN pg_index i ON i.indrelid = part.oid AND i.indisvalid AND i.indimmediate
    AND CASE part.relreplident WHEN 'd' THEN i.indisprimary WHEN 'i' THEN i.indisreplident END
WHERE publication.pubname = {} AND part.relkind = 'r' AND (
    part.relreplident <> 'f' AND i.indrelid IS NULL
    OR current_setting('server_version_num')::int >= 180000 AND EXISTS (
        SELECT FROM pg_attribute WHERE attrelid = part.oid AND attgenerated <> '' AND NOT attisdropped
        AND (part.relreplident = 'f' OR attnum = ANY (i.indkey))))
"""
"""The tables of a publication on which, for being in it, UPDATE and DELETE fail."""


class Hindrance(Struct, frozen=True):
    reason: str
    """As a clause."""
    fix: str | None = None


def identifying_columns(relation: Relation, partitions: Sequence[Relation]) -> tuple[str, ...] | None:
    """None for all. Each partition logs by its own replica identity, whatever its parent's is."""
    leaves = _leaves(relation, partitions) or [relation]
    identities = [leaf.identity() or () for leaf in leaves]
    shown = [attribute for attribute in relation.attributes if attribute.readable]
    given = tuple(a.name for a in shown if not a.generated and all(a.name in identity for identity in identities))
    is_full = all(leaf.replica_identity == "f" for leaf in leaves)
    return None if is_full and len(given) == len(shown) else given


def hindrance(
    relation: Relation, partitions: Sequence[Relation], keys: Sequence[Sequence[str]], version: int
) -> Hindrance | None:
    if relation.kind in _NOT_TABLES:
        return Hindrance(_NOT_TABLES[relation.kind])
    leaves = _leaves(relation, partitions)
    if any(leaf.kind == "f" for leaf in leaves):
        return Hindrance("it has a foreign table as a partition")
    if unlogged := [part for part in (relation, *partitions) if not part.logged]:
        return Hindrance("it is UNLOGGED", _alter(unlogged, "SET LOGGED"))
    if relation.secured:
        return Hindrance("row-level security limits what the role may see of it")
    if any(index.primary and not index.immediate for index in relation.indexes):
        return Hindrance("its primary key is deferrable")
    if lacking := [leaf for leaf in leaves if leaf.identity() is None]:
        reason = "one of its partitions has no replica identity" if partitions else "it has no replica identity"
        has_key = all(any(index.primary and index.immediate for index in leaf.indexes) for leaf in lacking)
        return Hindrance(reason, _alter(lacking, f"REPLICA IDENTITY {'DEFAULT' if has_key else 'FULL'}"))
    generated = {attribute.name for attribute in relation.attributes if attribute.generated}
    if version >= 180000 and any(generated.intersection(leaf.identity() or ()) for leaf in leaves):
        return Hindrance("its replica identity has a generated column")
    given = identifying_columns(relation, partitions)
    if given is None or any(set(key) <= set(given) for key in keys):
        return None
    if generated:
        return Hindrance("it has generated columns, and no key without them")
    partial = [leaf for leaf in leaves or [relation] if leaf.replica_identity != "f"]
    return Hindrance("its replica identity holds no key of the whole table", _alter(partial, "REPLICA IDENTITY FULL"))


def _leaves(relation: Relation, partitions: Sequence[Relation]) -> list[Relation]:
    return [part for part in (relation, *partitions) if part.kind != "p"]


def _alter(tables: Sequence[Relation], action: str) -> str:
    return " ".join(f"ALTER TABLE {table.identifier.as_string()} {action};" for table in tables)

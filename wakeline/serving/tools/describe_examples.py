"""A call of each tool that finds something in this index."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from wakeline.domain.columns import is_secret, naming_columns
from wakeline.domain.names import short_name
from wakeline.domain.values import Values, from_json
from wakeline.domain.ways import chosen, ways_from
from wakeline.index.frames import Snapshot
from wakeline.index.frames.linking import followed
from wakeline.serving.tools.describe_collections import Describer

_ROWS_TRIED = 50
_QUERY_WORDS, _LONGEST_WORD = 6, 40


def examples(snapshot: Snapshot, describer: Describer, names: Sequence[str]) -> dict[str, dict[str, Any]]:
    """All from the collection that has most to show."""
    from wakeline.index.frames.sampling import secrets

    def richness(name: str) -> tuple[int, ...]:
        columns = list(snapshot.stored(name).values())
        links = len(snapshot.graph.parents(name) + snapshot.graph.children(name))
        return bool(naming_columns(columns)), links, len(columns), snapshot.count(name)

    usable = [n for n in names if snapshot.count(n) and secrets(snapshot, n).isdisjoint(snapshot.graph.schemas[n].key)]
    if not usable:
        return {}
    name = max(usable, key=richness)
    short, rows = describer.short(name), np.arange(min(_ROWS_TRIED, snapshot.count(name)))
    # Parents are tried first, as they are the smaller tables to read.
    ways = chosen(list(ways_from(snapshot.graph, name)), None, None)
    linked = next(((way, own[:1]) for way in ways if len(own := followed(snapshot, way, rows).starts)), None)
    (entry,) = snapshot.entries(name, linked[1] if linked else rows[:1])
    record = short + entry.id.removeprefix(name)

    calls: dict[str, dict[str, Any]] = {}
    calls["search"] = {"query": _query(snapshot, name, from_json(entry.key or "{}"), snapshot.values(entry))}
    calls["get"] = {"id": record}
    calls["filter"], calls["aggregate"] = {"collection": short}, {"collection": short}
    sample, stored = describer.sample(name), snapshot.stored(name)
    for column in sample.categories or sample.values:
        if stored[column].family in ("text", "enum") and isinstance(value := sample.whole_value(column), str):
            calls["filter"]["where"] = [{"column": column, "op": "=", "value": value}]
            break
    if groups := [*(c for c in sample.categories if stored[c].family in ("text", "enum")), *_paths(snapshot, name)]:
        calls["aggregate"]["group_by"] = groups[:1]
    if linked:
        calls["related"] = {"id": record, "collections": [describer.short(linked[0].target)]}
    return calls | {"history": {"id": record}}


def _paths(snapshot: Snapshot, name: str) -> Iterator[str]:
    """To the names of its parents, the smallest table's first."""
    keys = snapshot.graph.parents(name)
    for key in sorted(keys, key=lambda key: snapshot.count(key.parent)):
        if sum(other.columns == key.columns for other in keys) == 1 and "." not in (step := key.label):
            yield from (f"{step}.{column}" for column in naming_columns(snapshot.stored(key.parent).values()))


def _query(snapshot: Snapshot, name: str, key: Values, values: Values) -> str:
    """A record is found by its title, or failing that by its table's name and its key."""
    stored, title = snapshot.stored(name), snapshot.rules.of(name).title
    naming = [title] if title else naming_columns(stored.values())
    parts = [values[column] for column in naming if values.get(column) and not is_secret(stored[column])]
    if not any(letter.isalnum() for part in parts for letter in str(part)):
        parts = [short_name(name), *(key.values() if snapshot.graph.schemas[name].key else ())]
    words = " ".join(map(str, parts)).replace('"', " ").split()
    return " ".join(word for word in words[:_QUERY_WORDS] if len(word) <= _LONGEST_WORD) or short_name(name)

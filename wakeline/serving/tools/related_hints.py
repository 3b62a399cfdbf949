"""What to try when the related tool finds nothing."""

from collections.abc import Iterable
from itertools import product
from typing import Any

from wakeline.domain.columns import naming_columns
from wakeline.domain.links import ForeignKey
from wakeline.domain.ways import Way
from wakeline.serving.call import Call
from wakeline.serving.tools.related_starts import Starts
from wakeline.shapes.related import RelatedRequest

_MOST_OFFERED = 6
_IDS_REPEATED = 10


def again(call: Call, request: RelatedRequest, **changes: Any) -> str:
    """A long list of ids is not repeated."""
    ids = request.ids and request.ids[:_IDS_REPEATED]
    return call.next_call(ids=ids, **changes) + (" (with all the ids)" if ids != request.ids else "")


def offered(call: Call, request: RelatedRequest, ways: Iterable[Way]) -> str:
    plain = dict.fromkeys(("collections", "via", "direction", "mentions", "where", "order_by", "columns"))
    ways = sorted(ways, key=lambda way: not way.is_usual)
    calls = list(dict.fromkeys(again(call, request, **plain | _choosing(way)) for way in ways))
    if not calls:
        return f"For names in text: {again(call, request, **plain | {'mentions': True})}"
    count = f", {_MOST_OFFERED} of {len(calls)}" if calls[_MOST_OFFERED:] else ""
    return f"The links that exist{count}: {'; '.join(calls[:_MOST_OFFERED])}"


def further(call: Call, starts: Starts, wanted: Iterable[str]) -> str | None:
    """A call for a collection that lies several keys away, all in one direction."""
    snapshot = call.snapshot
    for start, target in product(starts.rows, wanted):
        rows, key = starts.rows[start][:_IDS_REPEATED], snapshot.graph.schemas[start].key
        some = f" (for {len(rows)} of them)" if len(rows) < len(starts.rows[start]) else ""
        if len(way := snapshot.graph.way_up(target, start)) > 1 and len(key) == 1 and len(rows):
            values = [snapshot.values(entry)[key[0]] for entry in snapshot.entries(start, rows)]
            where = [{"column": _path(way, key[0]), "op": "in", "value": values}]
            return f"It is further away{some}: {call.next_call('filter', collection=target, where=where)}"
        if len(way := snapshot.graph.way_up(start, target)) > 1 and len(rows):
            names = [*snapshot.graph.schemas[target].key, *naming_columns(snapshot.stored(target).values())]
            columns = [_path(way, name) for name in names]
            return f"It is further away{some}: {call.next_call('get', ids=starts.ids(start, rows), columns=columns)}"
    return None


def _path(way: list[ForeignKey], column: str) -> str:
    return ".".join([*(key.label for key in way), column])


def _choosing(way: Way) -> dict[str, Any]:
    return {"collections": [way.target], "via": way.via}

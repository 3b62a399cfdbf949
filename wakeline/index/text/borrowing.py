"""Text that takes in columns of a row's parents, and follows when they change."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from wakeline.domain.entry import Entry
from wakeline.domain.links import ForeignKey
from wakeline.domain.names import short_hash
from wakeline.domain.values import Values, from_json, to_json
from wakeline.index.records.latest import Latest
from wakeline.index.records.links import Links

_REMEMBERED = 100_000
_PART = 4096


class Borrowing:
    def __init__(self, links: Links, latest: Latest) -> None:
        self._graph, self._links, self._latest = links.graph, links, latest
        self._lent: dict[str | None, set[str]] = defaultdict(set)
        """The columns of each collection that other rows' text depends on."""
        self._ways: dict[str | None, set[tuple[ForeignKey, ...]]] = defaultdict(set)
        """The foreign keys by which such rows reach each collection."""
        self._digests: OrderedDict[str, int] = OrderedDict()
        """Of what each recently changed parent lends, where all its borrowers are known to have just that."""
        for route in (route for routes in self._graph.routes.values() for route in routes.values()):
            onward = [*(hop.columns for hop in route.hops[1:]), (route.column,)]
            for depth, hop in enumerate(route.hops):
                self._lent[hop.parent] |= {*hop.parent_columns, *onward[depth]}
                self._ways[hop.parent].add(route.hops[: depth + 1])

    def fill(self, collection: str, rows: Sequence[Values]) -> None:
        """Add the borrowed values to each row, under their paths."""
        reached: dict[tuple[ForeignKey, ...], Sequence[Values]] = {(): rows}
        for path, route in self._graph.routes.get(collection, {}).items():
            for depth, hop in enumerate(route.hops):
                if (way := route.hops[: depth + 1]) not in reached:
                    reached[way] = self._parents(hop, reached[way[:-1]])
            for row, parent in zip(rows, reached[route.hops], strict=True):
                row[path] = parent.get(route.column)

    def borrowers(self, entries: Sequence[Entry]) -> Iterator[list[Entry]]:
        """The records whose text may change with these, in bounded parts."""
        lenders = defaultdict(list)
        for entry in entries:
            if entry.collection in self._lent and self._lends_anew(entry):
                lenders[entry.collection].append(entry)
        for collection, changed in lenders.items():
            for way in self._ways[collection]:
                yield from self._back(way, changed)

    def _back(self, way: tuple[ForeignKey, ...], parents: list[Entry]) -> Iterator[list[Entry]]:
        ids = iter(list(self._links.children(way[-1], parents)))
        while part := set(islice(ids, _PART)):
            children = list(self._latest.get(part, whole=True).values())
            yield from self._back(way[:-1], children) if way[:-1] else [children]

    def _parents(self, hop: ForeignKey, rows: Sequence[Values]) -> list[Values]:
        parents = self._links.parents(hop, rows)
        # Parents are read as they are now, which may be ahead of the log's follower and a state that it never sees.
        for parent, values in dict(filter(None, parents)).items():
            if parent in self._digests and self._digests[parent] != self._digest(hop.parent, values):
                del self._digests[parent]
        if any(not parent and hop.child_point(row) is not None for parent, row in zip(parents, rows, strict=True)):
            self._digests.clear()  # A parent is missing, and which one is not known here.
        return [parent[1] if parent else {} for parent in parents]

    def _lends_anew(self, entry: Entry) -> bool:
        known = self._digests.pop(entry.id, None)
        if entry.deleted:
            return True
        digest = self._digests[entry.id] = self._digest(entry.collection, from_json(entry.body or "{}"))
        if len(self._digests) > _REMEMBERED:
            self._digests.popitem(last=False)
        return digest != known

    def _digest(self, collection: str | None, values: Values) -> int:
        return short_hash(to_json([values.get(column) for column in self._lent[collection]]))

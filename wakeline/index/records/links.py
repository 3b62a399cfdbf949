"""Following foreign keys between records."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from wakeline.domain.entry import Entry
from wakeline.domain.links import ForeignKey, Graph, point
from wakeline.domain.names import record_id, short_name
from wakeline.domain.values import Values, from_json
from wakeline.index.records.latest import Latest
from wakeline.index.records.links_view import LinksReader, LinksWriter, Side, child_side, parent_side

Row = tuple[str, Values]
"""A record's id and values."""


def sides_of(graph: Graph, keys: Collection[ForeignKey]) -> set[Side]:
    """What a view needs for these foreign keys to be followed both ways."""
    return {*map(child_side, keys), *(parent_side(key) for key in keys if not _spells_id(graph, key))}


def every_link(graph: Graph, latest: Latest) -> "Links":
    """For an export. The index's own view has only the keys that its writer follows, so this makes another."""
    view = LinksWriter(None, latest)
    view.cover(sides_of(graph, graph.keys))
    return Links(graph, view, latest)


def _spells_id(graph: Graph, key: ForeignKey) -> bool:
    """Most foreign keys hold their parent's key, and so its id."""
    return not key.folded and sorted(key.parent_columns) == sorted(graph.schemas[key.parent].key)


class Links:
    def __init__(self, graph: Graph, view: LinksReader, latest: Latest) -> None:
        self.graph, self._view, self._latest = graph, view, latest

    def parents(self, key: ForeignKey, children: Sequence[Values]) -> list[Row | None]:
        """The record that each row refers to, if the index has it."""
        if _spells_id(self.graph, key):
            columns = [key.columns[key.parent_columns.index(name)] for name in self.graph.schemas[key.parent].key]
            keys = ({column: values.get(column) for column in columns} for values in children)
            candidates = [[] if None in named.values() else [record_id(key.parent, named)] for named in keys]
        else:
            points, found = [key.child_point(values) for values in children], defaultdict(list)
            for at, parent in sorted(self._view.find(parent_side(key), _present(points))):
                found[at].append(parent)
            candidates = [[] if at is None else found[at] for at in points]
        rows = self._rows(parent for ids in candidates for parent in ids)
        matches = ([(parent, rows[parent]) for parent in ids if parent in rows] for ids in candidates)
        return [_closest(key, values, parents) for values, parents in zip(children, matches, strict=True)]

    def children(self, key: ForeignKey, parents: Iterable[Entry]) -> Iterator[str]:
        """The ids of the records that refer to any of these, or to what they were. The parents may be deleted."""
        if _spells_id(self.graph, key):
            points = _present(key.parent_point(from_json(parent.key or "{}")) for parent in parents)
        else:
            points = {at for parent in parents for at in self._view.points(parent_side(key), parent.id)}
        return (child for _, child in self._view.find(child_side(key), points))

    def of(self, collection: str, rows: Sequence[Values]) -> list[dict[str, list[str]]]:
        """For each row, the ids that it refers to by each foreign key, and that it is joined to by each link table."""
        links: list[dict[str, list[str]]] = [defaultdict(list) for _ in rows]
        for key in self.graph.parents(collection):
            for own, parent in zip(links, self.parents(key, rows), strict=True):
                if parent:
                    own[key.label].append(parent[0])
        for near in self.graph.children(collection):
            if sides := self.graph.sides(near.child):
                joined = self._across(near, sides[sides[0] == near], _present(map(near.parent_point, rows)))
                for own, values in zip(links, rows, strict=True):
                    if others := joined.get(point(values, near.parent_columns, folded=False)):
                        own[short_name(near.child)] += sorted(others)
        return links

    def _across(self, near: ForeignKey, far: ForeignKey, points: set[int]) -> dict[int | None, set[str]]:
        """The far sides' ids, by the near sides' exact points."""
        pairs = list(self._rows(pair for _, pair in self._view.find(child_side(near), points)).values())
        joined = defaultdict(set)
        for own, other in zip(self.parents(near, pairs), self.parents(far, pairs), strict=True):
            if own and other:
                joined[point(own[1], near.parent_columns, folded=False)].add(other[0])
        return joined

    def _rows(self, ids: Iterable[str]) -> dict[str, Values]:
        return {e.id: from_json(e.body) for e in self._latest.get(set(ids)).values() if e.body and not e.deleted}


def _closest(key: ForeignKey, child: Values, parents: list[Row]) -> Row | None:
    """Folding may take two parents for one. The one spelled as the child has it wins, then one in another case."""
    if len(parents) < 2:
        return next(iter(parents), None)
    wanted = str([child.get(column) for column in key.columns])
    spellings = [str([values.get(column) for column in key.parent_columns]) for _, values in parents]
    distances = [(spelling != wanted, spelling.lower() != wanted.lower()) for spelling in spellings]
    return parents[distances.index(min(distances))]


def _present(points: Iterable[int | None]) -> set[int]:
    return {at for at in points if at is not None}

"""What a foreign key's action does to stored rows, for a database that does not log it."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator

from wakeline.domain.change import Cascade, Delete, KeylessChange, TableChange, Upsert
from wakeline.domain.entry import Kind
from wakeline.domain.links import ForeignKey
from wakeline.domain.values import Values, from_json
from wakeline.index.applying.draft import Draft
from wakeline.index.records.links_view import LinksReader, child_side


class Cascades:
    def __init__(self, draft: Draft, view: LinksReader) -> None:
        self._draft, self._view = draft, view
        self._drafted: dict[ForeignKey, dict[int | None, list[str]]] = defaultdict(lambda: defaultdict(list))
        """The draft's records by their points, as the view does not have them yet."""
        self._looked: dict[ForeignKey, int] = defaultdict(int)

    def likely_ids(self, change: Cascade) -> Iterator[str]:
        for key in change.through:
            if key.parent == change.collection:
                yield from self._stored(key, key.parent_point(change.before))

    def follow(self, change: Cascade, apply: Callable[[TableChange], None]) -> None:
        """Never appended in parts: done twice, a change of key could move rows that had just taken the old one."""
        waiting = deque([(change.collection, change.before, change.after)])
        while waiting:
            collection, before, after = waiting.popleft()
            for key in change.through:
                if key.parent != collection or not key.acts_on(before, after):
                    continue
                action = key.on_delete if after is None else key.on_update
                for old in self._referring(key, key.parent_point(before)):
                    new: Values | None = None
                    if action == "set_null":
                        new = old | dict.fromkeys(key.columns)
                    elif after is not None:
                        new = old | dict(zip(key.columns, map(after.get, key.parent_columns), strict=True))
                    for step in self._steps(change, key.child, old, new):
                        apply(step)
                    waiting.append((key.child, old, new))

    def _steps(self, change: Cascade, collection: str, old: Values, new: Values | None) -> Iterator[TableChange]:
        schema = self._draft.schema(str(self._draft.collection(collection).fingerprint))
        origin = collection, change.version, change.provenance
        if not schema.key:
            yield KeylessChange(*origin, schema, old, new)
            return
        old_key, new_key = (row and {column: row[column] for column in schema.key} for row in (old, new))
        if old_key and old_key != new_key:
            yield Delete(*origin, old_key)
        if new and new_key:
            yield Upsert(*origin, schema, new_key, new)

    def _referring(self, key: ForeignKey, at: int | None) -> list[Values]:
        if at is None:
            return []
        for entry in self._draft.entries[self._looked[key] :]:
            if entry.kind == Kind.RECORD and entry.collection == key.child and entry.body and not entry.deleted:
                self._drafted[key][key.child_point(from_json(entry.body))].append(entry.id)
        self._looked[key] = len(self._draft.entries)
        ids = dict.fromkeys([*self._stored(key, at), *self._drafted[key].get(at, ())])
        self._draft.prefetch(ids)
        rows = (from_json(e.body) for e in map(self._draft.get, ids) if e and e.body and not e.deleted)
        return [values for values in rows if key.child_point(values) == at]

    def _stored(self, key: ForeignKey, at: int | None) -> list[str]:
        return [] if at is None else [child for _, child in self._view.find(child_side(key), [at])]

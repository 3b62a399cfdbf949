"""The records that the related tool starts from."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from wakeline.domain.names import listed
from wakeline.index.frames import Rows
from wakeline.index.frames.cache import ID
from wakeline.serving.call import Call
from wakeline.serving.tools.empty_hints import why_none_pass
from wakeline.serving.tools.related_targets import rows_passing
from wakeline.shapes.related import RelatedRequest

_MISSING_NAMED = 5


class Starts:
    def __init__(self, call: Call, request: RelatedRequest) -> None:
        self._call, self._snapshot = call, call.snapshot
        self.rows: dict[str, Rows] = {}
        self._given: dict[str, dict[int, str]] = {}
        if request.from_collection is None:
            self._find(request.ids or [str(request.id)])
        else:
            name = call.collection(request.from_collection)
            self.rows[name] = rows_passing(call, name, request.from_where)
            if not len(self.rows[name]):
                call.hints += ["There is no record to start from.", *why_none_pass(call, name, request.from_where)]
        self.count = sum(map(len, self.rows.values()))

    def ids(self, collection: str, rows: Rows) -> list[str]:
        if (given := self._given.get(collection)) is not None:
            return sorted(given[row] for row in rows.tolist())
        ids = self._snapshot.cells(collection, [ID])[ID]["value"]
        return sorted(ids[row] for row in rows.tolist())

    def first(self, collections: Iterable[str], most: int) -> list[str]:
        return [each for name in collections for each in self.ids(name, self.rows[name][:most])][:most]

    def _find(self, given: list[str]) -> None:
        by_collection: dict[str, list[str]] = defaultdict(list)
        for collection, full in dict.fromkeys(map(self._call.record_id, given)):
            by_collection[collection].append(full)
        missing = []
        for name, ids in sorted(by_collection.items()):
            found = list(zip(self._snapshot.rows(name, ids).tolist(), ids, strict=True))
            self._given[name] = {row: full for row, full in found if row >= 0}
            self.rows[name] = np.array(list(self._given[name]), np.int64)
            missing += [full for row, full in found if row < 0]
        if missing:
            history = self._call.next_call("history", id=missing[0])
            named = listed(missing, _MISSING_NAMED)
            self._call.hints.append(f"No record has the id {named}. If it was deleted: {history}")

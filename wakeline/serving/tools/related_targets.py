"""`where`, `order_by` and `columns`, over collections that need not all have the columns that they name."""

from collections.abc import Collection, Iterable, Sequence

from wakeline.domain.errors import UsageError
from wakeline.domain.names import choose_from
from wakeline.index.frames import Rows
from wakeline.index.frames.clauses import Clause, comparisons
from wakeline.index.frames.linking import Mask, mask_of
from wakeline.serving.call import Call
from wakeline.serving.tools.records import records_at
from wakeline.serving.tools.unreadable_hints import of_the_unreadable
from wakeline.shapes.common import Record
from wakeline.shapes.related import RelatedRequest


def rows_passing(call: Call, collection: str, where: Sequence[Clause]) -> Rows:
    from wakeline.index.frames.selection import tested

    test = tested(call.snapshot, collection, where)
    call.hints += of_the_unreadable((path, count, "where") for path, count in test.unreadable.items())
    return test.rows().to_numpy()


class Targets:
    def __init__(self, call: Call, request: RelatedRequest, collections: Collection[str]) -> None:
        self._call, self._snapshot, self._request = call, call.snapshot, request
        self._passing: dict[str, Mask] = {}
        needed = [*(test.column for test in comparisons(request.where)), *(key.column for key in request.order_by)]
        self.names = sorted(collections)
        for path in dict.fromkeys(needed):
            self.names = self._having(path, self.names)
        for path in request.columns or ():
            self._having(path, self.names)
        if others := sorted(set(collections) - set(self.names)):
            call.hints.append(f"Left out, as they lack a column of `where` or `order_by`: {', '.join(others)}.")

    def size(self, collection: str) -> int:
        return len(self._snapshot.slots(collection))

    def passing(self, collection: str) -> Mask | bool:
        if not self._request.where:
            return True
        if collection not in self._passing:
            rows = rows_passing(self._call, collection, self._request.where)
            self._passing[collection] = mask_of(rows, self.size(collection))
        return self._passing[collection]

    def page(self, collection: str, rows: Rows, offset: int, limit: int) -> Rows:
        from wakeline.index.frames.ordering import first_in_order

        return first_in_order(self._snapshot, collection, rows, self._request.order_by, offset + limit)[offset:]

    def records(self, collection: str, rows: Rows) -> Iterable[tuple[int, Record]]:
        columns = self._request.columns
        columns = columns and [path for path in columns if self._fault(collection, path) is None]
        return zip(rows.tolist(), records_at(self._snapshot, collection, rows, columns), strict=True)

    def _having(self, path: str, collections: list[str]) -> list[str]:
        """It is a mistake if none has it."""
        faults = {name: self._fault(name, path) for name in collections}
        if (having := [name for name, fault in faults.items() if fault is None]) or not collections:
            return having
        step, stored = path.partition(".")[0], {name: self._snapshot.stored(name) for name in collections}
        for name, fault in faults.items():
            if fault and (len(collections) == 1 or step in stored[name]):
                raise fault
        remedy = choose_from(path, sorted({column for own in stored.values() for column in own}))
        raise UsageError(f"None of {', '.join(collections)} has {path!r}.", remedy, code="unknown_column")

    def _fault(self, collection: str, path: str) -> UsageError | None:
        try:
            self._snapshot.route(collection, path)
        except UsageError as error:
            return error
        return None

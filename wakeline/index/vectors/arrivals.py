"""Tells live changes from rows that came in bulk, as a higher serial alone would put a load's last rows first."""

from tantivy import FieldType, Query

from wakeline.domain import times
from wakeline.index import spans
from wakeline.index.spans import Spans
from wakeline.index.text.schema import SCHEMA, all_of
from wakeline.index.text.view import TextSnapshot

_FEW = 256
_RECENT_MICROSECONDS = 60_000_000


class Arrivals:
    def __init__(self) -> None:
        self._seen: int | None = None

    def live(self, text: TextSnapshot) -> Spans:
        """Of the serials since the last call: all of a few, and among many those whose rows are dated about now."""
        seen, self._seen = self._seen, text.mark.serial
        if seen == text.mark.serial:
            return []
        if seen is not None and text.mark.serial - seen <= _FEW:
            return [(seen + 1, text.mark.serial)]
        now = times.now()
        new = Query.range_query(SCHEMA, "serial", FieldType.Integer, (seen or 0) + 1, text.mark.serial + 1)
        recent = Query.range_query(
            SCHEMA, "dated", FieldType.Integer, now - _RECENT_MICROSECONDS, now + _RECENT_MICROSECONDS
        )
        hits = text.searcher.search(all_of([new, recent]), _FEW, count=False, order_by_field="serial").hits
        return spans.joined([], [(serial, serial) for serial, _ in hits])

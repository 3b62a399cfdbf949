"""Giving each row of a scan its id, so that no two share one."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeline.connectors.cells import MISREAD
from wakeline.connectors.direct.rows import RowReader
from wakeline.domain.change import Reject
from wakeline.domain.names import content_key, hashes, record_id
from wakeline.domain.values import Values


class Row(NamedTuple):
    id: str
    key: Values
    values: Values


class Counted(NamedTuple):
    rows: list[Row]
    rejects: list[Reject]
    filtered: list[Values]
    """The rows that the config's `where` leaves out."""


class Census:
    def __init__(self, reader: RowReader) -> None:
        self._reader = reader
        self._tally = _Tally()

    def take(self, fetched: Sequence[Sequence[Any]]) -> Counted:
        reader, collection, columns = self._reader, self._reader.plan.collection, self._reader.plan.key
        rows, counted = [], Counted([], [], [])
        for cells in fetched:
            try:
                values = reader.scanned(cells)
            except MISREAD:
                counted.rejects.append(reader.reject(dict(zip(reader.columns, cells, strict=True))))
                continue
            if not reader.passes(values):
                counted.filtered.append(values)
                continue
            key = {name: values[name] for name in columns} or content_key(reader.rule.logged(values, reader.schema))
            rows.append(Row(record_id(collection, key), key, values))
        for row, earlier in zip(rows, self._tally.add(hashes(row.id for row in rows)), strict=True):
            if not earlier:
                counted.rows.append(row)
            elif not columns:
                key = row.key | {"_copy": earlier + 1}
                counted.rows.append(Row(record_id(collection, key), key, row.values))
            else:
                message = (
                    f"Another row has the same key ({', '.join(columns)}), and the index holds that one. Make the key "
                    "unique, name another with `key`, or set key = [] to know each row by its whole content."
                )
                counted.rejects.append(Reject(f"{row.id}/{earlier + 1}", "duplicate_key", message))
        return counted


class _Tally:
    """A multiset of hashes, in sorted runs of falling length."""

    def __init__(self) -> None:
        self._runs: list[NDArray[np.int64]] = []

    def add(self, new: NDArray[np.int64]) -> list[int]:
        """How many times each had come before."""
        counts = np.zeros(len(new), np.intp)
        for run in self._runs:
            counts += np.searchsorted(run, new, "right") - np.searchsorted(run, new)
        run = np.sort(new)
        if (run[1:] == run[:-1]).any():
            within: Counter[int] = Counter()
            for at, value in enumerate(new.tolist()):
                counts[at] += within[value]
                within[value] += 1
        while self._runs and len(self._runs[-1]) <= 2 * len(run):
            run = np.sort(np.concatenate([self._runs.pop(), run]), kind="stable")
        self._runs.append(run)
        earlier: list[int] = counts.tolist()
        return earlier

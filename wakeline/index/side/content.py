"""What a text view of one snapshot must hold."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wakeline.config import Config
from wakeline.domain.links import ForeignKey
from wakeline.domain.names import positions_in
from wakeline.domain.values import Values
from wakeline.index.frames import Limit, Limited, Rows, Snapshot
from wakeline.index.frames.cache import SEQ
from wakeline.index.frames.past import Past
from wakeline.index.frames.snapshot import Hashes
from wakeline.index.text.sectioning import Worded
from wakeline.index.text.wording import Wording

Way = tuple[ForeignKey, ...]
_MIXER = 0x2545F4914F6CDD1D


class Signed(NamedTuple):
    """A collection's records. While one's signature is the same, so are its text and keys."""

    slots: Hashes = np.empty(0, np.int64)
    signatures: Hashes = np.empty(0, np.int64)

    def rows_unlike(self, other: "Signed") -> Rows:
        """Those that the other lacks, or has in another form."""
        at = positions_in(other.slots, self.slots)
        is_alike = at >= 0
        is_alike[is_alike] = other.signatures[at[is_alike]] == self.signatures[is_alike]
        return np.flatnonzero(~is_alike)


class Content:
    def __init__(self, config: Config, snapshot: Snapshot) -> None:
        self._config, self._snapshot = config, snapshot
        self._whole, self._limits = (
            (snapshot.whole, snapshot.limits) if isinstance(snapshot, Limited) else (snapshot, {})
        )
        self.is_limited = self._whole is not snapshot
        self.is_past = isinstance(snapshot.history, Past) and snapshot.history.moment is not None
        self._parents: dict[Way, NDArray[np.int64]] = {}

    @cached_property
    def wording(self) -> Wording:
        shown = {name: limit.columns for name, limit in self._limits.items()} if self.is_limited else None
        return Wording(self._config, self._whole.catalog, self._snapshot.graph, shown)

    @cached_property
    def versions(self) -> dict[str, Hashable]:
        """While a collection's is the same, so are its signatures. They cost no reading of records."""
        snapshot, graphs = self._snapshot, (self._snapshot.graph, self._whole.graph)
        shape = hash(tuple((*graph.keys, *(each.fingerprint for each in graph.schemas.values())) for graph in graphs))
        own = {name: snapshot.version(name) for name in sorted(snapshot.graph.schemas)}
        return {name: (shape, *(own[each] for each in (name, *self.lenders(name)))) for name in own}

    @cached_property
    def outdated(self) -> dict[str, str]:
        """As in a `Mark`. A reason may name a column or quote a row, and is of the present."""
        collections = () if self.is_past else self._snapshot.catalog.live_collections()
        return {
            each.name: reason if self._limits.get(each.name, Limit()) == Limit() else "It no longer follows its source."
            for each in collections
            if (reason := each.outdated or each.held)
        }

    def lenders(self, collection: str) -> list[str]:
        return [way[-1].parent for way in self._ways(collection)]

    def signed(self, collection: str) -> Signed:
        """By its wording, the record's place in the log, and those of the parents that it borrows from."""
        makings = self.wording.constant(collection), self._whole_wording.constant(collection)
        signatures = self._seqs(collection) + (makings[0] if makings[0] == makings[1] else hash(makings))
        for way in self._ways(collection):
            lent = np.append(self._seqs(way[-1].parent), -1 if self._snapshot.hides_rows(way[-1].parent) else 0)
            signatures = signatures * _MIXER + lent[self._reached(way)]
        return Signed(self._snapshot.slots(collection), signatures)

    def worded(self, collection: str, rows: Rows) -> list[Worded]:
        """What may read otherwise in the whole index has no vector, even where it happens to read the same: having one
        would tell that a hidden column is empty, or that a missing parent is not merely hidden."""
        entries = self._snapshot.entries(collection, rows)
        reached: dict[Way, list[Values]] = {(): [self._snapshot.values(entry) for entry in entries]}
        partial = {each: self._is_partial(collection, each) for each in {str(e.fingerprint) for e in entries}}
        is_partial = [partial[str(entry.fingerprint)] for entry in entries]
        for way in self._ways(collection):
            reached[way] = self._values(way[-1].parent, self._reached(way)[rows].tolist())
            for at, child in enumerate(reached[way[:-1]]) if self._snapshot.hides_rows(way[-1].parent) else ():
                is_partial[at] |= not reached[way][at] and way[-1].child_point(child) is not None
        for path, route in self._snapshot.graph.routes.get(collection, {}).items():
            for row, parent in zip(reached[()], reached[route.hops], strict=True):
                row[path] = parent.get(route.column)
        records = list(map(self.wording.worded, entries, reached[()]))
        for record, flag in zip(records, is_partial, strict=True):
            record.is_partial, record.digest = flag, record.digest ^ flag
        return records

    @cached_property
    def _whole_wording(self) -> Wording:
        return Wording(self._config, self._whole.catalog, self._whole.graph) if self.is_limited else self.wording

    def _is_partial(self, collection: str, fingerprint: str) -> bool:
        return self.wording.makings(collection, fingerprint) != self._whole_wording.makings(collection, fingerprint)

    def _ways(self, collection: str) -> list[Way]:
        """To each parent that it borrows from or through, the nearer first."""
        routes = self._snapshot.graph.routes.get(collection, {}).values()
        return list(dict.fromkeys(route.hops[: end + 1] for route in routes for end in range(len(route.hops))))

    def _reached(self, way: Way) -> NDArray[np.int64]:
        """-1 for a row that has no such parent."""
        from wakeline.index.frames.joins import rows_reached

        if way not in self._parents:
            self._parents[way] = rows_reached(self._snapshot, way).cast(int).fill_null(-1).to_numpy()
        return self._parents[way]

    def _values(self, collection: str, rows: Sequence[int]) -> list[Values]:
        distinct = sorted(set(rows) - {-1})
        entries = self._snapshot.entries(collection, np.array(distinct, np.int64))
        found = dict(zip(distinct, map(self._snapshot.values, entries), strict=True))
        return [found.get(row, {}) for row in rows]

    def _seqs(self, collection: str) -> NDArray[np.int64]:
        return self._snapshot.cells(collection, [SEQ])[SEQ]["value"].to_numpy()

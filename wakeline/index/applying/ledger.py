"""Changes in, log entries out: the one place that decides what a change does to the index."""

from collections.abc import Iterator

from wakeline.domain.change import (
    Batch,
    Cascade,
    Change,
    Confirm,
    Delete,
    DropDatabase,
    KeylessChange,
    Reject,
    Rename,
    Resolved,
    Retain,
    Sweep,
    TableChange,
    Truncate,
    Upsert,
)
from wakeline.domain.names import record_id
from wakeline.domain.rules import Rules
from wakeline.domain.secrets.rejects import redacted_reject
from wakeline.domain.values import to_json
from wakeline.index.applying import keyless, rereading, tables
from wakeline.index.applying.cascades import Cascades
from wakeline.index.applying.draft import Draft
from wakeline.index.applying.rekeying import follow_key
from wakeline.index.applying.rows import Rows
from wakeline.index.records.links_view import LinksReader

_KEYED, _ROW, _ITEM = (Upsert, Delete), (Upsert, Delete, KeylessChange), (Reject, Resolved)


class Ledger:
    def __init__(self, draft: Draft, rules: Rules, links: LinksReader) -> None:
        self._draft, self._rules = draft, rules
        self._rows = Rows(draft, rules)
        self._cascades = Cascades(draft, links)

    def enter(self, batch: Batch) -> None:
        draft = self._draft
        draft.prefetch(self._likely_ids(batch.changes))
        scanner = self._rules.scanners.get(batch.source)
        for change in batch.changes:
            if scanner and isinstance(change, Reject):
                draft.put_reject(change.item, to_json(redacted_reject(scanner, change)))
            elif isinstance(change, _ITEM):
                draft.put_reject(change.item, to_json(change) if isinstance(change, Reject) else None)
            else:
                self._apply(change)
        _advance(batch, draft)

    def _apply(self, change: TableChange) -> None:
        draft, rows = self._draft, self._rows
        if isinstance(change, _ROW):
            row = tables.past_fences(draft, change)
            if row is None or not follow_key(draft, rows, row):
                return
            if isinstance(row, Upsert):
                rows.upsert(row)
            elif isinstance(row, Delete):
                rows.delete(row)
            else:
                keyless.apply(draft, rows, row)
        elif isinstance(change, Sweep):
            tables.sweep(draft, change)
        elif isinstance(change, DropDatabase):
            tables.drop_database(draft, change)
        elif isinstance(change, Rename):
            tables.rename(draft, rows, change)
        elif (current := tables.past_fences(draft, change)) is None:
            return
        elif isinstance(current, Confirm):
            rows.confirm(current)
        elif isinstance(current, Truncate):
            tables.truncate(draft, current)
        elif isinstance(current, Cascade):
            self._cascades.follow(current, self._apply)
        elif isinstance(current, Retain):
            rereading.retain(draft, current)
        elif isinstance(current, rereading.Description):
            rereading.describe(draft, rows, current)

    def _likely_ids(self, changes: list[Change]) -> Iterator[str]:
        """The ids that applying them will most likely look up."""
        for change in changes:
            if isinstance(change, _KEYED):
                yield record_id(change.collection, change.key)
            elif isinstance(change, KeylessChange):
                yield from keyless.likely_ids(change, self._rules.of(change.collection))
            elif isinstance(change, Cascade):
                yield from self._cascades.likely_ids(change)
            elif isinstance(change, _ITEM):
                yield self._draft.reject_id(change.item)


def _advance(batch: Batch, draft: Draft) -> None:
    progress, last = draft.progress, None
    for change in batch.changes:
        if isinstance(change, TableChange) and (provenance := change.provenance) is not last:
            last = provenance
            if (provenance.committed_at or 0) >= (progress.committed_at or 0):
                progress.position = provenance.position or provenance.item or progress.position
                progress.committed_at = provenance.committed_at
    if batch.reached:
        progress.position, progress.committed_at = batch.reached.position, batch.reached.committed_at
    if batch.partial is not None:
        progress.partial = batch.partial
    for notice in batch.notices:
        draft.notice(notice)
    for name, value in batch.state.items():
        draft.put_state(name, value)

"""Tables without a key. A row is known by its content, and identical rows are numbered copies.

The first copy's stamp counts the copies and orders the changes to them all. A database that is read directly gives
each change once and in order, so its changes have no version, and its copies are counted by looking.
"""

from bisect import bisect_left
from collections.abc import Iterator

from msgspec.structs import replace

from wakeline.domain.change import KeylessChange, Reject
from wakeline.domain.entry import Cause
from wakeline.domain.names import content_key, record_id
from wakeline.domain.rules import TableRule
from wakeline.domain.values import Values, to_json
from wakeline.domain.version import Stamp, Version
from wakeline.index.applying.draft import Draft, stamp_of
from wakeline.index.applying.rows import Rows


def _digest(values: Values) -> str:
    return str(content_key(values)["_row"])


def likely_ids(change: KeylessChange, rule: TableRule) -> Iterator[str]:
    for values in (change.before, change.after):
        if values is not None:
            first = content_key(rule.logged(values, change.schema))
            yield from (record_id(change.collection, first | {"_copy": copy}) for copy in (1, 2))


class _Copies:
    """The identical rows with one digest."""

    def __init__(self, draft: Draft, change: KeylessChange, digest: str) -> None:
        self._draft, self._change, self._digest = draft, change, digest
        self._first = draft.get(self._id(1))
        self._stamp = stamp_of(self._first)
        self._counted = change.version != Version()
        self.count = 0 if not self._is_live(1) else self._stamp.copies if self._counted else self._count_by_looking()

    def has_seen(self, version: Version) -> bool:
        """Unlike an upsert, a count cannot be applied twice, so a tie is a repeat."""
        if version.read:
            return 0 < version.emitted <= self._stamp.emitted and version.position <= self._stamp.position
        return () < version.position <= self._stamp.streamed

    def add(self, values: Values, version: Version) -> None:
        if self._stamp.emitted < self._change.scan_started:
            for copy in range(self.count, 1, -1):
                self._put(copy, None, None, self._stamp, version)
            self.count = 0
        stamp = self._stamped(version, self.count + 1)
        self._put(self.count + 1, to_json(values), self._change.schema.fingerprint, stamp, version)
        if self.count:
            self._restamp_first(stamp, version)

    def remove(self, version: Version) -> None:
        stamp = self._stamped(version, self.count - 1)
        self._put(self.count, None, None, stamp, version)
        if self.count > 1:
            self._restamp_first(stamp, version)

    def _stamped(self, version: Version, copies: int) -> Stamp:
        return replace(self._stamp.after(version), copies=copies) if self._counted else self._stamp

    def _is_live(self, copy: int) -> bool:
        return (entry := self._draft.get(self._id(copy))) is not None and not entry.deleted

    def _count_by_looking(self) -> int:
        """Copies are numbered without gaps."""
        beyond = 2
        while self._is_live(beyond):
            beyond *= 2
        return bisect_left(range(beyond), True, beyond // 2 + 1, key=lambda copy: not self._is_live(copy)) - 1

    def _restamp_first(self, stamp: Stamp, version: Version) -> None:
        assert self._first is not None
        self._put(1, self._first.body, self._first.fingerprint, stamp, version)

    def _id(self, copy: int) -> str:
        return record_id(self._change.collection, {"_row": self._digest, "_copy": copy})

    def _put(self, copy: int, body: str | None, fingerprint: str | None, stamp: Stamp, version: Version) -> None:
        self._draft.put_record(
            self._draft.collection(self._change.collection),
            self._id(copy),
            to_json({"_row": self._digest, "_copy": copy}),
            body,
            fingerprint,
            stamp,
            Cause.SNAPSHOT if version.read else Cause.STREAM,
            self._change.provenance,
            deleted=body is None,
        )


def apply(draft: Draft, rows: Rows, change: KeylessChange) -> None:
    rule = rows.rules.of(change.collection)
    if change.before is not None and rows.passes(change.collection, change.schema, change.before):
        _remove(draft, change, rule.logged(change.before, change.schema))
    if change.after is not None and rows.passes(change.collection, change.schema, change.after):
        values, version = rule.logged(change.after, change.schema), _half(change.version, 1)
        copies = _Copies(draft, change, _digest(values))
        if not copies.has_seen(version):
            rows.note_schema(draft.collection(change.collection), change.schema, version.emitted, change.provenance)
            copies.add(values, version)


def _remove(draft: Draft, change: KeylessChange, values: Values) -> None:
    version = _half(change.version, 0)
    # A row that was last written before a column was added is stored without that column.
    shapes = [draft.schema(known).by_name for known in reversed(draft.collection(change.collection).fingerprints)]
    forms = [values, *({column: values[column] for column in values if column in shape} for shape in shapes)]
    candidates = [_Copies(draft, change, digest) for digest in dict.fromkeys(map(_digest, forms))]
    if any(copies.has_seen(version) for copies in candidates):
        return
    if present := next((copies for copies in candidates if copies.count), None):
        present.remove(version)
        return
    item = change.provenance.item
    message = (
        f"{change.collection} has no key, and the index holds no row equal to the one that was changed or deleted, "
        "so an outdated row may remain. Give the table a primary key, or take a new snapshot."
    )
    draft.put_reject(item, to_json(Reject(item, "unmatched_row", message)))


def _half(version: Version, half: int) -> Version:
    """An update removes and then adds, perhaps the same content."""
    return replace(version, position=(*version.position, half)) if version.position and not version.read else version

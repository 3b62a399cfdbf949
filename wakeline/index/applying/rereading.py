"""The changes that come before and after the rows, when a table is read whole from its database."""

import numpy as np

from wakeline.domain.change import Hold, Noted, Outdate, Relate, Reshape, Retain
from wakeline.domain.entry import Cause, Kind, SchemaChange
from wakeline.domain.names import hashes, positions_in
from wakeline.index.applying.draft import Draft
from wakeline.index.applying.rows import Rows

Description = Reshape | Relate | Hold | Outdate | Noted


def describe(draft: Draft, rows: Rows, change: Description) -> None:
    collection, provenance = draft.collection(change.collection), change.provenance
    if isinstance(change, Reshape):
        rows.passes(collection.name, change.schema, {})  # Raises if the config cannot work for this table.
        if collection.dropped:  # It is another table of that name, and has no past to differ from.
            collection.fingerprint = None
        collection.loading |= not collection.fingerprints
        rows.note_schema(collection, change.schema, 0, provenance, change.renamed)
        collection.polled, collection.held, collection.outdated = change.polled, None, None
        about, scanner = (change.description, change.notes), rows.rules.of(change.collection).scanner
        collection.description, collection.notes = scanner.redacted(about) if scanner else about
    elif isinstance(change, Relate):
        lost = (key for key in collection.references if key not in change.references)
        collection.former_references += tuple((draft.now, key) for key in lost)
        collection.references = change.references
    elif isinstance(change, Hold):
        collection.held = change.reason
    elif isinstance(change, Outdate):
        collection.outdated = change.reason
    else:
        fingerprint, diff = collection.fingerprint, [{"change": change.change}]
        draft.put_schema_change(
            SchemaChange(collection.name, fingerprint, fingerprint, diff, provenance.position, provenance.committed_at)
        )


def retain(draft: Draft, change: Retain) -> None:
    """A rejected row keeps the version that the index has."""
    collection = draft.collection(change.collection)
    if collection.loading:
        collection.since, collection.loading = change.provenance.committed_at or draft.now, False
    if change.rejected or collection.records != len(change.kept):
        for batch in draft.records(change.collection):
            absent = positions_in(change.kept, hashes(entry.id for entry in batch)) < 0
            for at in np.flatnonzero(absent).tolist():
                if batch[at].id not in change.rejected:
                    draft.remove(batch[at], Cause.SWEEP, change.provenance)
    withdraw_rejects(draft, change.collection, but=change.rejected)


def withdraw_rejects(draft: Draft, collection: str, but: frozenset[str] = frozenset()) -> None:
    """Those of a table that is read directly, whose items are its records' ids."""
    prefix = draft.reject_id(f"{collection}/")
    for batch in draft.latest.scan(Kind.REJECT) if draft.progress.rejects else ():
        past = [entry for entry in batch if entry.id.startswith(prefix) and entry.item not in but]
        draft.prefetch(entry.id for entry in past)
        for entry in past:
            draft.put_reject(str(entry.item), None)

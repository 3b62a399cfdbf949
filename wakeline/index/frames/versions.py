"""Which of the log's entries are versions of records. A few numbers for each entry are all that is held at once."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import polars as pl

from wakeline.domain.document import is_documents
from wakeline.domain.entry import Cause, Entry, Kind
from wakeline.domain.names import short_hash
from wakeline.domain.values import to_sorted_json
from wakeline.index.frames.hindsight import Hindsight, Span, spelled
from wakeline.index.frames.history import gathered
from wakeline.index.frames.past import happened
from wakeline.index.lance import quoted
from wakeline.index.log.table import Log, Trim, TrimmedMeanwhile

_LISTED_IDS = 200
_FIRST_BATCH, _LARGEST_BATCH, _BATCH_CHARACTERS = 256, 20_000, 16_000_000
_SCANNED = ("seq", "id", "collection", "fingerprint", "deleted")
_OUTLINE = {"seq": pl.Int64, "record": pl.UInt64, "table": pl.UInt32, "shape": pl.UInt64, "deleted": pl.Boolean}
_SEQ, _RECORD, _DELETED, _BEFORE = map(pl.col, ("seq", "record", "deleted", "before"))
_FOLLOWS_A_ROW = ((_RECORD.shift() == _RECORD) & ~_DELETED.shift()).fill_null(False)
"""Among entries in the order of record and place."""


def versions(sight: Hindsight, span: Span) -> pl.DataFrame:
    """In the log's order: each one's `seq` and `op`, and the entry `before` it, unless it is an insert."""
    log = sight.snapshot.history.log
    trim = log.trimmed()

    def whole() -> pl.DataFrame:
        found = _versions(sight, span, trim)
        if log.trimmed().horizon != trim.horizon:
            raise TrimmedMeanwhile()
        return found

    return sight.snapshot.remembered((span, trim.horizon), whole)


def _versions(sight: Hindsight, span: Span, trim: Trim) -> pl.DataFrame:
    log, names = sight.snapshot.history.log, span.collections
    entries, wanted = _entries(sight, span, trim)
    entries = entries.sort("record", "seq")
    if limited := [at for at, name in enumerate(names) if sight.snapshot.hides_rows(name)]:
        tested = entries.filter(pl.col("table").is_in(limited) & ~_DELETED).sort("table", "seq")["seq"]
        entries = _without(entries, pl.Series(list(_refused(sight, tested)), dtype=pl.Int64))
    # Under one schema, the writer logs no entry that changes nothing. Hidden columns undo that.
    partial = [
        at for at, n in enumerate(names) if span.columns or sight.hides_columns(n) or is_documents(sight.schema(n))
    ]
    doubtful = pl.col("table").is_in(partial) | (pl.col("shape") != pl.col("shape").shift())
    op = (
        pl.when(_DELETED).then(pl.lit("delete")).when(_FOLLOWS_A_ROW).then(pl.lit("update")).otherwise(pl.lit("insert"))
    )
    found = entries.select(
        "seq",
        before=pl.when(_FOLLOWS_A_ROW).then(_SEQ.shift()),
        op=op.cast(pl.Enum(["insert", "update", "delete"])),
        doubtful=doubtful & _FOLLOWS_A_ROW & ~_DELETED,
    ).filter(_BEFORE.is_not_null() | (pl.col("op") == "insert"))
    found = found if wanted is None else found.filter(_SEQ.is_in(wanted.implode()))
    pairs = found.filter("doubtful")
    seqs = pl.concat([pairs["seq"], pairs["before"]]).unique().sort()
    read = (entry for batch in _batches(log, seqs) for entry in batch)
    digests = np.fromiter((short_hash(to_sorted_json(spelled(sight.watched(e, span.columns)))) for e in read), np.int64)
    own, earlier = (digests[seqs.search_sorted(pairs[side]).to_numpy()] for side in ("seq", "before"))
    return found.filter(~_SEQ.is_in(pairs["seq"].filter(own == earlier).implode())).drop("doubtful").sort("seq")


def _entries(sight: Hindsight, span: Span, trim: Trim) -> tuple[pl.DataFrame, pl.Series | None]:
    """All entries of the records that changed in the span, and the places of those within it, unless that is all."""
    log, names = sight.snapshot.history.log, span.collections
    if not names:
        return pl.DataFrame(schema=_OUTLINE), None
    where = f"kind = '{Kind.RECORD}' AND cause != '{Cause.CONFIRM}' AND seq <= {sight.snapshot.seq}"
    for name in names:
        where += f" AND (seq > {floor} OR collection != {quoted(name)})" if (floor := sight.floor(name)) else ""
    whose = _among("collection", names) if span.id is None else _among("id", [span.id])
    within = [happened(sign, moment) for sign, moment in ((">=", span.since), ("<=", span.until)) if moment is not None]
    within += [] if span.transaction is None else [f"`transaction` = {quoted(span.transaction)}"]
    # What came before an entry from beyond the horizon may be gone, so it serves only as what came before the next.
    within += [f"(seq > {trim.floor} OR {happened('>=', trim.horizon)})"] if trim.horizon else []
    changed = _outline(log, " AND ".join([whose, where, *within]), names)
    if not within or changed.is_empty():
        return changed, None
    if len(few := changed.unique("record")["seq"]) <= _LISTED_IDS:
        whose = _among("id", [entry.id for entry in log.take(few.to_list())])
    else:
        whose = _among("collection", [names[at] for at in changed["table"].unique()])
    return _outline(log, f"{whose} AND {where}", names).join(changed, "record", "semi"), changed["seq"]


def _among(column: str, texts: Sequence[str]) -> str:
    return f"{column} IN ({', '.join(map(quoted, texts))})"


def _outline(log: Log, where: str, names: Sequence[str]) -> pl.DataFrame:
    table = pl.col("collection").cast(pl.Enum(names)).to_physical().cast(pl.UInt32)
    fields = (
        _SEQ,
        pl.col("id").hash().alias("record"),
        table.alias("table"),
        pl.col("fingerprint").hash().alias("shape"),
    )
    parts = (pl.DataFrame(part).select(*fields, _DELETED) for part in gathered(log.scan(where, _SCANNED)))
    return pl.concat([pl.DataFrame(schema=_OUTLINE), *parts])


def _refused(sight: Hindsight, seqs: pl.Series) -> Iterator[int]:
    for batch in _batches(sight.snapshot.history.log, seqs):
        for name, group in groupby(batch, lambda entry: str(entry.collection)):
            admitted = sight.snapshot.admits(name, own := list(group))
            yield from (entry.seq for entry, is_seen in zip(own, admitted, strict=True) if not is_seen)


def _without(entries: pl.DataFrame, refused: pl.Series) -> pl.DataFrame:
    """Their deletes go too. A record that was hidden at the last stays hidden once it is deleted."""
    entries = entries.filter(~_DELETED | _FOLLOWS_A_ROW).with_columns(refused=_SEQ.is_in(refused.implode()))
    entries = entries.with_columns(refused=pl.when(_DELETED).then(pl.col("refused").shift()).otherwise("refused"))
    return entries.filter(~pl.col("refused") & ~pl.col("refused").last().over("record"))


def _batches(log: Log, seqs: pl.Series) -> Iterator[list[Entry]]:
    done, size = 0, _FIRST_BATCH
    while batch := log.take(seqs[done : done + size].to_list()):
        yield batch
        done += len(batch)
        characters = 1 + sum(len(entry.body or "") for entry in batch)
        size = max(1, min(_LARGEST_BATCH, 4 * size, size * _BATCH_CHARACTERS // characters))

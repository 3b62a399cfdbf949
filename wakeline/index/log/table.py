"""The log's table: durable, and the truth from which every view is made. Only retention and a purge alter it."""

import datetime as dt
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct
from msgspec.structs import replace

from wakeline.domain.entry import Entry
from wakeline.domain.errors import Unavailable, WakelineError
from wakeline.index import lance
from wakeline.index.log.places import Places

KEEP_VERSIONS = dt.timedelta(minutes=1)
"""Readers take the newest version for each read, so none holds an old one for long."""
_READ_AT_ONCE = 20_000
_REMOVED_AT_ONCE = 50_000
_SMALL_FRAGMENT = 2048
_TRIM = b"wakeline:trim"


class Trim(Struct, frozen=True):
    """What the log no longer has. It is in the table's metadata, and is written before anything is removed."""

    horizon: int = 0
    """Versions of records that had been replaced by this time may be gone."""
    floor: int = 0
    """The index can be read as it was at this place in the log, and at no earlier one."""
    reach: int = 0
    """As `floor`, but for how far sources had come, too. A reader of the whole log must go on to here."""
    purges: int = 0
    """Rises with every purge. A view or cache from before may hold what was erased."""
    removed: int = 0
    edits: int = 0
    underway: int = 0
    """During an edit `removed` is out of date, and this is the head at which the edit began."""


_read_trim = msgspec.json.Decoder(Trim).decode


class TrimmedMeanwhile(Unavailable):
    def __init__(self) -> None:
        super().__init__("Old entries were removed from the index during this call.", "Send it again.")


class Log:
    """Entries numbered from 1. Threads may share an instance to read; an edit needs one of its own."""

    def __init__(self, folder: Path) -> None:
        table = lance.despite_tearing(folder, lambda: lance.open_table(folder))
        if table is None:
            raise WakelineError(
                f"The index's log at {folder} is missing.",
                "Restore it from a copy, or delete the index's folder and sync again.",
            )
        self._folder, self._table = folder, table
        self._trim = Trim()
        self._places: Places | None = Places()

    @staticmethod
    def create(folder: Path) -> None:
        if lance.despite_tearing(folder, lambda: lance.open_table(folder)) is None:
            lance.create_table(folder, lance.ENTRY_SCHEMA)

    def head(self) -> int:
        """The newest entry's number."""
        self._refresh()
        while True:
            # Another thread may move the table on between two calls, so the count stands between two equal trims.
            before, rows, trim = self._trim, int(self._table.count_rows()), self.trimmed()
            if trim.underway:
                return self._highest(trim.underway)
            if trim == before:
                return rows + trim.removed

    def trimmed(self) -> Trim:
        """As of the last read, so it costs none."""
        noted = (self._table.schema.field("seq").metadata or {}).get(_TRIM)
        trim = self._trim = _read_trim(noted) if noted else Trim()
        return trim

    def append(self, entries: Sequence[Entry]) -> None:
        """All of the entries are on disk when this returns. After a crash, all or none are."""
        rows = lance.to_arrow(entries)
        with _writing():
            self._table.add(rows)

    def copy(self, source: "Log", after: int, upto: int) -> None:
        """Append another log's entries as they are. `adopt` must follow the last of them."""
        for rows in filter(len, source.read_columns(after, upto, lance.ENTRY_COLUMNS)):
            with _writing():
                self._table.add(rows.cast(lance.ENTRY_SCHEMA))

    def graft(self, rows: pa.Table, trim: Trim | None = None) -> None:
        """Append another log's next entries, in order. If they have gaps, this is an edit, and needs its `trim`."""
        with _writing():
            head = self.head()
            if trim:
                self._note(replace(trim, underway=max(1, head)))
            self._table.add(rows.cast(lance.ENTRY_SCHEMA))
        if trim:
            self.settle()

    def adopt(self, trim: Trim, head: int) -> None:
        with _writing():
            self._note(replace(trim, underway=0, removed=head - self.count()))

    def read(self, after: int, upto: int, where: str = "true") -> Iterator[list[Entry]]:
        """The entries numbered above `after`, in order and in batches, of which none is empty."""
        for start in range(after, upto, _READ_AT_ONCE):
            self._refresh()
            span = f"seq > {start} AND seq <= {min(start + _READ_AT_ONCE, upto)} AND {where}"
            if entries := [entry for batch in lance.select(self._table, span) for entry in batch]:
                yield sorted(entries, key=attrgetter("seq"))

    def read_columns(self, after: int, upto: int, columns: Sequence[str], where: str = "true") -> Iterator[pa.Table]:
        """As `read`, but left in Arrow, and a batch may be empty. `columns` must include `seq`."""
        for start in range(after, upto, _READ_AT_ONCE):
            self._refresh()
            span = f"seq > {start} AND seq <= {min(start + _READ_AT_ONCE, upto)} AND {where}"
            yield self._table.search().where(span).select(list(columns)).limit(None).to_arrow().sort_by("seq")

    def read_newest(self, after: int, upto: int, columns: Sequence[str]) -> pa.Table:
        """A few entries up to a `head` just taken, without a scan of the whole log's numbers if they lie in order."""
        offset = max(0, after - self._trim.removed)
        rows = self._table.search().select(list(columns)).offset(offset).limit(upto - after).to_arrow()
        if rows["seq"].to_pylist() == list(range(after + 1, upto + 1)):
            return rows
        return pa.concat_tables(self.read_columns(after, upto, columns))

    def take(self, seqs: Sequence[int]) -> list[Entry]:
        """These entries, in this order."""
        if len(found := self.find(seqs)) < len(seqs):
            raise TrimmedMeanwhile()
        return found

    def find(self, seqs: Sequence[int]) -> list[Entry]:
        """Those of them that the log still has. They are fetched by their places, which compaction may shuffle."""
        if not (wanted := sorted(set(seqs))):
            return []
        self._refresh()
        found = {e.seq: e for e in lance.entries(self._table.take_offsets(self._placed().of(wanted)).to_arrow())}
        if missing := ",".join(str(seq) for seq in wanted if seq not in found):
            moved = {e.seq: e for batch in lance.select(self._table, f"seq IN ({missing})") for e in batch}
            if moved:
                found, self._places = found | moved, None
        return [found[seq] for seq in seqs if seq in found]

    def scan(self, where: str, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """In one pass, and in no promised order."""
        self._refresh()
        return lance.batches(self._table, where, columns)

    def count(self, where: str | None = None) -> int:
        self._refresh()
        return int(self._table.count_rows(where))

    def unmerged(self) -> int:
        """About how many appends have been made since the last compaction."""
        stats = self._table.stats()
        return max(0, int(stats["fragment_stats"]["num_fragments"] - stats["num_rows"] // _SMALL_FRAGMENT) - 1)

    def compact(self, *, lightly: bool = False) -> None:
        """`lightly` merges only the smallest fragments, and so leaves no second copy of the others behind."""
        self._refresh()
        options = {"target_rows_per_fragment": _SMALL_FRAGMENT} if lightly else {}
        lance.compact(self._table, KEEP_VERSIONS, **options)

    def prune(self) -> None:
        self._refresh()
        lance.prune(self._table, KEEP_VERSIONS)

    def edit(self, trim: Trim, removed: Sequence[int] = (), replaced: Iterable[Sequence[Entry]] = ()) -> None:
        """Beside appends, if need be. The first entry stays, as cursors are sealed with it, and so does the newest."""
        with _writing():
            head = self.head()
            self._note(replace(trim, underway=head))
            for entries in replaced:
                self._table.merge_insert("seq").when_matched_update_all().execute(lance.to_arrow(entries))
            for start in range(0, len(removed), _REMOVED_AT_ONCE):
                listed = ",".join(map(str, removed[start : start + _REMOVED_AT_ONCE]))
                self._table.delete(f"seq > 1 AND seq < {head} AND seq IN ({listed})")
        self.settle()

    def blank(self, where: str) -> None:
        """Take the body out of these entries."""
        with _writing():
            if self.count(where := f"body IS NOT NULL AND {where}"):
                self._table.update(where, values={"body": None})

    def settle(self) -> None:
        """End an edit, also one that a crash has cut short."""
        self._refresh()
        if (trim := self.trimmed()).underway:
            with _writing():
                self._note(replace(trim, underway=0, removed=self._highest(trim.underway) - self._table.count_rows()))

    def shred(self, wait: float) -> None:
        """Leave no file that holds what was edited out. Nothing else may write; readers get `wait` seconds to end."""
        with _writing():
            self._refresh()
            lance.compact(self._table, KEEP_VERSIONS, materialize_deletions_threshold=0.0)
            time.sleep(wait)
            lance.prune(self._table, dt.timedelta(0), strays=True)

    def _refresh(self) -> None:
        try:
            lance.despite_tearing(self._folder, self._table.checkout_latest)
        except RuntimeError as error:  # A reader that may not remove a torn manifest keeps the version that it has.
            if "corrupt file" not in str(error):
                raise

    def _note(self, trim: Trim) -> None:
        noted = msgspec.json.encode(replace(trim, edits=self.trimmed().edits + 1))
        self._table.update_field_metadata({"path": "seq", "metadata": {_TRIM.decode(): noted.decode()}})

    def _highest(self, at_least: int) -> int:
        batches = lance.batches(self._table, f"seq >= {at_least}", ["seq"])
        return max((int(pc.max(batch["seq"]).as_py()) for batch in batches if len(batch)), default=0)

    def _placed(self) -> Places:
        places, edits = self._places, self._trim.edits
        if places is None or places.edits != edits:
            seqs = self._table.search().select(["seq"]).limit(None).to_arrow()["seq"].to_numpy()
            places = self._places = Places(edits, seqs)
        return places


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:
        remedy = "Check the disk's free space and permissions, then start again. Nothing is lost."
        raise WakelineError(f"The index's log cannot be written: {error}.", remedy) from None

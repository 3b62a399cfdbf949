"""The newest entry of every id: an indexed LanceDB table, plus the log's tail in memory.

A table that is upserted on every commit grows slow to read, so the tail is folded into it only now and then.
"""

import datetime as dt
import shutil
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa
from lancedb.index import BTree
from msgspec.json import decode
from msgspec.structs import replace

from wakeline.domain.entry import Entry, Kind
from wakeline.domain.names import short_hash
from wakeline.index import lance
from wakeline.index.damage import DamagedView
from wakeline.index.log.purged import PURGED, purged_id
from wakeline.index.log.table import Log
from wakeline.index.pins import Pin, is_pinned

T = TypeVar("T")

# A lookup goes by the hash of the id, which is short and holds none of the user's text.
_SCHEMA = lance.ENTRY_SCHEMA.append(pa.field("slot", pa.int64()))
_LOOKED_UP = ("kind", "id", "body", "deleted", "fingerprint", "stamp")
_MARK = "view:latest"
_TAIL_ENTRIES = 60_000
_TAIL_CHARACTERS = 32_000_000
_LONGEST_READ = dt.timedelta(minutes=15)
_CATALOG = f"kind NOT IN ('{Kind.RECORD}', '{Kind.REJECT}', '{Kind.STATE}', 'view')"


def _reached(table: lance.Table | None) -> int:
    marks = lance.select(table, f"slot = {short_hash(_MARK)} AND kind = 'view'") if table is not None else ()
    return next((entry.seq for batch in marks for entry in batch), 0)


def _sound(batches: Iterable[T]) -> Iterator[T]:
    try:
        yield from batches
    except Exception as error:  # Damage shows as anything.
        raise DamagedView("latest") from error


def _opened(folder: Path) -> tuple[lance.Table | None, int]:
    """With how far it has come. The log stands in for one that cannot be opened."""
    try:
        table = lance.open_table(folder)
        return table, _reached(table)
    except Exception:  # noqa: BLE001 - damage shows as anything
        return None, 0


class Folded:
    """The table as it is now, without the log's tail. It can be read for `_LONGEST_READ`."""

    def __init__(self, folder: Path) -> None:
        self._pin = Pin(folder)
        self._table, self.seq = _opened(folder)

    def records(self, collection: str, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Raises `DamagedView`."""
        if self._table is not None:
            where = f"kind = '{Kind.RECORD}' AND NOT deleted AND collection = {lance.quoted(collection)}"
            yield from _sound(lance.batches(self._table, where, columns))

    def catalog_entries(self, log: Log, upto: int) -> Iterator[Entry]:
        """All but records, rejects and states, up to exactly that place. Of an id's entries, the later is the newer."""
        reached = self.seq if self.seq <= upto else 0
        try:
            folded = list(_sound(lance.select(self._table, _CATALOG))) if reached else []
        except DamagedView:
            folded, reached = [], 0
        for batch in chain(folded, log.read(reached, upto, _CATALOG)):
            yield from batch


class Latest:
    """Safe to read from any thread while one thread extends it and one folds it."""

    def __init__(self, folder: Path, log: Log, *, writer: bool = False) -> None:
        self._folder, self.log, self._writes = folder, log, writer
        self._pin = None if writer else Pin(folder)
        self._has_old_versions = writer
        self._lock = threading.Lock()
        self._tail: dict[str, Entry] = {}
        self._characters = 0
        self._table, self.seq = _opened(folder)
        self._folded = self.seq
        if self.seq > log.head():  # The log was restored from an older copy.
            self._table, self._folded, self.seq = None, 0, 0
        if writer and self._table is None:
            shutil.rmtree(folder, ignore_errors=True)
        self._purged: set[str] = set()
        if log.trimmed().purges:
            found = log.scan(f"deleted AND key IS NULL AND contains(id, '{PURGED}')", ["id"])
            self._purged = {entry_id for batch in found for entry_id in batch["id"].to_pylist()}
        self.catch_up()

    def catch_up(self) -> None:
        """Read the log up to its head, and further if entries that later ones replace were trimmed meanwhile."""
        while True:
            head = self.log.head()
            for entries in self.log.read(self.seq, head):
                self.extend(entries)
                if self._writes and self.fullness >= 1:
                    self.fold()
            if self.log.trimmed().reach <= head:
                return

    @property
    def fullness(self) -> float:
        """At 1 the tail is due to be folded."""
        return max((self.seq - self._folded) / _TAIL_ENTRIES, self._characters / _TAIL_CHARACTERS)

    def extend(self, entries: Sequence[Entry]) -> None:
        with self._lock:
            self._tail.update({entry.id: entry for entry in entries})
            self._characters += sum(len(entry.body or "") for entry in entries)
            self._purged.update(entry.id for entry in entries if entry.key is None and PURGED in entry.id)
            self.seq = entries[-1].seq

    def get(self, ids: Collection[str], *, whole: bool = False) -> dict[str, Entry]:
        """Deleted ones too. Unless `whole`, only the fields in `_LOOKED_UP` are sure to be set: each costs a read."""
        with Pin(self._folder):
            found = self._get(ids, whole)
            if self._purged:
                stand_ins = {alias: i for i in ids if i not in found and (alias := purged_id(i)) in self._purged}
                for alias, entry in self._get(stand_ins, whole).items():
                    found[stand_ins[alias]] = replace(entry, id=stand_ins[alias])
        return found

    def _get(self, ids: Collection[str], whole: bool) -> dict[str, Entry]:
        with self._lock:
            table, tail = self._table, self._tail
            found = {entry_id: tail[entry_id] for entry_id in ids if entry_id in tail}
        if table is not None and len(found) < len(ids):
            slots = ",".join([str(short_hash(entry_id)) for entry_id in ids if entry_id not in found])
            for batch in _sound(
                lance.select(table, f"slot IN ({slots})", lance.ENTRY_COLUMNS if whole else _LOOKED_UP)
            ):
                found |= {entry.id: entry for entry in batch if entry.id in ids and entry.id not in found}
        return found

    def scan(self, kind: Kind, collection: str | None = None, *, deleted: bool = False) -> Iterator[list[Entry]]:
        """The entries of a kind as they stand now, in batches. `deleted` adds the deleted ones."""
        where = f"kind = '{kind}'" + ("" if deleted else " AND NOT deleted")
        if collection is not None:
            where += f" AND collection = {lance.quoted(collection)}"
        with Pin(self._folder):
            with self._lock:
                table, tail = self._table, dict(self._tail)
            for batch in _sound(lance.select(table, where)) if table is not None else ():
                yield [entry for entry in batch if entry.id not in tail]
        recent = [
            entry
            for entry in tail.values()
            if entry.kind == kind and collection in (None, entry.collection) and (deleted or not entry.deleted)
        ]
        for start in range(0, len(recent), 4096):
            yield recent[start : start + 4096]

    def state(self, source: str) -> dict[str, Any]:
        """What a source's connector needs in order to resume."""
        entries = (entry for batch in self.scan(Kind.STATE) for entry in batch if entry.source == source)
        return {str(entry.key): decode(entry.body or "null") for entry in entries}

    def fold(self, blanked: str | None = None) -> None:
        """Move the tail into the table. The same commit records how far the table has come.

        The entries that match `blanked` lose their bodies.
        """
        with self._lock:
            entries, seq, characters = list(self._tail.values()), self.seq, self._characters
        if not entries and blanked is None:
            return
        entries.append(Entry("view", _MARK, "", None, seq=seq))
        rows = lance.to_arrow(entries).append_column("slot", pa.array([short_hash(entry.id) for entry in entries]))
        # A handle of its own, so that reads under way keep the version that matches their copy of the tail.
        table = lance.open_table(self._folder)
        if _reached(table) < self._folded:  # It was deleted, and the tail alone would pass for all.
            raise DamagedView("latest")
        if table is None:
            table = lance.create_table(self._folder, _SCHEMA)
        table.merge_insert(["slot", "id"]).when_matched_update_all().when_not_matched_insert_all().execute(rows)
        if blanked is not None:
            table.update(blanked, values={"body": None})
        if not table.list_indices():
            table.create_index("slot", config=BTree())
        lance.compact(table, _oldest_in_use(table))
        with self._lock:
            self._table, self._folded = table, seq
            self._tail = {entry.id: entry for entry in self._tail.values() if entry.seq > seq}
            self._characters -= characters
        self._has_old_versions = True
        self.prune()

    def prune(self) -> None:
        """Each old version may be a whole copy, so they go as soon as nothing reads. Not beside a `fold`."""
        if self._has_old_versions and self._table is not None and not is_pinned(self._folder):
            lance.prune(self._table, dt.timedelta(0))
            self._has_old_versions = False


def _oldest_in_use(table: lance.Table) -> dt.timedelta:
    """The age of the oldest version that a reader may still hold: the one that was newest `_LONGEST_READ` ago."""
    now = dt.datetime.now(dt.UTC)
    ages = (now - version["timestamp"].astimezone(dt.UTC) for version in table.list_versions())
    return min((age for age in ages if age > _LONGEST_READ), default=_LONGEST_READ) + dt.timedelta(minutes=1)

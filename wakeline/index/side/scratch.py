"""A text view in a private temporary folder."""

import math
import secrets
import sys
import weakref
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import tantivy

from wakeline.domain.names import short_hash
from wakeline.index.frames.snapshot import Hashes
from wakeline.index.side.private import private_folder
from wakeline.index.side.seeding import copy_commit
from wakeline.index.text.schema import MARK
from wakeline.index.text.sections import Section
from wakeline.index.text.view import Mark, TextSnapshot, TextWriter, inverse_frequency
from wakeline.index.vectors.view import EXACT_UP_TO

_REMOVED_AT_ONCE = 2000


class SideSnapshot(TextSnapshot):
    """What was deleted from it counts for nothing, as that may be most of it."""

    counted_exactly = math.inf

    def __init__(self, searcher: tantivy.Searcher, texts: Hashes | None, ever: Iterable[str]) -> None:
        """`ever` has every collection that the view has held."""
        super().__init__(searcher)
        self.texts = texts
        self._written = searcher.doc_freq("slot", MARK) + sum(searcher.doc_freq("collection", name) for name in ever)

    def correction(self, value: str) -> float:
        live = inverse_frequency(self.frequency(value), self.searcher.num_docs)
        return live / inverse_frequency(self.searcher.doc_freq("body", value), self._written)


class Scratch:
    """The folder goes when this is closed or forgotten. The snapshots that it gave stay readable."""

    def __init__(self, seed: Path | None = None, collections: Iterable[str] = ()) -> None:
        """It starts as the view at `seed`, if that can be copied. `collections` are all that that ever held."""
        undoing = ExitStack()
        self.close = weakref.finalize(self, undoing.close)
        self.close.atexit = False  # It may be in use then. Its owner stops that first.
        private = undoing.enter_context(private_folder())
        (folder := private / "text").mkdir()  # Within, as a writer may make its folder anew with any mode.
        is_seeded = seed is not None and copy_commit(seed, folder)
        self._writer, self._ever = TextWriter(folder, sys.maxsize), set(collections)
        undoing.callback(self._writer.close)
        self._texts: Hashes | None = None if is_seeded else np.empty((0, 2), np.int64)
        """Each passage's slot and text hash, while they are known and few."""
        self.is_changed = True

    @property
    def committed(self) -> TextSnapshot:
        return self._writer.snapshot

    def add(self, records: Sequence[list[Section]], digests: Sequence[int]) -> None:
        for sections, digest in zip(records, digests, strict=True):
            self._writer.add(sections, digest)
            self._ever.add(sections[0].collection)
            self.is_changed = True
        if self._texts is not None:
            held = ((short_hash(section.id), section.passages) for sections in records for section in sections)
            texts = [(slot, passage.text_hash) for slot, passages in held for passage in passages if passage.text_hash]
            self._texts = np.concatenate([self._texts, np.array(texts, np.int64).reshape(-1, 2)])
            self._texts = self._texts if len(self._texts) <= EXACT_UP_TO else None

    def remove(self, slots: Hashes) -> None:
        for at in range(0, len(slots), _REMOVED_AT_ONCE):
            self._writer.remove_hashed(slots[at : at + _REMOVED_AT_ONCE].tolist())
        if len(slots):
            self._forget(slots)

    def drop(self, collection: str, slots: Hashes) -> None:
        self._writer.drop(collection)
        self._forget(slots)

    def commit(self, dictionary: tuple[str, ...], outdated: dict[str, str]) -> TextSnapshot:
        # In a generation of its own, no serial is taken for one that the live view has had embedded.
        self._writer.commit(Mark(secrets.token_hex(8), recipe="side", dictionary=dictionary, outdated=outdated))
        self.is_changed = False
        texts = None if self._texts is None else np.unique(self._texts[:, 1])
        return SideSnapshot(self.committed.searcher, texts, self._ever)

    def _forget(self, slots: Hashes) -> None:
        self.is_changed = True
        if self._texts is not None:
            self._texts = self._texts[~np.isin(self._texts[:, 0], slots)]

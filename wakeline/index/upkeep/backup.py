"""A copy of an index that may be being written. It has all that cannot be made again without sources or a model."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import numpy as np

from wakeline.domain.errors import Unavailable
from wakeline.index import generations
from wakeline.index.folder import FORMAT, IndexFolder, Manifest, new_edition, sync_path
from wakeline.index.inbox import Inbox
from wakeline.index.log.purged import UNFINISHED, unfinished_mark
from wakeline.index.log.table import Log
from wakeline.index.vectors.array import VectorArray
from wakeline.index.vectors.view import VectorWriter, model_folder, read_coverage

Watcher = Callable[[str, int, int], None]
"""Is told a job, how much of it is done, and how much is left."""

_AT_ONCE = 20_000


def back_up(index: IndexFolder, to: Path, watcher: Watcher) -> tuple[int, int]:
    """Into an empty folder. Gives the log's last entry and the number of vectors."""
    copy, log, vectors = IndexFolder(to), Log(index.log), 0
    log.head()
    purges = log.trimmed().purges
    _require_no_purge(index)
    with generations.held(index) as views:
        manifest = views.manifest()
        if manifest.model:
            vectors = _copy_vectors(model_folder(views, manifest.model), model_folder(copy, manifest.model), watcher)
    head = _copy_log(log, Inbox(index), copy, watcher)
    _require_no_purge(index)
    log.head()
    if log.trimmed().purges != purges:
        raise Unavailable("A purge ran meanwhile, and the copy may have held what it erased.", "Back up again.")
    for path in [*to.rglob("*"), to]:
        sync_path(path)
    copied = Manifest(FORMAT, manifest.model, index.id(), edition=new_edition())
    copy.write_manifest(copied)  # Last: it makes this an index.
    sync_path(to)
    return head, vectors


def _require_no_purge(index: IndexFolder) -> None:
    if unfinished_mark(index).exists():
        raise Unavailable(UNFINISHED, "Let it end, or run it again, and then back up.")


def _copy_log(log: Log, inbox: Inbox, folder: IndexFolder, watcher: Watcher) -> int:
    """As a view follows it, and not from one version of its table, which would not outlast a long copy."""
    Log.create(folder.log)
    copy, done = Log(folder.log), 0

    def copy_to(head: int) -> int:
        for start in range(done, head, _AT_ONCE):
            watcher("Copying the log", start, head - start)
            copy.copy(log, start, min(head, start + _AT_ONCE))
        return head

    while True:
        done = copy_to(log.head())
        # Each accepted push is then in the inbox's copy or the log's, and the log has none that the inbox never saw.
        head, had_inbox = log.head(), inbox.exists()
        with inbox.copying(folder.inbox) if had_inbox else nullcontext():
            head = log.head() if had_inbox else head
        done = copy_to(head)
        if (trim := log.trimmed()).reach <= head:  # Else something that was still newest at `head` may be missing.
            copy.adopt(trim, head)
            return head


def _copy_vectors(folder: Path, to: Path, watcher: Watcher) -> int:
    """Rows of the flat copy never change. The table and its index are made from them again."""
    coverage = read_coverage(folder)
    place, dimensions = folder / coverage.table, len(coverage.probe)
    if not (rows := coverage.rows_in_copy(folder)):
        return 0
    array, copy = VectorArray(place, dimensions), VectorWriter(to, np.array(coverage.probe, np.float32))
    for start in range(0, rows, _AT_ONCE):
        watcher("Copying vectors", start, rows - start)
        hashes, vectors = array.read(np.arange(start, min(rows, start + _AT_ONCE)))
        copy.append(hashes.tolist(), vectors, "", [])
    watcher("Copying vectors", rows, 0)
    return rows

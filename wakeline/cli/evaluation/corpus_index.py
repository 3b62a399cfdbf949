"""An index of a set's corpus, made as that of any dropped file is, and never in an index of other data."""

import hashlib
import shutil
import signal
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from wakeline.cli.sources import connector_opener
from wakeline.cli.syncing import sync_sources
from wakeline.cli.workspace import Workspace
from wakeline.config import SourceConfig
from wakeline.domain.errors import UsageError, WakelineError
from wakeline.domain.model import DEFAULT_MODEL
from wakeline.flows.pipeline import Opener
from wakeline.index.folder import IndexFolder
from wakeline.index.inbox import Inbox
from wakeline.index.records.catalog import Catalog
from wakeline.ranking.evaluation.beir import read_corpus

SOURCE = "evaluation"
_MARKER = "evaluation.sha256"
"""Says that `eval` made the index, and of which corpus."""


@contextmanager
def corpus_index(workspace: Workspace, corpus: Path, model: str | None, *, keep: bool) -> Iterator[None]:
    """With `keep`, in the workspace's own folder. Else the workspace is pointed at a temporary one."""
    documents = sum(1 for _ in read_corpus(corpus))
    workspace.config = workspace.config.model_copy(update={"storage": None})
    with TemporaryDirectory(prefix="wakeline-eval-") as temporary:
        if not keep:
            workspace.folder = IndexFolder(Path(temporary, "index"))
        _claim(workspace.folder, corpus)
        (drop := Path(temporary, SOURCE)).mkdir()
        shutil.copyfile(corpus, drop / corpus.name)
        opener = connector_opener(SOURCE, SourceConfig(url=str(drop)), workspace.config, workspace.folder)
        # A kept index only saves time. What model it had last must not change the figures.
        sync_once(workspace, {SOURCE: [opener]}, model or (None if workspace.config.embedding.model else DEFAULT_MODEL))
        _check_whole(workspace.folder, corpus, documents)
        yield


def sync_once(workspace: Workspace, sources: Mapping[str, Sequence[Opener]], model: str | None) -> None:
    """As `sync --once`, and then Ctrl-C interrupts again, for the work that follows."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        sync_sources(workspace, sources, model)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _claim(folder: IndexFolder, corpus: Path) -> None:
    marker = folder.path / _MARKER
    if (folder.exists() or folder.log.exists()) and not (marker.exists() and _holds_only_a_corpus(folder)):
        raise UsageError(
            f"The index at {folder.path} holds other data, and {corpus} would be written into it.",
            "Give --index a new folder, or leave it out. To measure that index, use a set with no corpus.jsonl.",
        )
    with corpus.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    with folder.locked():
        if marker.exists() and marker.read_text() != digest:
            _keep_only_vectors(folder)
        marker.write_text(digest)


def _holds_only_a_corpus(folder: IndexFolder) -> bool:
    return not Inbox(folder).exists() and set(Catalog.read(folder).sources) <= {SOURCE}


def _keep_only_vectors(folder: IndexFolder) -> None:
    """Another corpus leaves no trace in this one's statistics. Vectors are keyed by their text, so they stay valid."""
    vectors, later = folder.vectors, set(folder.path.glob("views-*"))
    (folder.path / "wakeline.json").unlink(missing_ok=True)
    if vectors != folder.vectors and vectors.exists():  # It has been reindexed.
        folder.views.mkdir(exist_ok=True)
        vectors.replace(folder.vectors)
    for path in {folder.log, *later, *folder.views.glob("*")} - {folder.vectors}:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)


def _check_whole(folder: IndexFolder, corpus: Path, documents: int) -> None:
    if (indexed := sum(collection.records for collection in Catalog.read(folder).live_collections())) != documents:
        raise WakelineError(
            f"{corpus} has {documents:,} documents, and {indexed:,} were indexed.",
            "Check the config's [tables] and [files]. With --index, `wakeline rejects` says what was refused.",
        )

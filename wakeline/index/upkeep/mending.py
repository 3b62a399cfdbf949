"""Clearing away what is damaged on disk, so that it is made again from the log, and wording the disk's faults."""

import logging
import secrets
import shutil
from pathlib import Path

from wakeline.domain.errors import WakelineError
from wakeline.index.damage import DamagedView
from wakeline.index.folder import IndexFolder, ModelChoice
from wakeline.index.upkeep import soundness
from wakeline.index.upkeep.soundness import is_of_storage
from wakeline.index.vectors.view import model_folder, new_table, read_coverage

__all__ = ["is_of_storage", "mend_views", "require_sound", "tidying_fault", "writing_fault"]

log = logging.getLogger(__name__)


def writing_fault(error: Exception) -> str:
    if isinstance(error, WakelineError):
        return str(error)
    if is_of_storage(error):
        return f"The index cannot be written ({error}). Check the disk's free space. Nothing is lost."
    return f"Writing the index failed ({_named(error)}). Opening it again mends a damaged view. Nothing is lost."


def tidying_fault(error: Exception) -> str:
    return f"Compaction failed ({_named(error)}). It is retried; queries slow down meanwhile. Check the disk's space."


def _named(error: Exception) -> str:
    """Other messages may quote a cell."""
    return str(error) if is_of_storage(error) or isinstance(error, WakelineError) else type(error).__name__


def mend_views(folder: IndexFolder, model: ModelChoice | None) -> bool:
    """True if any was damaged. No process may be writing them."""
    damaged = list(soundness.damaged(folder))
    for name, path in damaged:
        log.warning("%s It is being made again from the log.", DamagedView(name).cause)
        for part in path.parent.glob(f"{path.name}*"):
            shutil.rmtree(part) if part.is_dir() else part.unlink()
    return bool(model and _mend_vectors(model_folder(folder, model))) or bool(damaged)


def require_sound(folder: IndexFolder) -> None:
    """For a writer that has met a failure. It mends the views when it opens them again."""
    if not soundness.passes(soundness.read_table, folder.latest):
        raise DamagedView("latest")


def _mend_vectors(folder: Path) -> bool:
    """The table and its flat copy each make the other again, so only the loss of both costs any embedding."""
    coverage = read_coverage(folder)
    if not coverage.table or not (place := folder / coverage.table).exists():
        return False
    if not (has_copy := soundness.is_copy_sound(place, coverage)):
        log.warning("The flat copy of the index's vectors is damaged, and is being made again.")
        coverage.copied = 0
        coverage.save(folder)
        for file in filter(Path.is_file, list(place.iterdir())):  # Readers keep what they have mapped.
            file.unlink()
    if not (has_table := soundness.passes(soundness.read_vector_table, place)):
        log.warning("The index's vector table is damaged, and is being made again.")
        coverage.indexed = coverage.trained_on = 0
        coverage.save(folder)
        shutil.rmtree(place / "table.lance", ignore_errors=True)
        new_table(place, len(coverage.probe))
    if not has_copy:  # Under a new name, so that readers forget which text they took each row for.
        coverage.table = place.rename(folder / secrets.token_hex(8)).name
        coverage.save(folder)
    return not (has_copy and has_table)

"""Exported models on disk, one folder each, shared by every wakeline process of a user.

A folder appears by one rename, under a lock. Its manifest holds a checksum of every file, so a torn or damaged
folder is simply exported again, and nothing needs an fsync.
"""

import fcntl
import hashlib
import logging
import os
import re
import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

import msgspec
import xxhash

from wakeline.text.embedding.exporter import NotExported, Unsuitable, run_export

log = logging.getLogger(__name__)

_FORMAT = 1  # raise it when an export's contents change
_MANIFEST = "manifest.json"
_EMBEDDER = "wakeline.text.embedding.export"


class _Manifest(msgspec.Struct):
    source: str
    checksums: dict[str, str]
    unsuitable: str | None = None
    libraries: str = ""
    """What judged the model unsuitable. Other versions get another try."""


def exported(name: str, recipe: str = "") -> Path:
    """The folder with the export of a hub name or an absolute path, made if need be. Raises as `run_export` does.

    A model other than an embedder needs a `recipe`: see `run_export`.
    """
    root = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wakeline" / "models"
    label = re.sub(r"[^\w-]", "_", Path(name).name, flags=re.ASCII)[:60]
    folder = root / f"{label}-{xxhash.xxh3_64_hexdigest(os.fsencode(recipe + name))}-v{_FORMAT}"
    try:
        source = _fingerprint(name)
        manifest = _read(folder, source)
        if manifest is None:
            root.mkdir(parents=True, exist_ok=True)
            with folder.with_suffix(".lock").open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                manifest = _read(folder, source) or _build(name, folder, source, recipe)
    except OSError as error:
        raise NotExported(f"the export cannot be kept ({error}); XDG_CACHE_HOME chooses the place") from error
    if manifest.unsuitable:
        raise Unsuitable(manifest.unsuitable)
    return folder


def _read(folder: Path, source: str) -> _Manifest | None:
    """None unless the folder is whole and current."""
    try:
        manifest = msgspec.json.decode((folder / _MANIFEST).read_bytes(), type=_Manifest)
        if manifest.source != source or (manifest.unsuitable and manifest.libraries != _libraries()):
            return None
        return manifest if all(_checksum(folder / file) == sum_ for file, sum_ in manifest.checksums.items()) else None
    except (OSError, msgspec.DecodeError, UnicodeDecodeError):
        return None


def _build(name: str, folder: Path, source: str, recipe: str) -> _Manifest:
    for abandoned in folder.parent.glob(f"{folder.name}.part-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    log.info("Preparing %s for the CPU. This happens once, and may download it.", name)
    with tempfile.TemporaryDirectory(prefix=f"{folder.name}.part-", dir=folder.parent) as scratch:
        staged = Path(scratch) / "export"
        staged.mkdir()
        try:
            run_export(name, staged, recipe or _EMBEDDER)
            manifest = _Manifest(source, {file.name: _checksum(file) for file in staged.iterdir()})
        except Unsuitable as reason:
            shutil.rmtree(staged)
            staged.mkdir()
            manifest = _Manifest(source, {}, str(reason), _libraries())
        (staged / _MANIFEST).write_bytes(msgspec.json.encode(manifest))
        if folder.exists():
            folder.rename(Path(scratch) / "old")
        staged.rename(folder)
    return manifest


def _fingerprint(name: str) -> str:
    """Changes with any file of a local model. A hub model stays as first exported, so that it needs no network."""
    root = Path(name)
    if not root.is_absolute():
        return ""
    stats = sorted(
        (str(file), file.stat().st_size, file.stat().st_mtime_ns)
        for file in root.rglob("*")
        if file.is_file() and not any(part.startswith(".") for part in file.relative_to(root).parts)
    )
    return xxhash.xxh3_64_hexdigest(repr(stats).encode())


def _checksum(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, xxhash.xxh3_64).hexdigest()


def _libraries() -> str:
    return " ".join(version(library) for library in ("onnxruntime", "sentence-transformers", "torch", "transformers"))

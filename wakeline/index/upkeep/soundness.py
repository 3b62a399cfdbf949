"""Finding the views that are damaged on disk. It changes nothing, and reads them whole, at about the disk's speed."""

import errno
import json
import re
import sqlite3
import struct
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import BinaryIO

from wakeline.index import lance
from wakeline.index.damage import DamagedView
from wakeline.index.folder import IndexFolder, ModelChoice
from wakeline.index.pins import Pin
from wakeline.index.text.view import TextReader
from wakeline.index.vectors import array as vector_array
from wakeline.index.vectors.view import COVERAGE, Coverage, model_folder, read_coverage

_FULL_OR_BARRED = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EROFS, errno.EACCES, errno.EMFILE)
_OF_STORAGE = re.compile(
    rf"(?:os error|code:) ({'|'.join(map(str, _FULL_OR_BARRED))})\b|disk is full|disk I/O error|cannot be written"
)
_SEGMENT_FILES = ("idx", "pos", "term", "store", "fast", "fieldnorm")
_LEAST_REST_SECONDS, _REST = 5.0, 200
"""Times as long as a look took."""
_LOOKS = 3
"""A merge may take a file from under one look, but not from under each."""


class Inspector:
    """For a running writer, which holds its files open and might never meet the damage that its readers do."""

    def __init__(self, folder: IndexFolder) -> None:
        self._folder, self._due = folder, time.monotonic() + _LEAST_REST_SECONDS
        self._has_latest = False

    def inspect(self, model: ModelChoice | None) -> None:
        """Cheap, but for one part in `_REST` of the time. What it raises is cured by opening the views again."""
        folder = self._folder
        present = {"text": folder.text / "meta.json", "links": folder.links}
        present |= {"vector": model_folder(folder, model) / COVERAGE} if model else {}
        self._has_latest |= folder.latest.exists()  # There is none until the first fold.
        present |= {"latest": folder.latest} if self._has_latest else {}
        for name, path in present.items():
            if not path.exists():
                raise DamagedView(name)
        if (began := time.monotonic()) < self._due:
            return
        for name, _ in damaged(folder, _LOOKS):
            raise DamagedView(name)
        if model and not any(passes(_read_vectors, model_folder(folder, model)) for _ in range(_LOOKS)):
            raise DamagedView("vector")
        self._due = time.monotonic() + max(_LEAST_REST_SECONDS, _REST * (time.monotonic() - began))


def is_of_storage(error: BaseException) -> bool:
    """The disk refuses, and what is on it may be sound. The Rust libraries say so only in their messages."""
    return (isinstance(error, OSError) and error.errno in _FULL_OR_BARRED) or bool(_OF_STORAGE.search(str(error)))


def damaged(folder: IndexFolder, looks: int = 1) -> Iterator[tuple[str, Path]]:
    """But for the vectors."""
    checks = {"latest": (folder.latest, read_table), "links": (folder.links, _read_links)}
    for name, (path, check) in (checks | {"text": (folder.text, _read_text)}).items():
        if path.exists() and not any(passes(check, path) for _ in range(looks)):
            yield name, path


def passes(check: Callable[[Path], None], path: Path) -> bool:
    try:
        check(path)
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # Damage shows as anything, a panic in Rust included.
        if is_of_storage(error):
            raise
        return False
    return True


def read_table(folder: Path) -> None:
    with Pin(folder):
        if (table := lance.open_table(folder)) is None:
            return
        for _ in table.search().limit(None).to_batches(4096):
            pass
        for index in table.list_indices():
            first = table.search().select(index.columns).limit(1).to_list()
            if first and isinstance(value := first[0][index.columns[0]], int):
                table.count_rows(f"{index.columns[0]} = {value}")
            elif first:
                table.search(value).limit(1).to_arrow()


def read_vector_table(place: Path) -> None:
    if lance.open_table(place) is None:
        raise FileNotFoundError
    read_table(place)


def is_copy_sound(place: Path, coverage: Coverage) -> bool:
    """The flat copy of the vectors."""
    dimensions, rows = len(coverage.probe), coverage.copied
    if vector_array.holds(place, dimensions) < rows:
        return False
    is_unchecked = not rows or rows < coverage.rows or coverage.checksum is None
    return is_unchecked or vector_array.VectorArray(place, dimensions).checksum(0, rows) == coverage.checksum


def _read_vectors(folder: Path) -> None:
    if not ((coverage := read_coverage(folder)).table and is_copy_sound(folder / coverage.table, coverage)):
        raise ValueError
    read_vector_table(folder / coverage.table)


def _read_links(path: Path) -> None:
    with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=rw", uri=True)) as database:
        if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
            raise ValueError


def _read_text(folder: Path) -> None:
    """Tantivy ends each file with its checksum, and its binding has no call that checks them."""
    if not any(folder.iterdir()):
        return
    names = [
        f"{segment['segment_id'].replace('-', '')}.{ending}"
        for segment in json.loads((folder / "meta.json").read_bytes())["segments"]
        for ending in (*_SEGMENT_FILES, *([f"{segment['deletes']['opstamp']}.del"] if segment["deletes"] else []))
    ]
    with ExitStack() as stack:  # All are opened first, as the next commit may delete some.
        for file in [stack.enter_context((folder / name).open("rb", buffering=0)) for name in names]:
            _check_sum(file)
    json.loads((folder / ".managed.json").read_bytes())
    TextReader(folder).snapshot()


def _check_sum(file: BinaryIO) -> None:
    end = file.seek(-8, 2)
    left = file.seek(end - struct.unpack("<I", file.read(4))[0])
    expected, found = json.loads(file.read(end - left))["crc"], 0
    file.seek(0)
    while block := file.read(min(left, 1 << 20)):
        found, left = zlib.crc32(block, found), left - len(block)
    if found != expected:
        raise ValueError

"""Searching an index's files for a text, also where they are compressed."""

import json
import shutil
import struct
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import tantivy

from wakeline.index import lance


def holders(index: Path, word: str) -> set[str]:
    """The files and stores that hold a word, which is in lower case, or that cannot be shown not to."""
    found = set()
    for path in sorted(index.rglob("*")):
        if word in path.name or any(word.encode() in content.lower() for content in _contents(path)):
            found.add(path)
        if path.name == "table.lance":
            found.update(_undecodable(path))
        if path.name == "meta.json" and _has_term(path.parent, word):
            found.add(path.parent / "terms")
    return {str(path.relative_to(index)) for path in found}


def _contents(path: Path) -> Iterator[bytes]:
    if path.is_file():
        yield (data := path.read_bytes())
        if path.suffix == ".store":
            yield _documents(data)
    elif path.name == "table.lance":
        yield from _versions(path)
        if any(path.glob("_deletions/*.arrow")):
            with tempfile.TemporaryDirectory() as folder:
                yield from _versions(_undeleted(shutil.copytree(path, Path(folder, path.name))))


def _versions(path: Path) -> Iterator[bytes]:
    table = lance.open_table(path.parent)
    for version in table.list_versions():
        table.checkout(version["version"])
        yield json.dumps(table.to_arrow().to_pylist(), default=str, ensure_ascii=False).encode()


def _undeleted(copy: Path) -> Path:
    """Its lists of deleted rows come to name as many other rows, so that LanceDB reads the deleted ones."""
    for path in copy.glob("_deletions/*.arrow"):
        listed = pa.ipc.open_file(path.read_bytes()).read_all()
        gone = set(listed[0].to_pylist())
        others = [row for row in range(2 * len(gone)) if row not in gone][: len(gone)]
        with pa.ipc.new_file(path, listed.schema) as file:
            file.write_table(pa.table([others], schema=listed.schema))
    return copy


def _undecodable(table: Path) -> Iterator[Path]:
    """LanceDB reads no file that no version names, and `_undeleted` no long list of deleted rows, which is a bitmap."""
    manifests = b"".join(path.read_bytes() for path in table.glob("_versions/*.manifest"))
    yield from (path for path in table.glob("data/*") if path.name.encode() not in manifests)
    yield from (path for path in table.glob("_deletions/*") if path.suffix != ".arrow")


def _has_term(folder: Path, word: str) -> bool:
    """Terms share their beginnings in the file. This count includes deleted documents."""
    return tantivy.Index.open(str(folder)).searcher().doc_freq("body", word) > 0


def _documents(store: bytes) -> bytes:
    """All that a tantivy store holds, deleted or not: LZ4 blocks, an index of them, and two footers."""
    footer = len(store) - 8 - struct.unpack("<I", store[-8:-4])[0] - 28
    (end,), at, out = struct.unpack_from("<Q", store, footer + 4), 0, bytearray()

    def length(start: int) -> int:
        nonlocal at
        more = 255 if start == 15 else 0
        while more == 255:
            more, at = store[at], at + 1
            start += more
        return start

    while at < end:
        whole, at = len(out) + struct.unpack_from("<I", store, at)[0], at + 4
        while True:
            token, at = store[at], at + 1
            literals = length(token >> 4)
            out += store[at : (at := at + literals)]
            if len(out) == whole:
                break
            back, at = struct.unpack_from("<H", store, at)[0], at + 2
            for _ in range(length(token & 15) + 4):
                out.append(out[-back])
    return bytes(out)

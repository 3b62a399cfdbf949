"""Starting a side view from the live one's files, so that only what differs is written."""

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from wakeline.config import Config
from wakeline.domain.entry import Kind
from wakeline.domain.names import hashes, positions_in
from wakeline.index.frames import Frames
from wakeline.index.side.content import Content, Signed
from wakeline.index.text.view import Mark

_ATTEMPTS = 20


def held_at(mark: Mark, collections: Iterable[str], config: Config, frames: Frames) -> dict[str, Signed]:
    """What the live view held of these collections in the commit of that mark, which must have been read before.

    A commit may hold records that are newer than its mark, and rows that borrow from newer parents. Those are signed 0,
    as is all that was worded in another way.
    """
    present = frames.snapshot(mark.seq)
    content, later = Content(config, present), defaultdict(list)
    for batch in frames.log.scan(f"seq > {mark.seq} AND kind = '{Kind.RECORD}'", ("collection", "id")):
        for entry in batch.to_pylist():
            later[entry["collection"]].append(entry["id"])
    held = {}
    for name in (name for name in collections if name in mark.tallies):
        now = content.signed(name) if name in present.graph.schemas else Signed()
        slots = np.union1d(now.slots, newer := hashes(later.get(name, ())))
        held[name] = signed = Signed(slots, np.zeros_like(slots))
        is_alike = (mark.recipe, mark.keyings.get(name, 0)) == (
            content.wording.recipe,
            content.wording.keyings.get(name),
        )
        if is_alike and later.keys().isdisjoint(content.lenders(name)):
            signed.signatures[positions_in(slots, now.slots)] = now.signatures
            signed.signatures[positions_in(slots, newer)] = 0
    return held


def copy_commit(live: Path, folder: Path) -> bool:
    """The last commit's files, which never change. False if merges kept removing them."""
    for _ in range(_ATTEMPTS):
        with ExitStack() as stack:
            try:
                meta = (live / "meta.json").read_bytes()
                files = {name: stack.enter_context((live / name).open("rb")) for name in _files(meta, live)}
                if (live / "meta.json").read_bytes() != meta:  # The listing may have missed some.
                    continue
            except FileNotFoundError:
                continue
            for name, file in files.items():
                try:
                    os.link(live / name, folder / name)
                except OSError:  # On another file system, or merged away by now.
                    with (folder / name).open("xb") as copy:
                        shutil.copyfileobj(file, copy)
            (folder / ".managed.json").write_text(json.dumps([*files, "meta.json"]))  # Those that tantivy may remove.
            (folder / "meta.json").write_bytes(meta)
            return True
    return False


def _files(meta: bytes, live: Path) -> list[str]:
    deletes = {each["segment_id"].replace("-", ""): each["deletes"] for each in json.loads(meta)["segments"]}
    names = [file.name for file in live.iterdir() if file.stem in deletes]
    return names + [f"{segment}.{some['opstamp']}.del" for segment, some in deletes.items() if some]

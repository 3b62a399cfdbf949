"""`wakeline check` for a folder."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from wakeline.config import SourceConfig
from wakeline.connectors.finding import Finding
from wakeline.connectors.folder.tree import Tree
from wakeline.domain.errors import Undecodable
from wakeline.domain.formats import format_of
from wakeline.domain.values import to_json


def check_folder(source: SourceConfig, index: Path) -> Iterator[Finding]:
    tree = Tree(source.folder, source.ignore, [index])
    listing, others = tree.listing(), Counter[str]()
    for item in listing.files:
        try:
            format_of(item)
        except Undecodable:
            others[f"*{suffix}" if (suffix := PurePosixPath(item).suffix) else item] += 1
    yield Finding("ok", f"The folder can be read. Files to index: {len(listing.files) - others.total():,}.")
    if not tree.is_local():
        yield Finding("ok", "It will be polled, as its file system may not tell of changes.")
    for folder, reason in listing.unreadable.items():
        yield Finding("warning", f"{folder} cannot be read: {reason}.")
    if others:
        patterns = to_json([*source.ignore, *(pattern for pattern, _ in others.most_common(20))])
        message = f"Files of kinds that are not read will be listed as rejects: {others.total():,}."
        yield Finding("warning", message, f"ignore = {patterns}")

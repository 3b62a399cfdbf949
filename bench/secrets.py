"""python -m bench.secrets [FOLDER…]: the scanner's false alarms in data that holds no secret, and what it misses."""

import argparse
import base64
import random
import string
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from wakeline.config import Config
from wakeline.connectors.documents.previewing import Previewer
from wakeline.domain.errors import Undecodable
from wakeline.domain.formats import format_of
from wakeline.domain.secrets.scanner import Finding, Scanner
from wakeline.domain.values import from_json

_DATA = Path(__file__).parents[2] / "shared" / "data"
_PLAIN = (".sql", ".txt", ".tsv", ".py", ".md")
_DRAWS = 10_000


def pieces(path: Path, reader: Previewer) -> Iterator[object]:
    """A file's rows, or its text."""
    if path.suffix == ".jsonl":
        yield from (from_json(line) for line in path.read_text().split("\n") if line.strip())
    elif path.suffix == ".json":
        yield from_json(path.read_text())
    elif path.suffix in _PLAIN:
        yield path.read_text(errors="replace")
    else:
        with path.open("rb") as file, reader.read(file, path.name, format_of(path.name)) as content:
            if isinstance(content, dict):
                yield content
            else:
                yield from (dict(zip(table.columns, row, strict=True)) for table in content for row in table.rows)


def false_alarms(folder: Path, scanner: Scanner, reader: Previewer) -> None:
    counts, found = Counter[str](), list[Finding]()
    for path in sorted(path for path in folder.rglob("*") if path.is_file()):
        try:
            for piece in pieces(path, reader):
                flagged = scanner.redacted(piece, "", found.append) != piece
                counts.update(pieces=1, characters=len(str(piece)), flagged=flagged)
        except Undecodable:
            counts.update(unread=1)
    cells = [f"{counts[name]:,}" for name in ("pieces", "characters", "flagged", "unread")]
    print(f"| {folder.name} | {' | '.join(cells)} | {dict(Counter(each.kind for each in found)) or ''} |")


def misses(scanner: Scanner) -> None:
    draw = random.Random(0)
    tokens: dict[str, Callable[[], str]] = {
        "32 letters and digits": lambda: "".join(draw.choices(string.ascii_letters + string.digits, k=32)),
        "40 letters and digits": lambda: "".join(draw.choices(string.ascii_letters + string.digits, k=40)),
        "32 bytes in base64": lambda: base64.b64encode(draw.randbytes(32)).decode(),
        "32 bytes in URL-safe base64": lambda: base64.urlsafe_b64encode(draw.randbytes(32)).decode().rstrip("="),
    }
    print("\n| random token | found alone | found after `api_key=` |\n|---|---|---|")
    for name, token in tokens.items():
        found = [sum(bool(scanner.spans(before + token())) for _ in range(_DRAWS)) for before in ("use ", "api_key=")]
        print(f"| {name} | {found[0] / _DRAWS:.1%} | {found[1] / _DRAWS:.1%} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path)
    folders = parser.parse_args().folders or sorted(path for path in _DATA.glob("*") if path.is_dir())
    if not folders or not all(folder.is_dir() for folder in folders):
        parser.error(f"name folders that exist, or put the data in {_DATA}")
    config = Config()
    print("| data | rows and texts | characters | flagged | files not read | kinds |\n|---|---|---|---|---|---|")
    with closing(Previewer(config.files)) as reader:
        for folder in folders:
            false_alarms(folder, config.secrets.scanner(), reader)
    misses(config.secrets.scanner())


if __name__ == "__main__":
    main()

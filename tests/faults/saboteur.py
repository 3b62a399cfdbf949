"""The program, with one step of its commit made to fail, crash or hang when a file in its folder says so.

python tests/faults/saboteur.py run ...
"""

import errno
import importlib
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

COMMAND = (sys.executable, "-P", str(Path(__file__).absolute()))
ORDER, STRUCK = "sabotage", "struck"

# The commit order of docs/architecture.md.
STEPS = {
    "draft": "index.applying.ledger:Ledger.enter",
    "append": "index.log.table:Log.append",
    "links": "index.records.links_view:LinksWriter.follow",
    "telling a database": "connectors.direct.connector:DirectConnector.acknowledge",
    "telling Kafka": "connectors.kafka.connector:KafkaConnector.acknowledge",
    "telling the inbox": "connectors.pushed.connector:PushedConnector.acknowledge",
    "text": "index.text.view:TextWriter.commit",
    "vectors": "index.vectors.array:VectorArray.write",
    "vectors done": "index.vectors.view:VectorWriter._save",
}
_OTHERS = {"compaction": "index.log.table:Log.compact", "text of rows": "index.text.view:TextWriter.add"}
FAILURES = ("fails", "succeeds and reports failure")
CRASHES = ("crashes before", "crashes after")
"""Each of these strikes once. `keeps failing` and `hangs` last until the order is withdrawn."""

_striking = threading.Lock()


def order(folder: Path, step: str, manner: str) -> None:
    (folder / STRUCK).unlink(missing_ok=True)
    (draft := folder / f"{ORDER}.draft").write_text(f"{step}:{manner}")
    draft.replace(folder / ORDER)


def withdraw(folder: Path) -> None:
    (folder / ORDER).unlink(missing_ok=True)


def has_struck(folder: Path) -> bool:
    return (folder / STRUCK).exists()


def _ordered(step: str) -> str | None:
    with _striking, suppress(FileNotFoundError):
        named, manner = Path(ORDER).read_text().split(":")
        if named == step:
            if manner in FAILURES + CRASHES:
                withdraw(Path())
            Path(STRUCK).touch()
            return manner
    return None


def _sabotaged(step: str, real: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        while (manner := _ordered(step)) == "hangs":
            time.sleep(0.05)
        if manner is None:
            return real(*arguments, **options)
        if manner in ("succeeds and reports failure", "crashes after"):
            real(*arguments, **options)
        if manner in CRASHES:
            os.kill(os.getpid(), signal.SIGKILL)
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    return call


if __name__ == "__main__":
    from wakeline.cli.main import main
    from wakeline.cli.unused_imports import skip_unused_imports

    os.environ.setdefault("LANCEDB_LOG", "error")
    skip_unused_imports()
    for step, place in (STEPS | _OTHERS).items():
        module, owner, method = place.replace(":", ".").rsplit(".", 2)
        target = getattr(importlib.import_module(f"wakeline.{module}"), owner)
        setattr(target, method, _sabotaged(step, getattr(target, method)))
    importlib.import_module("wakeline.index.log.care")._APPENDS_PER_COMPACTION = 20
    main()

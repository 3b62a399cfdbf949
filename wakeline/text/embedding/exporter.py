"""Run the export in a process of its own, so that torch's memory goes back and its chatter goes nowhere."""

import json
import os
import subprocess
import sys
import threading
from importlib import import_module
from pathlib import Path

from wakeline.domain.errors import Unavailable

_OUTCOME = "outcome.json"


class NotExported(Exception):
    """The model may still run in torch."""


class Unsuitable(NotExported):
    """Another try would end the same way."""


def run_export(name: str, folder: Path, recipe: str) -> None:
    """Fill `folder` by the `export` function of the module named `recipe`.

    Raises `NotExported`, or `Unavailable` if the model itself cannot be had.
    """
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, name, str(folder), recipe],
        stdin=subprocess.PIPE,  # never written: it closes when we go, however we go
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        start_new_session=True,  # or Ctrl-C would look like a failed export, and start the fallback
    ) as child:
        status = child.wait()
    if status != 0:
        raise NotExported(f"the export ended with status {status}, perhaps for lack of memory or disk")
    outcome = json.loads((folder / _OUTCOME).read_bytes())
    (folder / _OUTCOME).unlink()
    match outcome:
        case ["unavailable", cause, remedy]:
            raise Unavailable(cause, remedy)
        case ["unsuitable", reason]:
            raise Unsuitable(reason)
        case ["failed", reason]:
            raise NotExported(reason)


def _attempt(name: str, folder: Path, recipe: str) -> list[str]:
    try:
        reason = import_module(recipe).export(name, folder)
    except Unavailable as error:
        return ["unavailable", error.cause, error.remedy]
    except Exception as error:  # noqa: BLE001 - tracing runs the model's own code, which can raise anything
        summary = str(error).strip().partition("\n")[0][:200]
        return ["failed", f"the export failed ({type(error).__name__}: {summary})"]
    return ["unsuitable", reason] if reason else ["exported"]


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _folder = Path(sys.argv[2])
    (_folder / _OUTCOME).write_text(json.dumps(_attempt(sys.argv[1], _folder, sys.argv[3])))
    os._exit(0)  # tearing torch down takes a second

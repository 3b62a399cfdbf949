"""What goes to stderr: plain lines, or with WAKELINE_LOG=json one object on each line and no cell's value."""

import logging
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from wakeline.cli.logs import relay
from wakeline.cli.logs.discretion import described, message_of, summary
from wakeline.cli.terminal.output import NOTES, note, plain, without_passwords
from wakeline.domain.errors import UsageError, WakelineError

log = logging.getLogger(__name__)

_CHECK_AND_REPEAT = "`wakeline check` tests the config and the sources. When it passes, run this again."
"""For a fault that a running service would only wait out, and that so has no remedy of its own."""
_relays: list[subprocess.Popen[bytes]] = []
"""Never waited for: one ends by itself, after the last process that could write to it."""


def set_up_logging() -> None:
    """Call it once, before any thread or child process is started."""
    form = os.environ.get("WAKELINE_LOG", "").lower() or "text"
    if form not in ("text", "json"):
        raise UsageError("WAKELINE_LOG is neither text nor json.", "Set it to one of them, or unset it.")
    if form == "text" or sys.stderr is None:
        logging.basicConfig(level=logging.WARNING, format="%(message)s", handlers=[_Notes()])
        return
    handler = _JsonLines(_take_stderr())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    NOTES.addHandler(handler)
    NOTES.setLevel(logging.INFO)
    NOTES.propagate = False
    sys.excepthook = lambda _, error, __: _unexpected(error)
    threading.excepthook = lambda failure: _unexpected(failure.exc_value)
    sys.unraisablehook = lambda failure: _unexpected(failure.exc_value)


def report(error: WakelineError | OSError) -> None:
    """The failure that ends a command."""
    if isinstance(error, OSError):  # A library's may quote anything, and a file's name is its record's key.
        cause = summary(error) if NOTES.handlers else str(error)
        trace, error = error, WakelineError(cause, "Check the path, its permissions, and the disk's free space.")
    else:
        trace = None
    if NOTES.handlers:
        NOTES.error("%s", error, extra={"code": error.code}, exc_info=trace)
    else:
        listing = " `wakeline status` lists the collections." if error.code == "unknown_collection" else ""
        note(f"Error: {error.cause}\n{error.remedy or _CHECK_AND_REPEAT}{listing}")


def report_usage(text: str) -> None:
    """A mistake in the command's arguments."""
    if NOTES.handlers:
        NOTES.error("%s", text, extra={"code": UsageError.code})
    else:
        note(text)


def _unexpected(error: BaseException | None) -> None:
    if not isinstance(error, SystemExit):
        log.error("An unexpected failure.", exc_info=error)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(self.format(record))


class _JsonLines(logging.Handler):
    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self._descriptor = descriptor

    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, Any] = {"logger": "wakeline" if record.name == NOTES.name else record.name}
        if record.name == NOTES.name and (code := getattr(record, "code", None)):
            fields["code"] = code
        if record.exc_info and (error := record.exc_info[1]):
            fields["exception"] = described(error)
        message = plain(without_passwords(message_of(record)))
        relay.write(self._descriptor, record.created, _level(record.levelno), message, fields)


def _level(number: int) -> str:
    return "error" if number >= logging.ERROR else "warning" if number >= logging.WARNING else "info"


def _take_stderr() -> int:
    """Give the real stderr, and send what native code and children write to descriptor 2 through the relay.

    That is a process, since native code may write while it holds Python's lock, or just before it aborts.
    """
    real = os.dup(2)
    command = [sys.executable, "-I", "-S", str(Path(relay.__file__))]
    reading, writing = os.pipe()
    _relays.append(subprocess.Popen(command, stdin=reading, stdout=real, stderr=subprocess.DEVNULL, process_group=0))
    os.dup2(writing, 2)
    os.close(reading)
    os.close(writing)
    return real

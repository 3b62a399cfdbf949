"""The form of a JSON log's line, and a program that puts stray output into that form.

It imports nothing of ours, so that it starts at once and stays small.
"""

import datetime as dt
import json
import os
import re
import signal
import sys
import time
from contextlib import suppress

_LONGEST_LINE = 1 << 20
_QUIET_SECONDS = 1.0
_OURS = re.compile(rb'\{"time": "[\d:.T-]+Z", "level": "(error|warning|info)", "message": ".*\}\n')
# Stray text may quote a cell, so only these parts of it are passed on.
_HARMLESS = re.compile(
    rb"panicked at [\w./-]+\.rs:\d+|memory allocation of \d+ bytes failed|std::bad_alloc|No space left on device"
    rb"|Fatal Python error|Segmentation fault|Too many open files"
)


def write(descriptor: int, moment: float, level: str, message: str, fields: dict[str, object]) -> None:
    stamp = dt.datetime.fromtimestamp(moment, dt.UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    line = json.dumps({"time": stamp, "level": level, "message": message} | fields, ensure_ascii=False)
    # Some readers end a line at these too.
    line = re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", line)
    _send(descriptor, line.encode(errors="replace") + b"\n")


def _send(descriptor: int, data: bytes) -> None:
    with suppress(OSError):  # A log that cannot be written must not stop the work.
        while data:
            data = data[os.write(descriptor, data) :]


def _relay() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGTTOU):
        signal.signal(number, signal.SIG_IGN)  # It must outlast the program, which drains on these.
    quiet_until = 0.0
    while line := sys.stdin.buffer.readline(_LONGEST_LINE):
        if _OURS.fullmatch(line):  # From a child that logs as we do.
            _send(1, line)
        elif found := _HARMLESS.search(line):
            write(1, time.time(), "error", f"A library wrote: {found[0].decode()}", {"logger": "stderr"})
        elif not line.isspace() and time.monotonic() >= quiet_until:
            message = "A library wrote to stderr. Its text is withheld; WAKELINE_LOG=text shows it."
            write(1, time.time(), "warning", message, {"logger": "stderr"})
            quiet_until = time.monotonic() + _QUIET_SECONDS


if __name__ == "__main__":
    _relay()

"""A command on a real pseudo-terminal."""

import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import threading
from contextlib import suppress
from pathlib import Path

from tests.program import PROGRAM
from tests.servers.process import wait_until

ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


class Terminal:
    def __init__(self, command, folder, columns=100, **variables):
        self._master, slave = pty.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 50, columns, 0, 0))
        path = f"{Path(PROGRAM).parent}{os.pathsep}{os.environ['PATH']}"
        kept = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES", "NO_COLOR", "FORCE_COLOR")}
        environment = kept | {"TERM": "xterm-256color", "PATH": path, "LC_ALL": "C.UTF-8"} | variables
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), slave)
        # The terminal becomes the command's own, so that Ctrl-C is a signal.
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *map(str, command)], cwd=folder, env=environment, **streams
        )
        os.close(slave)
        self._written = bytearray()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with suppress(OSError):  # The other end has closed.
            while data := os.read(self._master, 1 << 16):
                self._written += data

    @property
    def raw(self):
        return self._written.decode(errors="replace").replace("\r\n", "\n")

    @property
    def text(self):
        return ESCAPE.sub("", self.raw)

    def type(self, keys):
        os.write(self._master, keys.encode())

    def expect(self, pattern):
        def found():
            running, match = self._reader.is_alive(), re.search(pattern, self.text)
            assert match or running, self.text
            return match

        return wait_until(found, pattern, timeout=120)

    def end(self, status=0):
        code = self.process.wait(120)
        self._reader.join()
        assert code == status, self.text
        return self

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._reader.join()
        os.close(self._master)


def on_terminal(folder, *arguments, status=0, **settings):
    with Terminal([PROGRAM, *arguments], folder, **settings) as terminal:
        return terminal.end(status)

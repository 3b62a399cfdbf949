"""Types the manual's examples, with the test's own addresses in place of those shown."""

import re
import shlex
import subprocess
import sys

from tests.program import Background, Program

_STAYING = ("run", "serve", "worker")
_ADDRESS = re.compile(r"://(?:[^/\s@]*@)?([^/\s\"']+)|\b((?:localhost|[a-z][\w.-]*):\d{4,5})\b")
_OWN = re.compile(r"127\.0\.0\.1:\d{5}")


class Terminal:
    def __init__(self, program: Program, monkeypatch) -> None:
        self.program, self.folder = program, program.folder
        self.swaps: dict[str, str] = {}
        """From what the manual shows to what is typed."""
        self.service: Background | None = None
        """The command that last began to serve."""
        self.export = monkeypatch.setenv
        (self.folder / ".curlrc").write_text('fail-with-body\nsilent\nshow-error\nnoproxy = "*"\n')
        self.export("CURL_HOME", str(self.folder))
        self.export("PATH", sys.executable.rpartition("/")[0], prepend=":")

    def swapped(self, text: str) -> str:
        if self.swaps:
            shown = "|".join(map(re.escape, sorted(self.swaps, key=len, reverse=True)))
            text = re.sub(shown, lambda found: self.swaps[found[0]], text)
        return text

    def aimed(self, text: str) -> str:
        """Swapped, and sure to reach no server but the test's."""
        text = self.swapped(text)
        hosts = {host for found in _ADDRESS.findall(text) for host in "".join(found).split(",")}
        assert not [host for host in hosts if not _OWN.fullmatch(host)], f"Swap the addresses in: {text}"
        return text

    def configure(self, *sections: str) -> None:
        self.program.configure("\n".join(sections))

    def start(self, command: str, *arguments: object) -> Background:
        started = self.program.start(command, *arguments)
        if command != "worker":
            self.service, address = started, started.http.base_url.netloc.decode()
            self.swaps |= {"localhost:8750": address, "127.0.0.1:8750": address}
            self.swaps["wakeline.connect()"] = f'wakeline.connect("http://{address}")'
        return started

    def type(self, block: str) -> list[str]:
        """Each command's output. All must succeed. One that stays is left running, once it serves."""
        return [self._command(line) for line in block.splitlines() if line and not line.startswith("#")]

    def python(self, code: str) -> str:
        return self._run(sys.executable, "-c", self.aimed(code))

    def _command(self, line: str) -> str:
        words = shlex.split(self.aimed(re.sub(r"\s+# .*", "", line)))
        if words[0] == "export":
            self.export(*words[1].split("=", 1))
            return ""
        if words[0] == "wakeline" and words[1] in _STAYING:
            return self.start(*words[1:]).output()
        return self._run("bash", "-euo", "pipefail", "-c", self.swapped(line))

    def _run(self, *command: str) -> str:
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0 and "Traceback" not in done.stderr, f"{command[-1]}\n{done.stdout}{done.stderr}"
        return done.stdout

"""Running uv, git and pip."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PINS = ROOT / "requirements.txt"


def uv() -> str:
    found = shutil.which("uv", path=os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()]))
    assert found, "The package's tests need uv. `make install` puts it in .venv."
    return found


def run(*command: object, cwd: Path, succeeds: bool = True, **variables: object) -> str:
    """All that it printed. Nothing leads its Python to the checkout."""
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
    environment |= {name: str(value) for name, value in variables.items()}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    done = subprocess.run([*map(str, command)], cwd=cwd, env=environment, text=True, **streams)
    assert (done.returncode == 0) == succeeds, done.stdout
    return done.stdout


def project_files() -> list[str]:
    """Those that a commit of the working tree would have."""
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    return [name for name in listed.split("\0") if (ROOT / name).is_file()]

"""The export's process, with small recipes in the place of torch's."""

import fcntl
import subprocess
import sys

import pytest

from tests.servers.process import wait_until
from wakeline.domain.errors import Unavailable
from wakeline.text.embedding.exporter import NotExported, Unsuitable, run_export

RECIPE = """
import fcntl, os, time
from wakeline.domain.errors import Unavailable

def export(name, folder):
    if name == "good":
        (folder / "model.onnx").write_text("weights")
    elif name == "unsuitable":
        return "poor fidelity"
    elif name == "absent":
        raise Unavailable("No such model.", "Check its name.")
    elif name == "untraceable":
        raise ValueError("an odd layer\\nand a long story")
    elif name == "killed":
        os._exit(9)
    elif name == "slow":
        held = open(folder / "alive", "w")
        fcntl.flock(held, fcntl.LOCK_EX)
        (folder / "started").touch()
        time.sleep(120)
"""

PARENT = """
import pathlib, sys
from wakeline.text.embedding.exporter import run_export

folder = pathlib.Path(sys.argv[1])
sys.path.append(str(folder.parent))
run_export("slow", folder, "small_recipe")
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "small_recipe.py").write_text(RECIPE)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "export").mkdir()
    return tmp_path / "export"


def test_an_export_leaves_only_what_its_recipe_wrote(folder):
    run_export("good", folder, "small_recipe")
    assert [path.name for path in folder.iterdir()] == ["model.onnx"]


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("unsuitable", Unsuitable, "poor fidelity"),
        ("absent", Unavailable, "No such model"),
        ("untraceable", NotExported, r"\(ValueError: an odd layer\)"),
        ("killed", NotExported, "status 9"),
    ],
)
def test_a_failure_reaches_the_parent_with_its_reason(folder, name, kind, message):
    with pytest.raises(kind, match=message) as raised:
        run_export(name, folder, "small_recipe")
    assert raised.type is kind


def is_running(folder) -> bool:
    """By its lock, as an orphan's process id stays in use until someone reaps it."""
    with (folder / "alive").open() as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def test_an_export_under_way_stops_when_its_parent_is_killed(folder):
    with subprocess.Popen([sys.executable, "-c", PARENT, folder]) as parent:
        try:
            wait_until((folder / "started").exists, "the export to start")
            assert is_running(folder)
        finally:
            parent.kill()
    wait_until(lambda: not is_running(folder), "the export to stop")

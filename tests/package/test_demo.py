"""An installed wakeline runs its demo with no checkout at hand."""

import os
import shlex
import shutil
import signal
import sys
from pathlib import Path

import pytest

from tests.manual.pages import BLOCKS
from tests.package.tools import PINS, run, uv

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def away_from_the_checkout(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)


def best_of_the_demo(service):
    """The best hit of the recording, once the console, the database and the folder have answered too."""
    assert "<script" in service.http.get("/").raise_for_status().text
    assert service.search("flat white", collections=["menu"])["results"]
    assert service.search("휴가", collections=["documents"])["results"][0]["key"] == {"path": "인사/휴가규정.md"}
    best = service.search("저소음 기계식 키보드", collections=["products"])["results"][0]
    assert "키보드" in best["title"]
    assert service.stop(signal.SIGINT) == 0
    return best


@pytest.mark.model
def test_from_the_wheel(installed, program):
    assert best_of_the_demo(program.start("demo", program=[installed / "wakeline"]))["why"]["vector"] > 0.3


def test_from_a_git_url_as_the_readme_says(clone, program, tmp_path, request):
    install, demo = BLOCKS["README.md#install-as-a-package sh"].splitlines()
    install = install.replace("3.11", shlex.quote(sys.executable)).replace("/path/to/wakeline", str(clone))
    tools, path = tmp_path / "tools", os.pathsep.join([str(Path(uv()).parent), *os.get_exec_path()])
    request.addfinalizer(lambda: shutil.rmtree(tools, ignore_errors=True))
    places = {"UV_TOOL_DIR": tools, "UV_TOOL_BIN_DIR": tools / "bin", "PATH": path}
    run(*shlex.split(install), "--constraint", PINS, cwd=tmp_path, **places)

    name, *words = demo.split()
    best_of_the_demo(program.start(*words, "--model", "none", program=[tools / "bin" / name]))

import shutil
import sys

import pytest

from tests.package.tools import PINS, ROOT, project_files, run, uv

# What a clone gathers in use.
LITTER = (
    ".env",
    ".wakeline-demo/wakeline.json",
    "wakeline.toml",
    "shop.db",
    "wakeline/__pycache__/x.cpython-311.pyc",
    "wakeline/demo/.wakeline/wakeline.json",
)


@pytest.fixture(scope="package")
def clone(tmp_path_factory):
    """A repository of the working tree, so that changes are tested before they are committed."""
    folder = tmp_path_factory.mktemp("clone")

    def place(name):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        return folder / name

    for name in project_files():
        shutil.copy(ROOT / name, place(name))
    git = ("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for words in (["init"], ["add", "--all"], ["commit", "--message", "All"]):
        run(*git, *words, cwd=folder)
    for name in LITTER:
        place(name).write_text("litter")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="package")
def dist(clone):
    """As `make wheel` leaves it. The wheel is built from the sdist."""
    run(uv(), "build", "--python", sys.executable, cwd=clone)
    return clone / "dist"


@pytest.fixture(scope="package")
def wheel(dist):
    (built,) = dist.glob("*.whl")
    return built


@pytest.fixture(scope="package")
def installed(wheel, tmp_path_factory):
    """The `bin` of an environment that has the wheel, and only what that declares."""
    folder = tmp_path_factory.mktemp("installed")
    run(uv(), "venv", "--python", sys.executable, "venv", cwd=folder)
    run(uv(), "pip", "install", "--python", "venv", "--constraint", PINS, wheel, cwd=folder)
    yield folder / "venv" / "bin"
    shutil.rmtree(folder)

"""An install on another Python stops, and names those that would do."""

import re
import shutil

import pytest

from tests.package.tools import run, uv
from tests.servers import install

pytestmark = pytest.mark.slow

# Which of the two an installer says depends on its version.
NAMES_THE_VERSIONS = r"wakeline needs Python 3\.11 or 3\.12|>=3\.11, ?<3\.13|<3\.13, ?>=3\.11"


@pytest.fixture(scope="module", params=install.UNSUPPORTED_PYTHONS)
def python(request, tmp_path_factory):
    """With the pip that it came with."""
    folder = tmp_path_factory.mktemp("unsupported")
    run(install.python(request.param), "-m", "venv", folder, cwd=folder)
    yield folder / "bin" / "python"
    shutil.rmtree(folder)


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_the_install_says_which_pythons_it_needs(python, installer, source, wheel, clone, tmp_path):
    command = [python, "-m", "pip", "install"] if installer == "pip" else [uv(), "pip", "install", "--python", python]
    package = wheel if source == "wheel" else f"git+{clone.as_uri()}"
    # On 3.10, pip goes through the dependencies in the order of a set.
    said = run(*command, package, cwd=tmp_path, succeeds=False, PYTHONHASHSEED=0)
    _, *error = re.split(r"^error:", said, flags=re.IGNORECASE | re.MULTILINE)
    assert re.search(NAMES_THE_VERSIONS, " ".join(error[-1].split())), said

"""What the wheel and the sdist hold."""

import ast
import sys
import tarfile
import zipfile

import pytest

from tests.package.tools import ROOT, project_files, run

pytestmark = pytest.mark.slow


def under(*folders):
    return {name for name in project_files() if name.startswith(folders)}


def test_the_wheel_has_every_file_of_the_package_and_nothing_else(wheel):
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert held == under("wakeline/")
    assert {"wakeline/py.typed", "wakeline/demo/shop.jsonl", "wakeline/demo/drop/인사/휴가규정.md"} < held


def test_the_sdist_has_the_package_its_manual_and_its_pins_and_nothing_else(dist):
    (sdist,) = dist.glob("*.tar.gz")
    with tarfile.open(sdist) as archive:
        held = {name.partition("/")[2] for name in archive.getnames()}
    beside = {".gitignore", "PKG-INFO", "README.md", "pyproject.toml", "requirements.txt"}
    assert held == under("wakeline/", "docs/") | beside


def test_all_that_the_package_imports_is_installed_with_it(installed, tmp_path):
    """Most imports are inside functions, so no one run meets them all."""
    imported = set()
    for name in under("wakeline/"):
        if name.endswith(".py") and not name.startswith("wakeline/langchain"):  # That has an extra.
            for node in ast.walk(ast.parse((ROOT / name).read_bytes())):
                if isinstance(node, ast.Import):
                    imported |= {alias.name for alias in node.names}
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    imported.add(node.module)
    packages = {name.partition(".")[0] for name in imported} - {"_typeshed"}
    script = "import sys, importlib.util as u; print(*[name for name in sys.argv[1:] if not u.find_spec(name)])"
    assert "bytewax" in packages
    assert run(installed / "python", "-c", script, "pytest", *packages, cwd=tmp_path).split() == ["pytest"]


def test_a_type_checker_in_a_users_project_sees_the_types(installed, tmp_path):
    (tmp_path / "agent.py").write_text(
        "import wakeline\n"
        "index = wakeline.connect()\n"
        "reveal_type(index.search(query='kettle').results[0].id)\n"
        "index.search(query=7)\n"
    )
    mypy = (sys.executable, "-m", "mypy", "--strict", "--python-executable", installed / "python", "agent.py")
    revealed, mistake, summary = run(*mypy, cwd=tmp_path, succeeds=False).splitlines()
    assert revealed.replace("builtins.", "") == 'agent.py:3: note: Revealed type is "str"'
    assert mistake.startswith("agent.py:4: error") and mistake.endswith("[arg-type]")
    assert summary.startswith("Found 1 error")

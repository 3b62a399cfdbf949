"""An error ends with what to do next."""

import ast
from pathlib import Path

import pytest

import wakeline

ROOT = Path(wakeline.__file__).parent
COMPLETED_ELSEWHERE = {
    "WakelineError(mending.writing_fault(error))",  # These two causes end with their remedy.
    "UsageError(message)",
    "UsageError('Its config turns vectors off.')",  # These two become part of another error.
    "UsageError(f'its ids are made of {hidden[0]!r}, which the token may not see.')",
}


def lacks_a_remedy(call):
    if any(isinstance(argument, ast.Starred) for argument in call.args):
        return False
    remedy = call.args[1] if len(call.args) > 1 else ast.Constant("")
    choices = [remedy.body, remedy.orelse] if isinstance(remedy, ast.IfExp) else [remedy]
    return any(isinstance(choice, ast.Constant) and not choice.value for choice in choices)


def test_every_error_that_a_person_must_act_on_has_a_remedy():
    nodes = (node for path in ROOT.rglob("*.py") for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    calls = (
        n for n in nodes if isinstance(n, ast.Call) and getattr(n.func, "id", "") in ("UsageError", "WakelineError")
    )
    assert {ast.unparse(call) for call in calls if lacks_a_remedy(call)} == COMPLETED_ELSEWHERE


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        (["serch"], "`wakeline --help`"),
        (["sync", "--onc"], "`wakeline sync --help`"),
        (["replay"], "`wakeline replay --help`"),
        (["search", "x", "--limit"], " --help`"),
        (["search", "x", "--limit", "0"], "`wakeline search --help`"),
        (["search", "red", "kettle"], '`wakeline search "several words"`'),
        (["completion", "csh"], "`wakeline completion --help`"),
        (["status"], "`wakeline sync`"),
        (["status", "--config", "bad.toml"], "`wakeline check`"),
    ],
)
def test_a_mistakes_last_line_has_a_command(program, arguments, command):
    (program.folder / "bad.toml").write_text("indx = 1")
    first, *_, last = program(*arguments, exits=2).stderr.splitlines()
    assert first.startswith("Error: ")
    assert command in last


@pytest.mark.slow
def test_a_suggested_command_names_the_same_index(program):
    (drop := program.folder / "drop").mkdir()
    (drop / "broken.docx").write_text("This is no archive.")
    done = program("sync", "drop", "--once", "--model", "none", "--index", "my index")
    assert "`wakeline rejects --index 'my index'`" in done.stderr

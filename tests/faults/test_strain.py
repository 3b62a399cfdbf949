"""A stage that is slow, a stop in the middle of a load, and a disk that is full from the start."""

import resource
import subprocess
import time

import pytest

from tests.faults import saboteur
from tests.program import PROGRAM
from tests.servers.sqlite import SQLiteFile
from wakeline.index.text.view import TextReader

pytestmark = pytest.mark.slow

_ROWS = 60_000
_HELD_ROWS = 35_000
"""The entries that the writer holds for the text view, and the batch that passes that mark."""


def filled(program, rows=_ROWS) -> str:
    (database := SQLiteFile(program.folder / "shop.db", journal="DELETE")).execute(
        f"""CREATE TABLE items (id integer PRIMARY KEY, name text);
        WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < {rows})
        INSERT INTO items SELECT id, 'kettle' FROM n"""
    )
    return database.url


def test_a_slow_stage_holds_the_source_back_and_sigterm_drains_what_was_taken(program):
    url = filled(program)
    saboteur.order(program.folder, "text of rows", "hangs")
    writer = program.start("run", url, "--model", "none", program=saboteur.COMMAND)
    seen = [(0, 0.0)]

    def has_come_to_rest() -> bool:
        if (taken := writer.status()["records"]) != seen[-1][0]:
            seen.append((taken, time.monotonic()))
        return taken >= 20_000 and time.monotonic() - seen[-1][1] > 3

    writer.wait(has_come_to_rest, "the source to be held back")
    (source,) = writer.search("kettle")["freshness"]["sources"]
    assert (source["state"], seen[-1][0] <= _HELD_ROWS) == ("behind", True), seen

    writer.process.terminate()
    saboteur.withdraw(program.folder)
    assert writer.process.wait(120) == 0, writer.output()
    taken = program.json("status")["records"]
    assert searchable(program) == taken >= seen[-1][0]

    program("sync", "--once", url)
    assert searchable(program) == program.json("verify", url)["rows"] == _ROWS


def searchable(program) -> int:
    return TextReader(program.index / "views" / "text").snapshot().size


@pytest.mark.parametrize("room", [0, 600, 20_000])
def test_a_run_that_is_meant_to_end_says_that_the_disk_is_full(program, room):
    url = filled(program, 5000)
    done = subprocess.run(
        [PROGRAM, "sync", "--once", url, "--model", "none"],
        cwd=program.folder,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert (done.returncode, "free space" in done.stderr) == (1, True), done.stderr
    program("sync", "--once", url, "--model", "none")
    assert program.json("verify", url)["rows"] == 5000

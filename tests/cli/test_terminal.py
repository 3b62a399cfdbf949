"""What a person sees, on a real pseudo-terminal and in a pipe."""

import json
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from rich.cells import cell_len

from tests.cli.terminal import Terminal, on_terminal
from tests.program import PROGRAM
from wakeline.cli.terminal import progress

pytestmark = pytest.mark.slow
COLOUR = re.compile(r"\x1b\[(?:\d+;)*(?:3[0-8]|9[0-7])[;m]")


def highlighted(terminal):
    return re.findall(r"\x1b\[1;33m(.*?)\x1b\[0m", terminal.raw)


def test_search_highlights_words_and_never_obeys_stored_text(shop):
    shown = on_terminal(shop.folder, "search", "kettles 키보드")
    assert sorted(set(highlighted(shown))) == ["Kettle", "키보드"]
    assert "Kettle [red]x[/red] :smile:" in shown.text
    assert not re.search("[\x07\x1b\u202e]", re.sub(r"\x1b\[[0-9;]*m", "", shown.raw))


def test_a_passage_is_shown_from_where_it_matches_and_fits_the_terminal(shop):
    shown = on_terminal(shop.folder, "search", "lanterns", columns=44)
    assert highlighted(shown) == ["lantern"]
    assert max(map(cell_len, shown.text.splitlines())) <= 44


def test_colour_is_only_for_a_terminal_that_wants_it(shop, monkeypatch):
    assert COLOUR.search(on_terminal(shop.folder, "search", "kettle").raw)
    assert not COLOUR.search(on_terminal(shop.folder, "search", "kettle", NO_COLOR="1").raw)
    assert "\x1b" not in on_terminal(shop.folder, "search", "kettle", TERM="dumb").raw
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b" not in shop("search", "kettle").stdout


def test_counts_line_up_on_the_right_beside_korean_names(shop):
    lines = shop("status").stdout.split("\n\n")[2].splitlines()
    counts = [re.match(r"\S+ +(RECORDS|[\d,]+)", line) for line in lines]
    assert [count[1] for count in counts] == ["RECORDS", "1", "1,201", "1"]
    assert len({cell_len(count[0]) for count in counts}) == 1


@pytest.mark.parametrize("columns", [50, 76])
def test_tables_fit_a_narrow_terminal_and_lose_nothing(shop, columns):
    text = on_terminal(shop.folder, "status", columns=columns).text
    assert max(map(cell_len, text.splitlines())) <= columns
    assert ("1,203" in text, "1,201" in text, "상품" in text, "…" in text) == (True, True, True, False)


def test_status_is_watched_while_run_follows_a_database(program):
    def write(statement):
        with closing(sqlite3.connect(program.folder / "cafe.db")) as database:
            database.executescript(statement)

    write("CREATE TABLE menu (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO menu VALUES (1, 'Latte')")
    assert "Give it as sqlite:///cafe.db" in program("run", "cafe.db", "--listen", "127.0.0.1:0", exits=2).stderr
    run = [PROGRAM, "run", "sqlite:///cafe.db", "--model", "none", "--listen", "127.0.0.1:0"]
    with Terminal(run, program.folder) as service:
        service.expect(r"The console is at http://127\.0\.0\.1:\d+/ ")
        service.expect("Caught up with cafe")
        watch = [PROGRAM, "status", "--watch"]
        with (
            Terminal(watch, program.folder) as watcher,
            subprocess.Popen([*watch, "--json"], cwd=program.folder, stdout=subprocess.PIPE) as piped,
        ):
            try:
                reports = map(json.loads, piped.stdout)
                assert next(reports)["records"] == 1
                watcher.expect("1 record, being written")
                write("INSERT INTO menu VALUES (2, 'Mocha')")
                watcher.expect("2 records, being written")
                assert any(report["records"] == 2 for report in reports)
            finally:
                piped.send_signal(signal.SIGINT)
            watcher.type("\x03")
            assert "\x1b[2K" in watcher.end().raw  # It drew over the last report.
            assert watcher.raw.rfind("\x1b[?25h") > watcher.raw.rfind("\x1b[?25l")
            assert piped.wait(60) == 0
        service.type("\x03")
        service.end()


def test_a_bar_has_an_estimate_and_gives_the_terminal_back(tmp_path):
    script = """
import itertools, select, sys
from wakeline.cli.terminal.progress import progress
with progress() as show:
    for done in itertools.count():
        show("Reading [bold]책", done, 1000)
        if select.select([sys.stdin], [], [], 0.05)[0]:
            break
    show("Reading [bold]책", done, 0)
    print("Done")
"""
    with Terminal([sys.executable, "-c", script], tmp_path) as terminal:
        terminal.expect(r"Reading \[bold\]책 ━.* \d+ of 1,\d+, about \d+ (s|min) left")
        terminal.type("\n")
        assert re.search(r"\x1b\[2K[^━]*Done\n$", terminal.end().raw)


def test_a_busy_job_has_an_estimate_only_while_it_is_counted(tmp_path):
    script = """
import itertools, select, sys
from wakeline.cli.terminal.progress import busy
with busy("Erasing") as count:
    for done in itertools.count():
        count(done, 1000)
        if select.select([sys.stdin], [], [], 0.05)[0]:
            break
    count(done, 0)
    input(), input()
"""
    with Terminal([sys.executable, "-c", script], tmp_path) as terminal:
        terminal.expect(r"Erasing ━.* \d+ of 1,\d+, about \d+ (s|min) left")
        terminal.type("\n")
        terminal.expect(r"Erasing [━ ]+\d+ s so far")
        terminal.type("\n")
        terminal.end()


def test_lines_estimate_by_the_recent_pace_without_the_wait_for_a_start(monkeypatch, capsys):
    clock = [0.0]
    monkeypatch.setattr(progress, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    with progress.progress() as show:
        for second in range(241):
            clock[0], done = second, 10 * max(0, min(second, 100) - 30) + 100 * max(0, second - 100)
            show("Embedding", done, 614_700 - done)
    lines = capsys.readouterr().err.splitlines()
    assert lines[0] == "Embedding: 0 of 614,700, 10 s so far"
    assert lines[3] == "Embedding: 100 of 614,700, about 17 h 4 min left"
    assert lines[-1] == "Embedding: 14,700 of 614,700, about 1 h 40 min left"

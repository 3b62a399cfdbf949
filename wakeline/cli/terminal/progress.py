"""Progress of long work: bars on a terminal, and a line now and then elsewhere."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeRemainingColumn

from wakeline.cli.terminal.output import NOTES, note

Show = Callable[[str, int, int], None]
"""Takes what is being done, how much is done, and how much is left."""

_QUIET_SECONDS = 1.0
_LINE_SECONDS = 10.0


@contextmanager
def progress() -> Iterator[Show]:
    """A job shows only once it has been going for a second, and goes away when nothing is left."""
    console = Console(stderr=True, force_terminal=False if NOTES.handlers else None)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bars = Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)
    tasks: dict[str, TaskID] = {}
    due: dict[str, float] = {}

    def show(job: str, done: int, left: int) -> None:
        now = time.monotonic()
        if not left:
            due.pop(job, None)
            if job in tasks:
                bars.remove_task(tasks.pop(job))
        elif now >= due.setdefault(job, now + (_QUIET_SECONDS if console.is_terminal else _LINE_SECONDS)):
            if not console.is_terminal:
                note(f"{job}: {done:,} of {done + left:,}")
                due[job] = now + _LINE_SECONDS
            elif job in tasks:
                bars.update(tasks[job], completed=done, total=done + left)
            else:
                tasks[job] = bars.add_task(job, completed=done, total=done + left)

    if console.is_terminal:
        with bars:
            yield show
    else:
        yield show

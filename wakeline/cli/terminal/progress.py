"""Progress of long work, with the time that is left: bars on a terminal, and a line now and then elsewhere."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from wakeline.cli.terminal.output import NOTES, note
from wakeline.cli.terminal.screen import styled

Show = Callable[[str, int, int], None]
"""Takes what is being done, how much is done, and how much is left."""

_QUIET_SECONDS = 1.0
_LINE_SECONDS = 10.0
_FRAME_SECONDS = 0.2
_PACE_SECONDS = 60.0
_BAR_WIDTHS = 8, 30


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"


class Pace:
    """How fast a count has lately grown. The wait for its first step, as for a model to load, is no part of that."""

    def __init__(self) -> None:
        self._steps: deque[tuple[float, int]] = deque()
        self._done: int | None = None

    def note(self, now: float, done: int) -> None:
        if self._done is not None and done < self._done:  # It has begun again.
            self._steps.clear()
        elif self._done not in (None, done) and not (self._steps and now - self._steps[-1][0] < _FRAME_SECONDS):
            self._steps.append((now, done))
        self._done = done
        while len(self._steps) > 2 and now - self._steps[1][0] > _PACE_SECONDS:
            self._steps.popleft()

    def estimate(self, now: float, left: int) -> str:
        """Empty until two steps have been seen."""
        if len(self._steps) < 2:
            return ""
        (began, first), (ended, last) = self._steps[0], self._steps[-1]
        usual_wait = (ended - began) / (len(self._steps) - 1)
        taken = max(ended, now - usual_wait) - began  # Only a longer wait says that it has slowed down.
        return f"about {duration(left * taken / (last - first))} left" if last > first else ""


@dataclass
class _Job:
    began: float
    due: float
    done: int = 0
    left: int | None = None
    pace: Pace = field(default_factory=Pace)

    def described(self, now: float) -> str:
        elapsed = f"{duration(now - self.began)} so far"
        if self.left is None:
            return elapsed
        return f"{self.done:,} of {self.done + self.left:,}, {self.pace.estimate(now, self.left) or elapsed}"


class _Display:
    """It has the terminal only while a job shows, as `run` may go on for months."""

    def __init__(self) -> None:
        self._console = Console(stderr=True, force_terminal=not NOTES.handlers and sys.stderr.isatty(), soft_wrap=True)
        self._has_bars = self._console.is_interactive
        self._jobs: dict[str, _Job] = {}
        self._live: Live | None = None
        self._next_frame = 0.0

    def show(self, name: str, done: int, left: int | None) -> None:
        now = time.monotonic()
        if left == 0:
            if self._jobs.pop(name, None) and self._live:
                self._draw(now)
            return
        if (job := self._jobs.get(name)) is None:
            job = self._jobs[name] = _Job(now, now + (_QUIET_SECONDS if self._has_bars else _LINE_SECONDS))
        job.done, job.left = done, left
        job.pace.note(now, done)
        if now >= job.due and not self._has_bars:
            note(f"{name}: {job.described(now)}")
            job.due = now + _LINE_SECONDS
        elif now >= max(job.due, self._next_frame):
            self._draw(now)

    def close(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _draw(self, now: float) -> None:
        self._next_frame = now + _FRAME_SECONDS
        if not (jobs := [(styled(name), job) for name, job in self._jobs.items() if now >= job.due]):
            self.close()
            return
        texts = [Text(job.described(now)) for _, job in jobs]
        room = self._console.width - max(name.cell_len for name, _ in jobs) - max(map(len, texts)) - 2
        grid = Table.grid(padding=(0, 1))
        for (name, job), text in zip(jobs, texts, strict=True):
            total = None if job.left is None else job.done + job.left
            bar = [ProgressBar(total, job.done, min(room, _BAR_WIDTHS[1]))] if room >= _BAR_WIDTHS[0] else []
            grid.add_row(name, *bar, text)
        if self._live is None:
            self._live = Live(console=self._console, auto_refresh=False, transient=True, redirect_stdout=False)
            self._live.start()
            self._console.show_cursor()  # Else a kill would leave it hidden.
        self._live.update(grid, refresh=True)


@contextmanager
def progress() -> Iterator[Show]:
    """A job shows only once it has been going for a while, and goes away when nothing is left."""
    with closing(_Display()) as display:
        yield display.show


@contextmanager
def busy(job: str) -> Iterator[Callable[[int, int], None]]:
    """It shows the time so far. A stretch that can be counted tells it how much is done and how much is left."""
    ended, counts = threading.Event(), (0, 0)

    def count(done: int, left: int) -> None:
        nonlocal counts
        counts = done, left

    def tick() -> None:
        with closing(_Display()) as display:
            while not ended.wait(_FRAME_SECONDS):
                done, left = counts
                display.show(job, done, left or None)

    ticker = threading.Thread(target=tick, name="progress", daemon=True)
    ticker.start()
    try:
        yield count
    finally:
        ended.set()
        ticker.join()

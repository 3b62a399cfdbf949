"""Text laid out for its reader: in colour and to the width on a terminal, and plain and unbroken anywhere else."""

import re
import sys
from collections.abc import Iterable, Sequence

from rich.console import Console, Group, RenderableType
from rich.table import Table
from rich.text import Text

from wakeline.cli.terminal.output import plain

_UNBOUNDED = 100_000
_GAP = 2
_NARROWEST = 20
"""A time fits in it. Rather than fold a column into less, each row becomes a list."""


def screen() -> Console:
    is_terminal = sys.stdout.isatty()
    width = None if is_terminal else _UNBOUNDED
    return Console(force_terminal=is_terminal, width=width, markup=False, emoji=False, highlight=False)


def styled(text: object, style: str = "") -> Text:
    """On one line. Each character keeps its offset."""
    return Text(re.sub("[\t\n]", " ", plain(text)), style)


def show(*parts: RenderableType) -> None:
    """A line of text is left to the terminal to wrap, so that it can be copied whole."""
    console = screen()
    with console.capture() as captured:
        for part in parts:
            console.print(part, soft_wrap=isinstance(part, Text))
    print(re.sub(" +$", "", captured.get(), flags=re.MULTILINE), end="", flush=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> RenderableType:
    """Counts are aligned to the right. Nothing is ever cut off."""
    values = list(rows)
    cells = [[_cell(value) for value in row] for row in values]
    counts = [any(isinstance(row[at], int) for row in values) for at in range(len(headings))]
    widths = [max([len(heading), *(row[at].cell_len for row in cells)]) for at, heading in enumerate(headings)]
    least = [width if is_count else min(width, _NARROWEST) for width, is_count in zip(widths, counts, strict=True)]
    room = screen().width - _GAP * (len(headings) - 1)
    if sum(least) > room:
        return _listed(headings, cells)
    while sum(widths) > room:
        widths[max(range(len(widths)), key=lambda at: widths[at] - least[at])] -= 1
    grid = Table(box=None, padding=(0, _GAP, 0, 0), pad_edge=False, header_style="bold")
    for heading, width, is_count in zip(headings, widths, counts, strict=True):
        grid.add_column(styled(heading), width=width, justify="right" if is_count else "left", overflow="fold")
    for row in cells:
        grid.add_row(*row)
    return grid


def _listed(headings: Sequence[str], cells: Sequence[Sequence[Text]]) -> RenderableType:
    lines: list[Text] = []
    width = max(map(len, headings[1:]), default=0) + _GAP
    for name, *rest in cells:
        lines.append(Text.assemble(name, style="bold"))
        given = ((heading, cell) for heading, cell in zip(headings[1:], rest, strict=True) if cell.plain)
        lines += [Text.assemble("  ", (heading.lower().ljust(width), "dim"), cell) for heading, cell in given]
    return Group(*lines)


def _cell(value: object) -> Text:
    if isinstance(value, Text):
        return value
    return styled("-" if value is None else f"{value:,}" if isinstance(value, int) else value)

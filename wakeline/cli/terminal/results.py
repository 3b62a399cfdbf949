"""Search results, with the query's words standing out."""

import re
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.text import Text

from wakeline.cli.terminal.screen import screen, show, styled
from wakeline.shapes.search import SearchResult, Spans

_MATCH = "bold yellow"
_INDENT = "    "
_WIDEST, _LINES = 90, 2
_LEAD = 20
"""How many characters of a passage go before its first match, where its start is left out."""


def show_results(results: Sequence[SearchResult]) -> None:
    console = screen()
    show(*(line for place, result in enumerate(results, 1) for line in _lines(console, place, result)))


def _lines(console: Console, place: int, result: SearchResult) -> Iterator[Text]:
    name = styled(f"({result.id}, {result.score:.2f})", "dim")
    yield Text.assemble(f"{place:>2}. ", _marked(result.title, result.title_highlights, "cyan"), "  ", name)
    page = f"page {result.page}" if result.page else f"slide {result.slide}" if result.slide else ""
    if where := ", ".join(filter(None, [" > ".join(result.headings), page])):
        yield styled(f"{_INDENT}[{where}]", "dim")
    if (link := result.why.link) and link.kind != "feedback" and 2 * (result.why.links or 0) > result.score:
        yield styled(f"{_INDENT}Linked to {link.origin} by {link.via}.", "dim")
    if result.outdated:
        yield styled(f"{_INDENT}Outdated. {result.outdated}", "red")
    if passage := _passage(result):
        yield from (Text.assemble(_INDENT, line) for line in _around_the_match(console, passage))


def _marked(text: str, spans: Spans | None, style: str = "") -> Text:
    marked = styled(text, style)
    for start, end in spans or ():
        marked.stylize(_MATCH, start, end)
    return marked


def _passage(result: SearchResult) -> Text:
    """Its lines as one, without the title that a row's begins with."""
    marked = _marked(result.snippet, result.highlights)
    start = len(result.title) if f"{result.snippet}\n".startswith(f"{result.title}\n") else 0
    return Text(" · ").join(marked[slice(*line.span())] for line in re.compile(".+").finditer(result.snippet, start))


def _around_the_match(console: Console, passage: Text) -> list[Text]:
    width = max(10, min(_WIDEST, console.width - len(_INDENT)) - 2)  # Leaves room for the ellipsis.
    lines = list(passage.wrap(console, width))
    if passage.spans and not any(line.spans for line in lines[:_LINES]):
        first = min(span.start for span in passage.spans)
        lead = max(0, first - min(_LEAD, width // 4))
        start = passage.plain.find(" ", lead, first) + 1 or lead
        lines = list(Text.assemble("… ", passage[start:]).wrap(console, width))
    for line in lines:
        line.rstrip()
    if len(lines) > _LINES:
        lines[_LINES - 1].append(" …")
    return lines[:_LINES]

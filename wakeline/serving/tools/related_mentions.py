"""The records that some records' text names, and those whose text names them."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from wakeline.index.text.finder import Finder, Scope
from wakeline.index.text.sections import Section
from wakeline.index.text.view import TextSnapshot
from wakeline.ranking.candidates import Candidate
from wakeline.ranking.edges import Edges
from wakeline.ranking.query import Query

MOST_STARTS = 20
_MOST_STRETCHES = 80
_STRETCH = 4
"""As many passages as `Edges` reads at once."""


class Mention(NamedTuple):
    start: str
    target: str
    direction: Literal["out", "in"]
    name: str


def mentions(view: TextSnapshot, ids: Sequence[str], targets: Sequence[str] | None) -> Iterator[Mention]:
    """Of a long text, only the beginning is read."""
    finder = Finder(view, Scope(targets))
    for start in ids:
        if not (sections := sorted(view.sections([start]), key=lambda section: section.number)):
            continue
        edges = Edges(finder, Query("", "", [], {}), ["mentions"], sections[0])
        for stretch in islice(_stretches(sections), _MOST_STRETCHES // len(ids)):
            for edge in edges.of(stretch):
                if edge.target.id != start:
                    is_own = edge.link.name in sections[0].names
                    yield Mention(start, edge.target.id, "in" if is_own else "out", edge.link.via)


def _stretches(sections: list[Section]) -> Iterator[Candidate]:
    for section in sections:
        for first in range(0, len(section.passages), _STRETCH):
            scores = [float(at >= first) for at in range(len(section.passages))][: first + _STRETCH]
            yield Candidate(section, passage_scores=scores)

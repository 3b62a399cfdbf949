"""A turn of a conversation is lifted by the hits next to it, as "Lisbon, last May" has no word of what it answers."""

from collections.abc import Callable, Iterable

from msgspec import Struct

from wakeline.domain.memory import is_bank
from wakeline.index.text.finder import Finder
from wakeline.index.text.sections import Section
from wakeline.ranking.candidates import Candidate, Link
from wakeline.ranking.edges import Edge
from wakeline.ranking.link_lane import lift

_SEEDS = 16
_TO_NEIGHBOUR, _TO_ANSWER = 0.4, 0.8


class _Offer(Struct, frozen=True, order=True):
    share: float
    origin: str


def follow_turns(
    pool: Iterable[Candidate],
    finder: Finder,
    candidates_for: Callable[[list[Section]], list[Candidate]],
    weight: float,
) -> None:
    """A memory's one foreign key leads to the turn before it. One lookup serves all of the hits."""
    hits = [(c.score + c.linked, c.section) for c in pool if c.score > 0 and is_bank(c.section.collection)]
    hits.sort(key=lambda hit: (-round(hit[0], 6), hit[1].address))
    forward: dict[str, _Offer] = {}
    back: dict[str, _Offer] = {}
    for score, section in hits[:_SEEDS]:
        head, onward = finder.head(section), _TO_ANSWER if _asks(section) else _TO_NEIGHBOUR
        for key in head.keys:
            forward.setdefault(key, _Offer(score * onward, section.id))
        for _, key in head.references:
            back.setdefault(key, _Offer(score * _TO_NEIGHBOUR, section.id))
    if not (turns := [each for each in finder.adjoining(back, forward) if is_bank(each.collection)]):
        return
    for turn, target in zip(turns, candidates_for(turns), strict=True):
        best = max(filter(None, [*map(back.get, turn.keys), *(forward.get(key) for _, key in turn.references)]))
        edge = Edge(turn, best.share, Link("foreign_key", best.origin, "follows"))
        lift(target, edge, weight * best.share, ceiling=hits[0][0])


def _asks(section: Section) -> bool:
    return any(mark in section.passages[-1].words for mark in "?\uff1f")

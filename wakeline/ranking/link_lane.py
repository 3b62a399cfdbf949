"""Personalised PageRank from the best hits, by pushing their mass outwards a few times.

What reaches a record lifts it part of the way to the score of the hit that it came from, and never past it. So links
bring in what the query does not name, and cannot unseat the best match.
"""

from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from wakeline.index.text.sections import Section
from wakeline.ranking.candidates import Candidate, by_score
from wakeline.ranking.edges import Edge

SEEDS = 3
_DAMPING = 0.8
_LATER_PUSHES = 2
_LEAST_PUSHED, _LEAST_MASS = 0.35, 0.03
_JUST_BELOW = 0.99


class _Mass(Struct, frozen=True):
    at: Candidate
    amount: float
    ceiling: float
    """The score of the hit that it started from."""


def seeds(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The best section of each of the best records."""
    best: dict[str, Candidate] = {}
    for candidate in by_score(candidates):
        if candidate.score > 0 and len(best) < SEEDS:
            best.setdefault(candidate.section.id, candidate)
    return list(best.values())


def follow_links(
    starts: Sequence[Candidate],
    edges_of: Callable[[Candidate], list[Edge]],
    candidates_for: Callable[[list[Section]], list[Candidate]],
    weight: float,
) -> None:
    """Sets `linked` and `link` of the candidates that it reaches. Scores are shares of the best one."""
    pushing = [_Mass(seed, weight * seed.score**2, seed.score) for seed in starts]
    pushed = {seed.section.address for seed in starts}
    for _ in range(2):
        flows = [flow for mass in pushing for flow in _flows(mass, edges_of(mass.at))]
        received: dict[tuple[str, int], _Mass] = {}
        for (mass, edge, amount), target in zip(flows, candidates_for([e.target for _, e, _ in flows]), strict=True):
            lift(target, edge, amount, mass.ceiling)
            known = received.get(address := target.section.address)
            received[address] = _Mass(target, amount + (known.amount if known else 0), mass.ceiling)
        onward = [m for address, m in received.items() if address not in pushed and m.amount > _LEAST_PUSHED]
        pushing = sorted(onward, key=lambda mass: (-mass.amount, mass.at.section.address))[:_LATER_PUSHES]


def lift(target: Candidate, edge: Edge, share: float, ceiling: float) -> None:
    gain = min(share, 1.0) * (_JUST_BELOW * ceiling - target.score - target.linked)
    if gain > 0:
        target.link = edge.link if gain > target.linked else target.link
        target.linked += gain


def _flows(mass: _Mass, edges: list[Edge]) -> list[tuple[_Mass, Edge, float]]:
    """Two links to one section count once. Dividing by the root of their sum lets a well-linked hit lift several."""
    strongest: dict[tuple[str, int], Edge] = {}
    for edge in edges:
        known = strongest.setdefault(address := edge.target.address, edge)
        if known is not edge and (_cites_a_passage(edge), edge.weight) > (_cites_a_passage(known), known.weight):
            strongest[address] = edge
    edges = list(strongest.values())
    crowding = max(1.0, sum(edge.weight for edge in edges)) ** 0.5
    amounts = (_DAMPING * mass.amount * edge.weight / (1 if edge.is_wanted else crowding) for edge in edges)
    return [(mass, edge, amount) for edge, amount in zip(edges, amounts, strict=True) if amount >= _LEAST_MASS]


def _cites_a_passage(edge: Edge) -> bool:
    """An article says more than its document's title does."""
    return any(edge.link.name in passage.names for passage in edge.target.passages)

"""What votes do to a ranking: they move a record a little, and change the links of those that were used together."""

from msgspec.structs import replace

from wakeline.domain.names import short_hash
from wakeline.index.text.finder import Finder
from wakeline.index.text.sections import Section
from wakeline.index.usage import Usage, key_of
from wakeline.ranking.candidates import Hit, Link, best_first
from wakeline.ranking.edges import Edge

_MOST_CHANGE = 0.75
"""Of the weight of a link that is there already."""
_TIE_WEIGHT = 0.5


def voted(hits: list[Hit], usage: Usage) -> list[Hit]:
    keys = [key_of(hit.best.section.id) for hit in hits]
    if not (tallies := usage.tallies(keys)):
        return hits
    for key, hit in zip(keys, hits, strict=True):
        if (tally := tallies.get(key)) and tally.factor != 1:
            hit.score, hit.votes = hit.score * tally.factor, tally.factor
    return best_first(hits)


def tied(edges: list[Edge], start: Section, finder: Finder, usage: Usage) -> list[Edge]:
    """Records that helped together are linked, even if nothing else links them."""
    if not (tally := next(iter(usage.tallies([key_of(start.id)]).values()), None)):
        return edges
    strengths, link = tally.strengths, Link("used_together", start.id, "feedback")

    def changed(edge: Edge) -> Edge:
        strength = strengths.get(short_hash(edge.target.id), 0)
        return replace(edge, weight=min(1.0, edge.weight * (1 + _MOST_CHANGE * strength)))

    partners = finder.with_hashes([other for other, strength in strengths.items() if strength > 0])
    added = (Edge(partner, _TIE_WEIGHT * strengths[short_hash(partner.id)], link) for partner in partners)
    return [*map(changed, edges), *added]

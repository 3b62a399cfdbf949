"""What `recall` makes of the ranker's hits: which are kept, how time and tools move them, and which disagree."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from wakeline.domain import times
from wakeline.domain.memory import HAPPENINGS, Memory
from wakeline.ranking.candidates import Hit
from wakeline.serving.memory.likeness import likeness, statement

_STRONG_TEXT = 0.5
"""A hit with this share of the best text score is kept, whatever words it has."""
_TAIL_OVERLAP, _SUPPORTING_OVERLAP = 0.2, 0.35
_MOST_FADING = 0.1
_GOTCHA_LIFT = 2.0
_COMPARED = 10
_DAY = 86_400e6


@dataclass
class Weighed:
    memory: Memory
    score: float
    hit: Hit | None = None
    stale: str | None = None
    rivals: list[Memory] = field(default_factory=list)


def supported(found: Sequence[Weighed]) -> list[Weighed]:
    """None at all, unless one holds a fair part of the question or is nearer to it than chance."""
    best = [(each, each.hit.best) for each in found if each.hit]
    if not any(c.is_close or c.is_literal or (c.matches and c.coverage >= _SUPPORTING_OVERLAP) for _, c in best):
        return []
    strong = _STRONG_TEXT * max(candidate.text for _, candidate in best)
    return [
        each
        for each, c in best
        if (c.matches and (c.text >= strong or c.coverage >= _TAIL_OVERLAP)) or c.is_near or c.is_literal or c.linked
    ]


def for_tools(found: Sequence[Weighed], tools: Collection[str]) -> list[Weighed]:
    """An agent that is using a tool has read how to. What it may not know is what went wrong."""
    in_use, kept = {tool.casefold() for tool in tools}, []
    for each in found:
        is_in_use = any(tool.casefold() in in_use for tool in each.memory.tools)
        each.score *= _GOTCHA_LIFT if is_in_use and each.memory.kind == "gotcha" else 1
        if not (is_in_use and each.memory.kind == "usage_note"):
            kept.append(each)
    return kept


def ordered(found: Sequence[Weighed], now: str, half_life_days: float) -> list[Weighed]:
    for each in (each for each in found if not each.memory.pinned):
        days = max(0, times.moment(now, "") - times.moment(each.memory.last_said_at, "")) / _DAY
        each.score *= 1 - _MOST_FADING * (1 - 0.5 ** (days / half_life_days))
    found = _best_first(found)
    _settle_conflicts(found[:_COMPARED])
    return _best_first(found)


def _best_first(found: Sequence[Weighed]) -> list[Weighed]:
    newest_first = sorted(found, key=lambda each: (_standing(each.memory), each.memory.name), reverse=True)
    return sorted(newest_first, key=lambda each: -round(each.score, 6))


def _standing(memory: Memory) -> str:
    return max(memory.true_since, memory.restated_at or "")


def _settle_conflicts(found: Sequence[Weighed]) -> None:
    """Two that disagree share the two places that they had, and the newer takes the better one."""
    claims = [
        (each, statement(each.memory.text, " ".join(passage.terms for passage in each.hit.best.section.passages)))
        for each in found
        if each.hit and each.memory.kind not in HAPPENINGS
    ]
    claims.sort(key=lambda claim: _standing(claim[0].memory), reverse=True)
    for (newer, said), (older, said_before) in combinations(claims, 2):
        if newer.memory.speaker != older.memory.speaker or likeness(said_before, said) != "conflict":
            continue
        newer.rivals.append(older.memory)
        older.rivals.append(newer.memory)
        if newer.memory.said_by == "summary" and older.memory.said_by == "user":
            winner, loser, why = older, newer, f"The user said otherwise, in {older.memory.name}."
        else:
            winner, loser, why = newer, older, f"A newer memory seems to say otherwise: {newer.memory.name}."
        loser.stale = loser.stale or why
        loser.score, winner.score = sorted((loser.score, winner.score))
        loser.score = min(loser.score, winner.score - 1e-5)

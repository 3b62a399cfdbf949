"""From scored sections to the records that are shown, and their order."""

from collections import defaultdict
from collections.abc import Iterable, Set

from wakeline.ranking.candidates import Candidate, Hit, best_first

_SECOND_SECTION = 0.1
_STRONG_TEXT = 0.5
"""A record with this share of the best text score is never dropped."""
_COMPARED, _ALIKE, _REPEAT_PENALTY = 20, 0.8, 0.7
_GOOD = 0.2
_RESERVED_PLACES = (4, 6, 8, 9, 7)


def records(candidates: Iterable[Candidate]) -> list[Hit]:
    """A record scores by its best section. A second one closes a little of the gap to the best record."""
    sections = defaultdict(list)
    for candidate in candidates:
        if candidate.score + candidate.linked > 0:
            sections[candidate.section.id].append(candidate)
    hits = []
    for own in sections.values():
        if len(own) > 1:
            own.sort(key=lambda each: (-each.score - each.linked, each.section.number))
        score = own[0].score + own[0].linked
        hits.append(Hit(own, score + (_SECOND_SECTION * own[1].score * max(0, 1 - score) if len(own) > 1 else 0)))
    return best_first(hits)


def without_tail(hits: list[Hit], tail: float, best_text: float) -> list[Hit]:
    return [hit for hit in hits if any(_is_kept(section, tail, best_text) for section in hit.sections)]


def _is_kept(candidate: Candidate, tail: float, best_text: float) -> bool:
    is_strong = candidate.is_literal or (candidate.matches and candidate.text >= _STRONG_TEXT * best_text)
    return is_strong or candidate.score + candidate.linked >= tail


def diversified(hits: list[Hit]) -> list[Hit]:
    """A document whose passage says what a better one's says gives way. Rows are alike by nature, and do not."""
    seen: list[set[str]] = []
    for hit in [hit for hit in hits if hit.best.section.is_document][:_COMPARED]:
        terms = set(hit.best.section.passages[hit.best.best_passages()[0]].terms.split())
        if any(overlap(terms, earlier) > _ALIKE for earlier in seen):
            hit.score *= _REPEAT_PENALTY
        seen.append(terms)
    return best_first(hits) if seen else hits


def overlap(terms: Set[object], others: Set[object]) -> float:
    """Their Jaccard index."""
    common = len(terms & others)
    return common / (len(terms) + len(others) - common or 1)


def balanced(hits: list[Hit]) -> list[Hit]:
    """Each source with a good match has its best one among the first ten."""
    firsts: dict[str, Hit] = {}
    for hit in hits:
        firsts.setdefault(hit.best.section.source, hit)
    good = [hit for hit in firsts.values() if hit.score >= _GOOD * hits[0].score][1 : len(_RESERVED_PLACES) + 1]
    hits = list(hits)
    for hit, place in zip(good, sorted(_RESERVED_PLACES[: len(good)]), strict=True):
        if (at := next(at for at, other in enumerate(hits) if other is hit)) > place:
            hit.score = hits[place].score
            hits.insert(place, hits.pop(at))
    return hits


def without_bystanders(candidates: list[Candidate]) -> list[Candidate]:
    """Every album matches "albums by Queen". That counts only if none has another of its words, or a link."""
    chosen = {c.section.collection for c in candidates if c.linked or (c.matches and not c.by_table_only)}
    kept = [c for c in candidates if c.linked or not (c.by_table_only and c.section.collection in chosen)]
    best = max((candidate.score + candidate.linked for candidate in kept), default=0) or 1
    for candidate in kept:
        candidate.score, candidate.linked = candidate.score / best, candidate.linked / best
    return kept

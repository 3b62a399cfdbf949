"""What `recall` makes of the ranker's hits: which are kept, how time and tools move them, and which disagree."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

from wakeline.domain import times
from wakeline.domain.memory import HAPPENINGS, Memory
from wakeline.ranking.candidates import Candidate, Hit
from wakeline.ranking.query import Query
from wakeline.serving.memory.meaning.likeness import likeness
from wakeline.serving.memory.meaning.questions import Question
from wakeline.serving.memory.meaning.statements import Statement, statement
from wakeline.serving.memory.meaning.updates import is_departure, is_update, values_of

_STRONG_TEXT = 0.5
"""A hit with this share of the best text score is kept, whatever words it has."""
_TAIL_OVERLAP, _SUPPORTING_OVERLAP = 0.2, 0.35
_ENOUGH_WORDS = 0.45
_DEVIATIONS_FOR_ALL, _STANDING_OUT = 10.0, 4.0
"""Of a vector: what would make up for every word, and what does where the statement is in wholly other words."""
_TALK = re.compile(r"\b(?:I|[Mm]y|me|[Yy]our?)\b|(?<!\w)(?:나는|내가?|저는|제가?) |[?!]")
_MOST_FADING = 0.1
_ABOUT_ANOTHER = 0.7
_GOTCHA_LIFT = 2.0
_COMPARED = 10


@dataclass
class Weighed:
    memory: Memory
    score: float
    hit: Hit | None = None
    stale: str | None = None
    rivals: list[Memory] = field(default_factory=list)
    question: Question | None = None

    @cached_property
    def said(self) -> Statement:
        passages = self.hit.best.section.passages if self.hit else ()
        return statement(self.memory.text, " ".join(passage.terms for passage in passages))


def supported(found: Sequence[Weighed], query: Query) -> list[Weighed]:
    """None at all, unless one of them may answer the question."""
    question = Question(query)
    for each in found:
        each.question = question
    best = [(each, each.hit.best) for each in found if each.hit]
    if not any(_may_answer(each, c, question, is_read=at < _COMPARED) for at, (each, c) in enumerate(best)):
        return []
    for each in found[:_COMPARED]:
        if not _is_talk(each.memory) and question.can_be_compared(each.said) and question.is_about_another(each.said):
            each.score *= _ABOUT_ANOTHER
    strong = _STRONG_TEXT * max(candidate.text for _, candidate in best)
    return [
        each
        for each, c in best
        if (c.matches and (c.text >= strong or c.coverage >= _TAIL_OVERLAP)) or c.is_near or c.is_literal or c.linked
    ]


def _may_answer(found: Weighed, candidate: Candidate, question: Question, *, is_read: bool) -> bool:
    """A statement names what it is about, so it must be about what is asked. Talk leaves much unsaid, and need not."""
    if candidate.is_literal:
        return True
    is_related = candidate.is_close or (candidate.matches and candidate.coverage >= _SUPPORTING_OVERLAP)
    if is_related and (_is_talk(found.memory) or not question.is_pointed):
        return True
    if not is_read:
        return False
    if not question.can_be_compared(found.said):
        return is_related
    if question.is_about_another(found.said):
        return False
    if question.shares_its_subject(found.said):
        return True
    support, deviations = question.support_in(found.said), candidate.vector or 0
    if not support:
        return candidate.is_close and deviations >= _STANDING_OUT
    return support >= _ENOUGH_WORDS or support + deviations / _DEVIATIONS_FOR_ALL >= 1


def _is_talk(memory: Memory) -> bool:
    is_turn = memory.message is not None and ". " in memory.text
    return memory.kind in HAPPENINGS or is_turn or _TALK.search(memory.text) is not None


def with_successors(found: list[Weighed], search: Callable[[str], Sequence[Weighed]]) -> list[Weighed]:
    """ "Dropped Poetry for uv" has no word of "What manages dependencies?". It is found by the answer that it ends."""
    if not found or found[0].memory.kind in HAPPENINGS or not (question := found[0].question):
        return found
    first, known = found[0], {each.memory.name for each in found}
    if not (values := values_of(first.said, question)):
        return found
    later = [
        Weighed(each.memory, first.score, each.hit, each.stale, question=question)
        for each in search(" ".join(values))[:_COMPARED]
        if each.memory.name not in known and _may_follow(first, each) and is_departure(each.said, values)
    ]
    return [first, *later, *found[1:]]


def _may_follow(older: Weighed, newer: Weighed) -> bool:
    is_comparable = newer.memory.kind not in HAPPENINGS and newer.memory.speaker == older.memory.speaker
    return is_comparable and _standing(newer.memory) >= _standing(older.memory)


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
        days = max(0, times.moment(now, "") - times.moment(each.memory.last_said_at, "")) / times.DAY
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
    claims = [each for each in found if each.hit and each.memory.kind not in HAPPENINGS]
    claims.sort(key=lambda each: _standing(each.memory), reverse=True)
    updates = _updates(claims)
    for newer, older in combinations(claims, 2):
        if (older.memory.name, newer.memory.name) not in updates and not _contradict(older, newer):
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


def _contradict(older: Weighed, newer: Weighed) -> bool:
    return _may_follow(older, newer) and likeness(older.said, newer.said) == "conflict"


def _updates(newest_first: Sequence[Weighed]) -> set[tuple[str, str]]:
    """Older and newer names. Only an answer is updated: what holds most of the question, or has updated what does."""
    if not (newest_first and (question := newest_first[0].question)):
        return set()
    shares = {each.memory.name: question.share_in(each.said) for each in newest_first}
    answers, updates = {name for name, share in shares.items() if share == max(shares.values())}, set()
    for older, newer in combinations(reversed(newest_first), 2):
        is_open = older.memory.name in answers and _may_follow(older, newer)
        if is_open and likeness(older.said, newer.said) != "same" and is_update(older.said, newer.said, question):
            answers.add(newer.memory.name)
            updates.add((older.memory.name, newer.memory.name))
    return updates

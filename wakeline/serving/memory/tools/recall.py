"""`recall`: the one ranker over one bank, and what is true when."""

from collections.abc import Iterator

from wakeline.domain import times
from wakeline.domain.memory import Memory
from wakeline.index.frames.clauses import Clause
from wakeline.index.text.finder import Scope
from wakeline.ranking.query import Query
from wakeline.ranking.ranker import DEEPEST
from wakeline.serving.call import Call
from wakeline.serving.memory import weighing
from wakeline.serving.memory.bank import Bank
from wakeline.serving.memory.meaning.cues import heeded, of_that_time, without_periods
from wakeline.serving.memory.timeline import holding
from wakeline.serving.memory.weighing import Weighed
from wakeline.serving.tools.search import why_of
from wakeline.shapes.memory import Nearest, Recalled, RecallReply, RecallRequest
from wakeline.shapes.where import Condition

_NEAREST, _NEAREST_CHARS = 3, 200


def recall(call: Call, request: RecallRequest) -> RecallReply:
    bank, now = Bank(call.snapshot, request.bank), str(times.iso(call.as_of or times.now()))
    asked = _Asked(call, request, bank, now)
    found = asked.named() if request.name else asked.ranked() if request.query else asked.gotchas()
    nearest = None if found else [_nearest(each.memory) for each in asked.best_hits] or None
    if not found:
        call.hints.append(_why_none(request, bank, has_nearest=bool(nearest)))
    page = [_result(call, request, bank, each) for each in found[call.offset : call.offset + request.limit]]
    omitted, collections = max(0, len(found) - call.offset - len(page)), [bank.collection] * bank.exists
    return call.reply(RecallReply, page, omitted=omitted, collections=collections, abstained=not found, nearest=nearest)


class _Asked:
    def __init__(self, call: Call, request: RecallRequest, bank: Bank, now: str) -> None:
        self._call, self._request, self._bank, self._now = call, request, bank, now
        self._true_at = times.spelled(request.true_at, "true_at") if request.true_at else None
        self.best_hits: list[Weighed] = []
        self._half_life = call.readers.config.memory.half_life_days
        self._where: list[Clause] = [
            *request.where,
            *(Condition(column="tags", op="contains", value=tag) for tag in request.tags),
            *([Condition(column="kind", op="in", value=list(request.kinds))] if request.kinds else []),
        ]

    def named(self) -> list[Weighed]:
        memory = self._bank.get(self._bank.name_in(str(self._request.name)))
        if memory is None or memory.kind == "block" or (found := self._in_time(Weighed(memory, 1.0))) is None:
            return []
        if memory.status != "active":
            found.stale = f"It has been {memory.status}."
        elif memory.has_expired(self._now):
            found.stale = f"It expired at {memory.expires_at}."
        return [found]

    def gotchas(self) -> list[Weighed]:
        tools = {tool.casefold() for tool in self._request.tools}
        every = self._bank.where(Condition(column="kind", value="gotcha"), *self._where)
        own = [Weighed(memory, 1.0) for memory in every if any(tool.casefold() in tools for tool in memory.tools)]
        return weighing.ordered(list(self._usable(own)), self._now, self._half_life)

    def ranked(self) -> list[Weighed]:
        """A memory seldom spells its own date, so one in the question is no reason to abstain."""
        question = str(self._request.query)
        found = self._supporting(question)
        if not found and (undated := without_periods(question)) != question and undated.strip():
            found = of_that_time(self._supporting(undated), question)
        return weighing.ordered(heeded(found, question), self._true_at or self._now, self._half_life)

    def _supporting(self, question: str) -> list[Weighed]:
        if not self._bank.exists:
            return []
        hits, query = self._hits(question)
        self.best_hits, found = hits[:_NEAREST], weighing.supported(hits, query)
        return weighing.with_successors(found, lambda values: self._hits(values)[0])

    def _hits(self, question: str) -> tuple[list[Weighed], Query]:
        """It goes deeper while too many of the hits are of no use, as when they have expired."""
        call, request, bank = self._call, self._request, self._bank
        records = call.snapshot.passing([bank.collection], self._where).records if self._where else None
        share = 1 if records is None else len(records) / max(1, call.snapshot.count(bank.collection))
        scope, wanted = Scope([bank.collection], records, share=share), call.offset + request.limit + 1
        depth = wanted
        while True:
            ranking = call.rank(question, scope, depth)
            memories = bank.with_ids([hit.best.section.id for hit in ranking.hits])
            hits = [
                Weighed(memories[at], hit.score, hit) for hit in ranking.hits if (at := hit.best.section.id) in memories
            ]
            usable = weighing.for_tools(list(self._usable(hits)), request.tools)
            if len(usable) >= wanted or ranking.is_all or depth >= DEEPEST or len(ranking.hits) < depth:
                break
            depth = len(ranking.hits) + 1
        if ranking.vector_fault and (hint := f"{ranking.vector_fault} Recall went by words alone.") not in call.hints:
            call.hints.append(hint)
        return usable, ranking.query

    def _usable(self, found: list[Weighed]) -> Iterator[Weighed]:
        for each in found:
            if each.memory.is_recallable and not each.memory.has_expired(self._now) and self._in_time(each):
                yield each

    def _in_time(self, found: Weighed) -> Weighed | None:
        """With the version that holds then."""
        newest, when = found.memory, self._true_at or self._now
        if not newest.is_true_at(when) and (self._true_at or newest.valid_from or newest.valid_until):
            if held := holding(self._bank.versions(newest), when, self._now):
                found.memory = held
            elif self._true_at:
                return None
            else:
                is_over = newest.valid_until and newest.valid_until <= when
                found.stale = (
                    f"It held until {newest.valid_until}." if is_over else f"It holds from {newest.true_since}."
                )
        if found.memory.disputed:
            found.stale = found.stale or "A summary has claimed otherwise: see `disputed`."
        return found


def _result(call: Call, request: RecallRequest, bank: Bank, found: Weighed) -> Recalled:
    newest = request.versions and bank.get(found.memory.name)
    return Recalled.model_construct(
        **dict(bank.shown(found.memory)),
        score=round(found.score, 6),
        why=why_of(found.hit, is_past=call.as_of is not None) if found.hit else None,
        stale=found.stale,
        contradicts=[bank.id_of(rival.name) for rival in found.rivals] or None,
        versions=bank.all_shown(bank.versions(newest)) if newest else None,
    )


def _nearest(memory: Memory) -> Nearest:
    return Nearest(name=memory.name, text=memory.text[:_NEAREST_CHARS] + "…" * (len(memory.text) > _NEAREST_CHARS))


def _why_none(request: RecallRequest, bank: Bank, *, has_nearest: bool) -> str:
    if not bank.exists:
        return f"Nothing has been remembered in the bank {bank.name!r}."
    if request.name:
        return f"No memory of that name is known{' for that time' if request.true_at else ''}. Try a `query`."
    if not request.query:
        return "No gotcha is known for those tools."
    unless = " unless one of `nearest` plainly answers it in other words" * has_nearest
    return f"No memory seems to support this. Do not claim to remember it{unless}."

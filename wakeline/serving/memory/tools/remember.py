"""`remember`: a new memory, a new version, or nothing new."""

from msgspec.structs import replace

from wakeline.domain.memory import AUTHORITY, Memory
from wakeline.serving.access import Grant
from wakeline.serving.memory.desk import Desk, Draft
from wakeline.serving.memory.intake import taken_in
from wakeline.serving.memory.lookalikes import Lookalikes
from wakeline.serving.memory.meaning.statements import wording
from wakeline.shapes.memory import (
    NewMemory,
    Remembered,
    RememberManyReply,
    RememberManyRequest,
    RememberReply,
    RememberRequest,
)
from wakeline.shapes.where import Condition

_SAYING = ("said_by", "speaker", "said_at", "conversation", "message")


def remember(desk: Desk, request: RememberRequest, grant: Grant) -> RememberReply:
    with desk.draft(request, grant) as draft:
        result = Remembering(draft).add(request)
    if result.outcome == "conflict":
        draft.hints.append("A summary does not override the user, or undo `forget`. Ask the user which is right.")
    elif result.conflicts:
        draft.hints.append("It may contradict `conflicts`. All are kept: `forget` one only if it no longer holds.")
    return RememberReply(**dict(result), position=draft.position, hints=draft.hints)


def remember_many(desk: Desk, request: RememberManyRequest, grant: Grant) -> RememberManyReply:
    with desk.draft(request, grant) as draft:
        results = list(map(Remembering(draft).add, request.memories))
    return RememberManyReply(results=results, position=draft.position, hints=draft.hints)


def absorbed(kept: Memory, other: Memory) -> Memory:
    """One memory that has all that two paraphrases had. It lasts as long as the longer-lived."""
    saying = _weightier(kept, other)
    return replace(
        kept,
        **{name: getattr(saying, name) for name in _SAYING},
        kind=other.kind if kept.kind == "fact" else kept.kind,
        tags=tuple(dict.fromkeys(kept.tags + other.tags)),
        tools=tuple(dict.fromkeys(kept.tools + other.tools)),
        links=tuple(dict.fromkeys(kept.links + other.links)),
        pinned=kept.pinned or other.pinned,
        valid_from=_earlier_start(kept, other, saying),
        valid_until=kept.valid_until and other.valid_until and max(kept.valid_until, other.valid_until),
        expires_at=kept.expires_at and other.expires_at and max(kept.expires_at, other.expires_at),
    )


def _weightier(one: Memory, other: Memory) -> Memory:
    """By who said it. Of equals, the first."""
    return other if AUTHORITY[other.said_by] > AUTHORITY[one.said_by] else one


def _earlier_start(kept: Memory, other: Memory, saying: Memory) -> str | None:
    start = min(kept.true_since, other.true_since)
    return kept.valid_from if start == (kept.valid_from or saying.said_at) else start


class Remembering:
    def __init__(self, draft: Draft) -> None:
        self._draft, self.lookalikes = draft, Lookalikes(draft)
        self._last_in: dict[str, str | None] = {}

    def add(self, given: NewMemory) -> Remembered:
        draft, memory = self._draft, taken_in(self._draft, given)
        before = draft.get(memory.name)
        if before and memory.said_by == "summary" and (answer := self._held_against(before, memory)):
            return answer
        is_live = before and before.is_recallable and not before.has_expired(draft.now)
        if before and is_live and memory.is_named:
            if given.said_at and memory.said_at < before.said_at:
                return self._backfilled(before, memory)
            memory = _refiled(before, memory)
        alike = self.lookalikes.of(memory)
        if memory.said_by == "summary" and not alike.same and (gone := self.lookalikes.forgotten(memory)):
            return self._result("conflict", draft.put(replace(gone, disputed=memory.text)), [])
        if not memory.is_named and (twin := before if is_live else next(iter(alike.same), None)):
            return self._result("duplicate", self._restated(twin, memory), alike.conflicting)
        for twin in (twin for twin in alike.same if not twin.is_named):
            draft.put(replace(twin, status="merged", reason=f"Merged into {memory.name}."))
            memory = absorbed(memory, twin)
        if before and _is_retry(before, memory, given):
            return self._result("unchanged", before, alike.conflicting)
        stored = draft.put(replace(memory, follows=before.follows if before else self._follow(memory)))
        result = self._result("updated" if before else "added", stored, alike.conflicting)
        result.replaced = before.text if before and before.text != stored.text else None
        return result

    def _held_against(self, before: Memory, summary: Memory) -> Remembered | None:
        if before.status == "retracted":
            return self._result("conflict", self._draft.put(replace(before, disputed=summary.text)), [])
        if before.said_by != "user" or before.status != "active":
            return None
        if self.lookalikes.agree(before, summary):
            return self._result("duplicate", self._restated(before, summary), [])
        return self._result("conflict", self._draft.put(replace(before, disputed=summary.text)), [])

    def _backfilled(self, standing: Memory, earlier: Memory) -> Remembered:
        """What was said before the standing version joins its history, and does not take its place."""
        draft, saying = self._draft, (earlier.text, earlier.said_at)
        stored = draft.bank.get(standing.name)
        known = [*(draft.bank.versions(stored) if stored else ()), *draft.versions]
        if any(each.name == standing.name and (each.text, each.said_at) == saying for each in known):
            return self._result("unchanged", standing, [])
        draft.put(replace(earlier, follows=standing.follows))
        return self._result("earlier", draft.put(standing), [])

    def _restated(self, twin: Memory, again: Memory) -> Memory:
        """Its words are kept, in case they were no paraphrase after all. A summary does not make it newer."""
        if again.said_by == "summary" and twin.said_by != "summary":
            again = replace(again, valid_until=twin.valid_until, expires_at=twin.expires_at, said_at=twin.said_at)
        is_retry = again.message is not None and (again.conversation, again.message) == (
            twin.conversation,
            twin.message,
        )
        if not is_retry and again.said_at > twin.last_said_at:
            twin = replace(twin, restated_at=again.said_at)
        merged = replace(absorbed(twin, again), expires_at=again.expires_at or twin.expires_at)
        return self._draft.put(merged if again.text == twin.text else replace(merged, restated=again.text))

    def _follow(self, memory: Memory) -> str | None:
        """The conversation's last memory so far, whose place this one takes."""
        if (conversation := memory.conversation) is None:
            return None
        if conversation not in self._last_in:
            said = list(self._draft.bank.where(Condition(column="conversation", value=conversation)))
            followed = {each.follows for each in said}
            ends = [each for each in said if each.name not in followed]
            self._last_in[conversation] = max(ends, key=lambda each: each.said_at).name if ends else None
        last, self._last_in[conversation] = self._last_in[conversation], memory.name
        return last

    def _result(self, outcome: str, memory: Memory, conflicting: list[Memory]) -> Remembered:
        bank = self._draft.bank
        conflicts = bank.all_shown(conflicting) or None
        return Remembered.model_construct(outcome=outcome, memory=bank.shown(memory), conflicts=conflicts)


def _refiled(before: Memory, memory: Memory) -> Memory:
    """The same words again, as to pin or tag them, keep their expiry and the authority of whoever said them."""
    if wording(before.text) != wording(memory.text):
        return memory
    saying = _weightier(memory, before)
    kept = {name: getattr(saying, name) for name in _SAYING}
    return replace(memory, **kept, expires_at=memory.expires_at or before.expires_at)


def _is_retry(before: Memory, memory: Memory, given: NewMemory) -> bool:
    """It would change nothing but the time, and no time was given."""
    unsaid = {name: getattr(before, name) for name in ("version", "follows", "restated", "restated_at")}
    return before == replace(memory, said_at=memory.said_at if given.said_at else before.said_at, **unsaid)

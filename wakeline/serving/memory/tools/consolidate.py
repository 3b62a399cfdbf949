"""`consolidate`: merging duplicates, and retiring what has expired or goes unused. Every change is a new version.

The bank is read without holding up its writers. A memory that has changed since is left for the next time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from wakeline.domain import times
from wakeline.domain.memory import AUTHORITY, Memory, bank_collection
from wakeline.domain.usage import USAGE
from wakeline.index.usage import Usage, key_of
from wakeline.serving.access import Grant
from wakeline.serving.memory.desk import Desk, Draft
from wakeline.serving.memory.links import linking
from wakeline.serving.memory.lookalikes import Lookalikes
from wakeline.serving.memory.tools.feedback import hand_votes_on
from wakeline.serving.memory.tools.remember import absorbed
from wakeline.shapes.upkeep import ConsolidateReply, ConsolidateRequest, Merged, Retired

_AT_ONCE = 500


@dataclass
class _Plan:
    retiring: list[tuple[Memory, str]] = field(default_factory=list)
    merging: list[tuple[Memory, Memory]] = field(default_factory=list)
    """Each with the one that it goes into."""
    alike: list[tuple[Memory, Memory]] = field(default_factory=list)


def consolidate(desk: Desk, request: ConsolidateRequest, grant: Grant) -> ConsolidateReply:
    grant.require("read")
    grant.require_write(bank_collection(request.bank))
    desk.service.recalls.save()
    with desk.turn(USAGE, request.timeout):
        seen = Draft(desk.service.readers, grant, request.bank, desk.pushing.screening())
    plan = _planned(seen, request)
    reply = ConsolidateReply(merged=[], retired=[], alike=_pairs(plan.alike), position=None, hints=[])
    if not seen.bank.exists:
        reply.hints.append(f"Nothing has been remembered in the bank {request.bank!r}.")
    if request.dry_run:
        reply.merged = _pairs(plan.merging)
        reply.retired = [Retired(name=memory.name, reason=reason) for memory, reason in plan.retiring]
        return reply
    for start in range(0, len(plan.retiring), _AT_ONCE):
        with desk.draft(request, grant) as draft:
            reply.retired += _retired(draft, plan.retiring[start : start + _AT_ONCE])
        reply.position, reply.hints = draft.position or reply.position, draft.hints
    for start in range(0, len(plan.merging), _AT_ONCE):
        with desk.draft(request, grant) as draft:
            reply.merged += _merged(draft, plan.merging[start : start + _AT_ONCE])
        reply.position, reply.hints = draft.position or reply.position, draft.hints
    heirs = {seen.bank.id_of(each.name): seen.bank.id_of(each.into) for each in reply.merged}
    if heirs and (position := hand_votes_on(desk, heirs, request.timeout)):
        reply.position, reply.hints = position, list(desk.settled(position, request.timeout))
    return reply


def _planned(seen: Draft, request: ConsolidateRequest) -> _Plan:
    plan, lookalikes = _Plan(), Lookalikes(seen)
    live = sorted((memory for memory in seen.bank.where() if memory.is_recallable), key=_precedence)
    unused = _unused(seen, live, days := request.unused_days or seen.readers.config.memory.unused_days)
    kept: set[str] = set()
    for memory in live:
        if memory.has_expired(seen.now):
            plan.retiring.append((memory, f"It expired at {memory.expires_at}."))
        elif memory.name in unused:
            plan.retiring.append((memory, f"It was not written, recalled or voted on for {days:g} days."))
        elif (twin := next((twin for twin in lookalikes.of(memory).same if twin.name in kept), None)) is None:
            kept.add(memory.name)
        else:
            # Whoever chose a name may come back for it.
            (plan.alike if memory.is_named and not request.merge_named else plan.merging).append((memory, twin))
    return plan


def _precedence(memory: Memory) -> tuple[bool, int, str, str]:
    """Of two duplicates, the first is kept."""
    return not memory.is_named, -AUTHORITY[memory.said_by], memory.said_at, memory.name


def _unused(seen: Draft, live: Sequence[Memory], days: float) -> set[str]:
    """By when it was stored, not said: an old conversation that is loaded today has had no chance of use."""
    bank, since = seen.bank, times.now() - days * times.DAY
    unused = set()
    for start in range(0, len(live), _AT_ONCE):
        names = {bank.id_of(memory.name): memory.name for memory in live[start : start + _AT_ONCE] if not memory.pinned}
        stored = bank.snapshot.entries(bank.collection, bank.snapshot.rows(bank.collection, list(names)))
        idle = {key_of(entry.id): names[entry.id] for entry in stored if entry.logged_at < since}
        used = Usage(bank.snapshot).last_used(list(idle))
        unused |= {name for key, name in idle.items() if used.get(key, 0) < since}
    return unused


def _retired(draft: Draft, planned: Sequence[tuple[Memory, str]]) -> Iterator[Retired]:
    for memory, reason in planned:
        if draft.get(memory.name) == memory:
            draft.put(replace(memory, status="retired", reason=reason))
            yield Retired(name=memory.name, reason=reason)


def _merged(draft: Draft, planned: Sequence[tuple[Memory, Memory]]) -> list[Merged]:
    done = []
    for seen, seen_twin in planned:
        memory, twin = draft.get(seen.name), draft.get(seen_twin.name)
        if not (memory and twin and _still_says(memory, seen) and _still_says(twin, seen_twin)):
            continue
        draft.put(replace(memory, status="merged", reason=f"Merged into {twin.name}."))
        is_later = memory.last_said_at > twin.last_said_at
        draft.put(replace(absorbed(twin, memory), restated_at=memory.last_said_at if is_later else twin.restated_at))
        done.append((memory, twin))
    _relink(draft, {draft.bank.id_of(memory.name): draft.bank.id_of(twin.name) for memory, twin in done})
    return _pairs(done)


def _relink(draft: Draft, heirs: dict[str, str]) -> None:
    """What led to a merged memory leads to the one that it went into."""
    for memory in ({each.name: each for each in linking(draft.bank)} | draft.newest).values():
        if memory.is_recallable:
            links = dict.fromkeys(heirs.get(link, link) for link in memory.links)
            draft.put(replace(memory, links=tuple(link for link in links if link != draft.bank.id_of(memory.name))))


def _still_says(memory: Memory, seen: Memory) -> bool:
    return memory.is_recallable and (memory.text, memory.speaker) == (seen.text, seen.speaker)


def _pairs(pairs: Sequence[tuple[Memory, Memory]]) -> list[Merged]:
    return [Merged(name=memory.name, into=twin.name) for memory, twin in pairs]

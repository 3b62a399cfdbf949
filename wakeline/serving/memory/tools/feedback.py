"""`feedback`: votes on any records, and ties between those that were used for one task."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import permutations

from msgspec import to_builtins
from msgspec.structs import replace

from wakeline.domain.errors import UsageError
from wakeline.domain.names import split_id
from wakeline.domain.usage import USAGE, VOTES, Tally, is_usage
from wakeline.index.usage import Usage, key_of
from wakeline.serving.access import Grant
from wakeline.serving.call import Call
from wakeline.serving.memory.desk import Desk
from wakeline.serving.memory.usage import push_usage
from wakeline.shapes.common import Request
from wakeline.shapes.upkeep import FeedbackReply, FeedbackRequest, Voted

_MOST_TIES = 32


def feedback(desk: Desk, request: FeedbackRequest, grant: Grant) -> FeedbackReply:
    grant.require("read")
    with desk.turn(USAGE, request.timeout):
        call = Call(desk.service.readers, grant, Request())
        helpful, unhelpful = _existing(call, request.helpful), _existing(call, request.unhelpful)
        if both := [each for each in helpful if each in unhelpful]:
            raise UsageError(f"{both[0]} is given as both helpful and unhelpful.", "Put it in one list.")
        ids = [*helpful, *unhelpful]
        tallies = _counted(_read(desk, map(key_of, ids)), set(map(key_of, helpful)))
        position = _push(desk, tallies.values())
    results = [
        Voted(id=each, helpful=tally.helpful, unhelpful=tally.unhelpful, factor=round(tally.factor, 4))
        for each, tally in zip(ids, tallies.values(), strict=True)
    ]
    hints = [*call.hints, *desk.settled(position, request.timeout)]
    return FeedbackReply(results=results, position=position, hints=hints)


def hand_votes_on(desk: Desk, heirs: dict[str, str], timeout: float) -> str | None:
    """From each of these ids to the one that it was merged into. Gives the position of what was written."""
    keys = {key_of(merged): key_of(heir) for merged, heir in heirs.items()}
    with desk.turn(USAGE, timeout):
        if not (given := Usage(desk.service.readers.frames.snapshot()).tallies(list(keys))):
            return None
        partners = (partner for tally in given.values() for partner in tally.ties)
        heard = _read(desk, [*(keys[key] for key in given), *(p for p in partners if p not in given)])
        for key, tally in given.items():
            heir = heard[keys[key]]
            ties = Counter(heir.ties)
            ties.update(tally.ties)
            heard[heir.record] = Tally(
                heir.record, heir.helpful + tally.helpful, heir.unhelpful + tally.unhelpful, ties
            )
        return _push(desk, [*(_renamed(tally, keys) for tally in heard.values()), *map(Tally, given)])


def _existing(call: Call, given: list[str]) -> list[str]:
    """A record that the caller may not see is refused in the same words as one that is not there."""
    remedy = "No vote was counted. Give ids as `search` or `recall` returned them."
    if name := next((each for each in given if not split_id(each)[1]), None):  # `call` would offer `get`.
        raise UsageError(f"{name[:100]!r} is no record's id.", remedy)
    found = list(dict.fromkeys(map(call.record_id, given)))
    for collection, each in found:
        if is_usage(collection) or call.snapshot.rows(collection, [each])[0] < 0:
            raise UsageError(f"No record has the id {each[:300]}.", remedy, code="unknown_record")
    return [each for _, each in found]


def _counted(before: dict[str, Tally], helpful: Collection[str]) -> dict[str, Tally]:
    ties = {key: dict(tally.ties) for key, tally in before.items()}
    for key, other in permutations(before, 2):
        ties[key][other] = ties[key].pop(other, 0) + (1 if key in helpful and other in helpful else -1)
    return {
        key: Tally(key, tally.helpful + (key in helpful), tally.unhelpful + (key not in helpful), ties[key])
        for key, tally in before.items()
    }


def _renamed(tally: Tally, heirs: dict[str, str]) -> Tally:
    ties: Counter[str] = Counter()
    for other, count in tally.ties.items():
        ties[heirs.get(other, other)] += count
    del ties[tally.record]
    return replace(tally, ties=ties)


def _read(desk: Desk, keys: Iterable[str]) -> dict[str, Tally]:
    wanted = list(dict.fromkeys(keys))
    known = Usage(desk.service.readers.frames.snapshot()).tallies(wanted)
    return {key: known.get(key) or Tally(key) for key in wanted}


def _push(desk: Desk, tallies: Iterable[Tally]) -> str:
    rows = [to_builtins(replace(tally, ties=_strongest(tally.ties))) for tally in tallies]
    return push_usage(desk.service.folder, VOTES, rows)


def _strongest(ties: dict[str, int]) -> dict[str, int]:
    """Among equals, those that were changed last."""
    kept = sorted(((other, count) for other, count in ties.items() if count), key=lambda tie: (abs(tie[1]), tie[1]))
    return dict(kept[-_MOST_TIES:])

"""The related tool."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from wakeline.domain.errors import UsageError
from wakeline.domain.names import split_id
from wakeline.domain.ways import Way, chosen, ways_from
from wakeline.index.frames import Rows
from wakeline.index.frames.linking import Mask, Pairs, followed, mask_of
from wakeline.serving.call import Call
from wakeline.serving.tools.related_hints import again, further, offered
from wakeline.serving.tools.related_memories import LINKS, banks_involved, memory_links
from wakeline.serving.tools.related_mentions import MOST_STARTS, mentions
from wakeline.serving.tools.related_starts import Starts
from wakeline.serving.tools.related_targets import Targets
from wakeline.shapes.related import Direction, LinkCount, LinkTaken, Related, RelatedReply, RelatedRequest

_MENTION = "mention"
_STARTS_NAMED = 3


class _Link(NamedTuple):
    via: str
    direction: Direction
    start: str
    target: str
    name: str | None = None


def related(call: Call, request: RelatedRequest) -> RelatedReply:
    snapshot, starts = call.snapshot, Starts(call, request)
    wanted = [call.collection(name) for name in request.collections] if request.collections else None
    existing = {name: list(ways_from(snapshot.graph, name)) for name in starts.rows}
    every_way = [way for own in existing.values() for way in own]
    ways = [way for own in existing.values() for way in chosen(own, request.via, wanted) if _goes(request, way)]
    by_text = [name for name, own in existing.items() if _follows_mentions(request, own, ways)]
    banks = banks_involved(starts, wanted) if request.via in (None, LINKS) else []
    if not (ways or by_text or banks):
        remedy = further(call, starts, wanted or ()) or offered(call, request, every_way)
        raise UsageError(f"No such link leads from {', '.join(starts.rows)}.", remedy)
    for name in sorted(set(wanted or ()) - {way.target for way in ways}) if not (by_text or banks) else ():
        call.hints.append(f"No such link leads to {name}.")

    found = dict(_by_mentions(call, request, starts, by_text, wanted))
    given = ((*link, None) for link in memory_links(call, starts, banks))
    found |= _paired(call, request, LINKS, (link for link in given if not wanted or split_id(link[1])[0] in wanted))
    targets = Targets(call, request, {*(way.target for way in ways), *(link.target for link in found)})
    for way in ways:
        if way.target in targets.names:
            link = _Link(way.via, way.direction, way.start, way.target)
            found[link] = followed(snapshot, way, starts.rows[way.start])
    counts, reached = _counted(found, targets)
    total = sum(map(len, reached.values()))

    results: list[Related] = []
    skipped = call.offset
    # The few parents come before the many children.
    for name in sorted(reached, key=lambda name: (len(reached[name]), name)):
        if len(results) < request.limit and skipped < len(reached[name]):
            rows = targets.page(name, reached[name], skipped, request.limit - len(results))
            own = {link: pairs for link, pairs in found.items() if link.target == name}
            links = _links_to(rows, targets.size(name), own, starts)
            results += (Related.model_construct(**vars(r), links=links[row]) for row, r in targets.records(name, rows))
        skipped = max(0, skipped - len(reached[name]))

    if not total and starts.count:
        if any(len(pairs.targets) for link, pairs in found.items() if link.target in targets.names):
            call.hints.append(f"No linked record passes `where`. Without it: {again(call, request, where=None)}")
        elif leading := [way for way in every_way if len(followed(snapshot, way, starts.rows[way.start]).targets)]:
            call.hints.append(f"Nothing is linked that way. {offered(call, request, leading)}")
        elif not by_text:
            call.hints.append(f"No foreign key links them to any record. {offered(call, request, [])}")
        else:
            search = call.next_call("search", query=split_id(starts.first(by_text, 1)[0])[1][:200])
            call.hints.append(f"No foreign key or mention links them. Try: {search}")
    involved = {*starts.rows, *reached, *(way.table for way in ways)}
    omitted = max(0, total - call.offset - len(results))
    return call.reply(RelatedReply, results, omitted=omitted, collections=involved, total=total, links=counts)


def _goes(request: RelatedRequest, way: Way) -> bool:
    return request.direction in ("both", "in" if way.back else "out")


def _follows_mentions(request: RelatedRequest, own: list[Way], taken: list[Way]) -> bool:
    if request.mentions is not None:
        return request.mentions
    return request.via == _MENTION and not taken if request.via else not own


def _by_mentions(
    call: Call, request: RelatedRequest, starts: Starts, collections: list[str], wanted: list[str] | None
) -> Iterator[tuple[_Link, Pairs]]:
    if not (ids := starts.first(collections, MOST_STARTS + 1)):
        return
    of_some = f", and only for {MOST_STARTS} of the starts" if ids[MOST_STARTS:] else ""
    call.hints.append(f"Mentions are bounded: a few records for each rare name, early in the text{of_some}.")
    mentioned = mentions(call.view, ids[:MOST_STARTS], wanted or call.searched_beside(collections))
    yield from _paired(call, request, _MENTION, sorted(set(mentioned)))


def _paired(
    call: Call, request: RelatedRequest, via: str, links: Iterable[tuple[str, str, Direction, str | None]]
) -> Iterator[tuple[_Link, Pairs]]:
    """From each link's start, target, direction and name."""
    grouped: dict[_Link, list[tuple[str, str]]] = defaultdict(list)
    for start, target, direction, name in links:
        link = _Link(via, direction, split_id(start)[0], split_id(target)[0], name)
        if request.direction in ("both", direction) and link.target in call.snapshot.graph.schemas:
            grouped[link].append((start, target))
    for link, pairs in grouped.items():
        own = call.snapshot.rows(link.start, [start for start, _ in pairs])
        others = call.snapshot.rows(link.target, [target for _, target in pairs])
        yield link, Pairs(own[others >= 0], others[others >= 0])  # The text may still have a deleted record.


def _counted(found: dict[_Link, Pairs], targets: Targets) -> tuple[list[LinkCount], dict[str, Rows]]:
    """How many records each link leads to, and each collection's rows that any does."""
    by_link: dict[tuple[str, Direction, str, bool], Mask] = {}
    for link, pairs in found.items():
        if link.target in targets.names:
            kind = link.via, link.direction, link.target, link.name is not None
            by_link[kind] = by_link.get(kind, False) | mask_of(pairs.targets, targets.size(link.target))
    counts, by_collection = [], dict[str, Mask]()
    for (via, direction, name, bounded), mask in sorted(by_link.items()):
        mask &= targets.passing(name)
        by_collection[name] = by_collection.get(name, False) | mask
        count = int(np.count_nonzero(mask))
        counts.append(LinkCount(via=via, direction=direction, collection=name, count=count, bounded=bounded or None))
    counts.sort(key=lambda link: not link.count)
    return counts, {name: np.flatnonzero(mask) for name, mask in by_collection.items()}


def _links_to(rows: Rows, size: int, found: dict[_Link, Pairs], starts: Starts) -> dict[int, list[LinkTaken]]:
    links = defaultdict(list)
    for link, pairs in found.items():
        for row, own in pairs.starts_of(rows, size).items():
            named = starts.ids(link.start, own[:_STARTS_NAMED]) if starts.count > 1 else None
            more = len(own[_STARTS_NAMED:]) or None
            links[row].append(
                LinkTaken(via=link.via, direction=link.direction, name=link.name, starts=named, more_starts=more)
            )
    return links

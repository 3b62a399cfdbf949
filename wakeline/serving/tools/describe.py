"""The describe tool. Within `max_chars` it gives up detail before it gives up a collection."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import filterfalse

from wakeline.domain.usage import is_usage
from wakeline.serving.call import Call
from wakeline.serving.fitting import fitted, largest, size, with_few_sources
from wakeline.serving.tools.describe_collections import Describer
from wakeline.serving.tools.describe_examples import examples
from wakeline.serving.tools.describe_markdown import as_markdown
from wakeline.shapes.common import MOST_CHARS
from wakeline.shapes.describe import DescribedSource, DescribeReply, DescribeRequest

_STEPS = (
    ("phrases",),
    ("samples",),
    ("source", "referenced_by"),
    ("types",),
    ("sources",),
    ("columns", "key", "description", "categories"),
    ("examples",),
    ("references", "links"),
)
"""What is shed, first to last."""
_NARROWED_FROM, _FEWEST_COLUMNS, _MOST_COLUMNS = 3, 6, 5000
"""From this step on, wide collections show only their first columns."""
_ROOM_OF_A_HINT, _OFFERED = 400, 8


def describe(call: Call, request: DescribeRequest) -> DescribeReply:
    picture, room = _Picture(call, request), request.max_chars
    count = len(picture.page)
    if room is None:
        return picture.reply(count, 0)
    # From the least detail upwards, so that none is read that could not be shown.
    fitting = None
    for steps in reversed(range(len(_STEPS) + 1)):
        if (length := size(picture.reply(count, steps, _FEWEST_COLUMNS))) <= room:
            fitting = steps
        elif length > room + _ROOM_OF_A_HINT:
            break
    if fitting is None:
        count = max(1, largest(1, count, lambda count: size(picture.reply(count, len(_STEPS))) <= room))
        best = picture.reply(count, len(_STEPS))
    elif size(best := picture.reply(count, fitting)) > room:
        width = largest(
            _FEWEST_COLUMNS, _MOST_COLUMNS, lambda width: size(picture.reply(count, fitting, width)) <= room
        )
        best = picture.reply(count, fitting, max(width, _FEWEST_COLUMNS))
    return fitted(best, room, lambda kept: call.cursor(call.offset + kept))


class _Picture:
    def __init__(self, call: Call, request: DescribeRequest) -> None:
        self._call, self._request = call, request
        self._describer = Describer(call, in_detail=request.collections is not None)
        chosen = map(call.collection, request.collections) if request.collections else None
        self._names = list(dict.fromkeys(chosen or filterfalse(is_usage, sorted(call.snapshot.graph.schemas))))
        self.page = self._names[call.offset : call.offset + request.limit]
        self._fresh = call.freshness(self._names if chosen else None)
        if not self._names:
            call.hints.append("There are no collections yet.")

    def reply(self, count: int, steps: int, width: int | None = None) -> DescribeReply:
        names, shed = self.page[:count], [detail for step in _STEPS[:steps] for detail in step]
        results = [self._describer.described(name, shed, width if steps >= _NARROWED_FROM else None) for name in names]
        whole = () if self._call.offset else ("sources", "examples")
        reply = self._call.whole_reply(
            DescribeReply,
            results,
            omitted=len(self._names[self._call.offset + count :]),
            fresh=self._fresh,
            total=len(self._names),
            sources=self._sources if whole and "sources" not in shed else None,
            examples=self._examples if whole and "examples" not in shed else None,
        )
        had = {*whole, *(detail for name in names for detail in self._describer.details(name))}
        reply.cut = [detail for detail in shed if detail in had] + ["results"] * (count < len(self.page))
        reply.cut += ["columns"] * any(result.more_columns for result in results)
        if reply.cut and names:
            reply.hints.append(f"`cut` names what was left out. For more: {self._closer(names)}")
        if sampled := next((result for result in results if result.sampled and result.ranges), None):
            metrics = [{"fn": "max", "column": next(iter(sampled.ranges or ()))}]
            exact = self._call.next_call(
                "aggregate", collection=self._describer.short(sampled.collection), metrics=metrics
            )
            reply.hints.append(f"A `sampled` range may be too narrow. For an exact end: {exact}")
        reply, room = as_markdown(reply) if self._request.format == "markdown" else reply, self._request.max_chars
        return with_few_sources(reply, room // 4) if room and size(reply) > room else reply

    @cached_property
    def _sources(self) -> list[DescribedSource]:
        snapshot, counts = self._call.snapshot, defaultdict(list)
        for name in self._names:
            counts[snapshot.catalog.collections[name].source].append(snapshot.count(name))
        return [DescribedSource(source=name, collections=len(own), records=sum(own)) for name, own in counts.items()]

    @cached_property
    def _examples(self) -> dict[str, dict[str, object]]:
        return examples(self._call.snapshot, self._describer, self.page)

    def _closer(self, names: Sequence[str]) -> str:
        if len(self._names) == 1 and self._request.collections:
            return self._call.next_call(max_chars=min(MOST_CHARS, 4 * (self._request.max_chars or 0)))
        fewer = names[: max(1, min(_OFFERED, len(names) // 2))]
        return self._call.next_call(collections=list(map(self._describer.short, fewer)))

"""The aggregate tool."""

import re
from collections.abc import Container
from typing import get_args

from wakeline.domain.errors import UsageError
from wakeline.domain.names import choose_from
from wakeline.serving.call import Call
from wakeline.serving.tools.empty_hints import why_none_pass
from wakeline.serving.tools.unreadable_hints import of_enums, of_the_unreadable
from wakeline.shapes.aggregate import AggregateReply, AggregateRequest, Bucket, Group, Metric, Unit, plain_fn

_CALL = re.compile(r"(\w+)\((.+)\)", re.DOTALL)


def aggregate(call: Call, request: AggregateRequest) -> AggregateReply:
    from wakeline.index.frames.grouping import groups

    snapshot, collection = call.snapshot, call.collection(request.collection)
    keys = _keys(request, snapshot.stored(collection))
    metrics = {metric.name: metric for metric in request.metrics}
    asked = [*keys.values(), *metrics.values()]
    order_by = [(_place(order.column, keys, metrics), order) for order in request.order_by]
    page = groups(snapshot, collection, request.where, asked, order_by, slice(call.offset, call.offset + request.limit))
    results = [
        Group.model_construct(
            group=dict(zip(keys, values[: len(keys)], strict=True)),
            metrics=dict(zip(metrics, values[len(keys) :], strict=True)),
        )
        for values in page.results
    ]
    call.hints += of_the_unreadable(page.unreadable)
    ordered = [str(metric.column) for metric in metrics.values() if metric.fn in ("min", "max")]
    ordered += [key for at, _ in order_by if isinstance(key := asked[at], str)]
    call.hints += of_enums(snapshot, collection, request.where, ordered)
    if not page.records:
        call.hints += why_none_pass(call, collection, request.where)
    omitted = page.total - call.offset - len(results)
    return call.reply(AggregateReply, results, omitted=omitted, collections=page.collections, total=page.total)


def _keys(request: AggregateRequest, columns: Container[str]) -> dict[str, str | Bucket]:
    """By name. A bucket may also be given by its name."""
    keys: dict[str, str | Bucket] = {}
    for key in request.group_by:
        parts = _CALL.fullmatch(key) if isinstance(key, str) and key not in columns else None
        if parts and parts[1] in get_args(Unit):
            key = Bucket.model_validate({"column": parts[2], "bucket": parts[1]})
        if keys.setdefault(name := key if isinstance(key, str) else key.name, key) != key:
            raise UsageError(f"Two groups would be named {name!r}.", "Ask for each in a call of its own.")
    return keys


def _place(name: str, keys: dict[str, str | Bucket], metrics: dict[str, Metric]) -> int:
    """Among the keys and then the metrics. A bucket also goes by its column, and `count` by `count(*)`."""
    names, parts = [*keys, *metrics], _CALL.fullmatch(name)
    if name in names:
        return names.index(name)
    plain = f"{plain_fn(parts[1])}({parts[2]})" if parts else name
    if (plain := "count" if plain == "count(*)" else plain) in metrics:
        return len(keys) + list(metrics).index(plain)
    if bucketed := [at for at, key in enumerate(keys.values()) if isinstance(key, Bucket) and key.column == name]:
        return bucketed[0]
    raise UsageError(f"`order_by` names {name!r}, which is not in `group_by` or `metrics`.", choose_from(name, names))

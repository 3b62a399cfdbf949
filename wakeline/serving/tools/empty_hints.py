"""Why no record passes a `where`, and a call that finds some."""

from collections.abc import Sequence

from wakeline.domain.values import to_json
from wakeline.serving.call import Call
from wakeline.shapes.aggregate import AggregateRequest
from wakeline.shapes.filter import FilterRequest
from wakeline.shapes.where import Clause, Condition

_FAULTS_SHOWN = 3
_LONGEST_VALUE = 60


def why_none_pass(call: Call, collection: str, where: Sequence[Clause]) -> list[str]:
    """Hints, the last of which ends in a call that has results. There are none if some record does pass."""
    from wakeline.index.frames.loosening import loosened

    if not call.snapshot.count(collection):
        if call.as_of is None:
            return [f"{collection} has no records. See what there is: {call.next_call('describe')}"]
        return [
            f"{collection} had no records then. See its changes: {call.next_call('history', collection=collection)}"
        ]
    faults, mended, count = loosened(call.snapshot, collection, where)
    if not faults:
        return []
    hints = []
    for clause, alone, without, remark in faults[:_FAULTS_SHOWN]:
        cause = f"{_named(clause)} holds for {f'{alone:,}, but none that pass the rest' if alone else 'no record'}"
        hints.append(f"{cause}; {without:,} pass without {'it' if len(faults) == 1 else 'those'}. {remark}".strip())
    if isinstance(call.request, FilterRequest | AggregateRequest):
        again = call.next_call(where=mended or None)
    else:  # Its own query or links might find none of them.
        again = call.next_call("filter", collection=collection, where=mended or None)
    return [*hints[:-1], f"{hints[-1]} This finds {count:,}: {again}"]


def _named(clause: Clause) -> str:
    if not isinstance(clause, Condition):
        return "The `any` group"
    value = "" if clause.value is None else f" {to_json(clause.value)}"
    return f"`{clause.column} {clause.op}{value[:_LONGEST_VALUE]}{'…' * (len(value) > _LONGEST_VALUE)}`"

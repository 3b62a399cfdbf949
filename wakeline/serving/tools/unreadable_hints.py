"""Where an exact answer may differ from the database's: cells that are not of their type, and the order of enums."""

from collections.abc import Iterable, Sequence

from wakeline.index.frames import Snapshot
from wakeline.index.frames.clauses import Clause, comparisons

_FATES = {
    "where": "passes no comparison",
    "order_by": "sorts as null",
    "group_by": "is grouped as it is written",
    "metrics": "is left out of sum, mean, min and max",
}


def of_the_unreadable(unreadable: Iterable[tuple[str, int, str]]) -> list[str]:
    return [
        f"In {count:,} record{'s' * (count > 1)}, {path} is not of its type, and {_FATES[argument]}."
        for path, count, argument in unreadable
    ]


def of_enums(snapshot: Snapshot, collection: str, where: Sequence[Clause], ordered: Iterable[str]) -> list[str]:
    from wakeline.index.frames.joins import located

    paths = dict.fromkeys([*(test.column for test in comparisons(where) if test.op[0] in "<>"), *ordered])
    enums = [path for path in paths if located(snapshot, collection, path).column.family == "enum"]
    return [f"{path} is ordered as text, and not as its enum is declared. `in` names values exactly." for path in enums]

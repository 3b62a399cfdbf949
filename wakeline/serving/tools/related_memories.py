"""The related tool's ways from memories to the records that they link to, and back."""

from collections.abc import Iterator, Sequence
from typing import Literal

from wakeline.domain.memory import is_bank
from wakeline.domain.names import short_name
from wakeline.serving.call import Call
from wakeline.serving.memory.bank import Bank
from wakeline.serving.memory.links import linking
from wakeline.serving.tools.related_starts import Starts

LINKS = "links"


def banks_involved(starts: Starts, wanted: Sequence[str] | None) -> list[str]:
    """What a bank says of a record is found only by starting from the bank, or by asking for it."""
    return [name for name in dict.fromkeys([*starts.rows, *(wanted or ())]) if is_bank(name)]


def memory_links(call: Call, starts: Starts, banks: Sequence[str]) -> Iterator[tuple[str, str, Literal["out", "in"]]]:
    """Each as its start, its target and its direction."""
    ids = {each for name, rows in starts.rows.items() for each in starts.ids(name, rows)} if banks else set()
    for bank in (Bank(call.snapshot, short_name(name)) for name in banks):
        for memory in linking(bank):
            own = bank.id_of(memory.name)
            for target in memory.links:
                if own in ids:
                    yield own, target, "out"
                if target in ids and memory.is_recallable:
                    yield target, own, "in"

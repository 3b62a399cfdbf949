"""What is known of how records are used. It is pushed like any rows, and these columns are part of the index's format.

A row names its record by a hash, so that a purged record leaves no key here.
"""

from msgspec import Struct

from wakeline.domain.memory import is_bank
from wakeline.domain.pushes import PUSHED
from wakeline.domain.schema import Column, Schema

USAGE = "_usage"
VOTES, RECALLS = f"{PUSHED}.{USAGE}.votes", f"{PUSHED}.{USAGE}.recalls"

_MOST_MOVED = 0.05
_DOUBT = 2
"""As many votes as this, with none against, go half of the way."""


class Tally(Struct, frozen=True):
    record: str
    helpful: int = 0
    unhelpful: int = 0
    ties: dict[str, int] = {}
    """By record: how much more often the two helped together than they were used together in vain."""

    @property
    def factor(self) -> float:
        return 1 + _MOST_MOVED * (self.helpful - self.unhelpful) / (self.helpful + self.unhelpful + _DOUBT)

    @property
    def strengths(self) -> dict[int, float]:
        """Between -1 and 1, by the hash of the other record's id."""
        return {int(other, 16): count / (abs(count) + _DOUBT) for other, count in self.ties.items()}


def _schema(**columns: str) -> Schema:
    others = (Column(name, kind, True) for name, kind in columns.items())
    return Schema((Column("record", "text", False), *others), ("record",))


USAGE_SCHEMAS = {
    VOTES: _schema(helpful="integer", unhelpful="integer", ties="json"),
    RECALLS: _schema(at="timestamptz"),
}


def usage_key(id_hash: int) -> str:
    return f"{id_hash:016x}"


def is_usage(collection: str) -> bool:
    return collection in USAGE_SCHEMAS


def is_set_apart(collection: str) -> bool:
    """A query reaches it only by naming it."""
    return is_bank(collection) or is_usage(collection)

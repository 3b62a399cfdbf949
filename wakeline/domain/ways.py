"""The ways from one collection's records to another's: along a foreign key, against one, or through a table."""

from collections.abc import Collection, Iterator
from typing import Literal, NamedTuple

from wakeline.domain.links import ForeignKey, Graph
from wakeline.domain.names import is_named, short_name


class Way(NamedTuple):
    table: str
    """The one that has the keys."""
    back: ForeignKey | None
    """From that table to the start. None if it is the start."""
    onward: ForeignKey | None
    """From that table to the target. None if it is the target."""
    is_usual: bool = True
    """False for one that ends in a link table, or passes through a table with data of its own."""

    @property
    def start(self) -> str:
        return self.back.parent if self.back else self.table

    @property
    def target(self) -> str:
        return self.onward.parent if self.onward else self.table

    @property
    def direction(self) -> Literal["out", "in", "through"]:
        return "out" if not self.back else "through" if self.onward else "in"

    @property
    def via(self) -> str:
        """`reviews.product_id`, or `product_tags.product_id>tag_id`."""
        return f"{short_name(self.table)}.{'>'.join(self._steps)}"

    def is_called(self, name: str) -> bool:
        """By its table, or by the key that it begins with, in any case."""
        table, name, first = self.table.casefold(), name.casefold(), self.back or self.onward
        spellings = [">".join(self._steps), self._steps[0], *(first.columns if first else ())]
        endings = [table, *(f"{table}.{spelling.casefold()}" for spelling in spellings)]
        return name == self.via.casefold() or any(is_named(ending, name) for ending in endings)

    @property
    def _steps(self) -> list[str]:
        return [key.label for key in (self.back, self.onward) if key]


def ways_from(graph: Graph, collection: str) -> Iterator[Way]:
    yield from (Way(collection, None, key) for key in graph.parents(collection))
    for back in graph.children(collection):
        only_links = graph.sides(back.child) is not None
        yield Way(back.child, back, None, not only_links)
        yield from (Way(back.child, back, key, only_links) for key in graph.parents(back.child) if key != back)


def chosen(ways: list[Way], via: str | None, targets: Collection[str] | None) -> list[Way]:
    """An unusual way is taken only where no usual one does what was asked."""
    fitting = [way for way in ways if (not via or way.is_called(via)) and (not targets or way.target in targets)]
    served = {way.target for way in fitting if way.is_usual}
    return [way for way in fitting if way.is_usual or (way.target not in served if targets else not served)]

"""What is known of each mirrored table."""

from collections import defaultdict
from collections.abc import Iterator
from copy import copy

from msgspec import Struct, convert

from wakeline.connectors.connector import State
from wakeline.connectors.direct.database import Cut, Order
from wakeline.connectors.direct.plan import Plan
from wakeline.domain.links import ForeignKey
from wakeline.domain.saved_state import MIRRORED


class Mirrored(Struct, eq=False):
    """It is saved in the log, with the changes that made it so."""

    plan: Plan
    unread: bool = True
    """It must be read whole, and its changes are of no use until then."""
    stale: bool = False
    """It must be read whole, and its changes are applied meanwhile."""
    cut: Cut | None = None
    """Of its last reading, until the change log has gone past it."""
    has_rejects: bool = False
    has_odd_keys: bool = False
    """See `Plan.has_odd_keys`."""
    held: str | None = None


class Tables:
    def __init__(self, state: State) -> None:
        saved = (convert(value, Mirrored) for name, value in state.items() if name.startswith(MIRRORED) and value)
        self.named = {table.plan.collection: table for table in saved}
        self.refused: dict[str, str] = {}
        """New tables for which the config cannot work, with the reason."""
        self._unsaved: set[str] = set()
        self.reindex()

    def __iter__(self) -> Iterator[Mirrored]:
        return iter(self.named.values())

    def reindex(self) -> None:
        """After plans have changed."""
        # A held table's identity may by now be another's.
        followed = sorted((table for table in self if not table.plan.polled), key=lambda table: not table.held)
        self.followed = {table.plan.table.identity: table for table in followed}
        self.acting: dict[str, list[ForeignKey]] = defaultdict(list)
        """By parent."""
        for key in (key for table in followed for key in table.plan.acting):
            self.acting[key.parent].append(key)
        self._cut = [table for table in self if table.cut]

    def update(self, table: Mirrored, **fields: object) -> None:
        for name, value in fields.items():
            if getattr(table, name) != value:
                setattr(table, name, value)
                self._unsaved.add(table.plan.collection)
        if fields.get("cut") and table not in self._cut:
            self._cut.append(table)

    def put(self, plan: Plan) -> None:
        self.named[plan.collection] = Mirrored(plan)
        self._unsaved.add(plan.collection)

    def remove(self, collection: str) -> None:
        del self.named[collection]
        self._unsaved.add(collection)

    def forget_cuts(self, passed: Order) -> None:
        if self._cut:
            for table in self._cut:
                if table.cut and table.cut.until <= passed:
                    self.update(table, cut=None)
            self._cut = [table for table in self._cut if table.cut]

    def take_unsaved(self) -> State:
        """Copies, as a batch may wait its turn."""
        unsaved, self._unsaved = self._unsaved, set()
        return {MIRRORED + name: copy(self.named.get(name)) for name in unsaved}

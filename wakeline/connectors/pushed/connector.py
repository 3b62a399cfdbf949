"""Pushed writes, applied in the order that they were accepted. Files are parsed ahead, side by side."""

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, wait
from functools import partial

from msgspec import convert

from wakeline.config import Config
from wakeline.connectors.connector import State
from wakeline.connectors.documents.parsing import Refusal
from wakeline.connectors.documents.pool import Outcome
from wakeline.connectors.documents.shelf import Arrival, Shelf
from wakeline.connectors.documents.spread import open_pool
from wakeline.connectors.pushed.rows import key_from, widened
from wakeline.connectors.workers import Workers
from wakeline.domain.change import Batch, Change, Delete, Provenance, Reject, Truncate, Upsert
from wakeline.domain.errors import Undecodable, UsageError
from wakeline.domain.memory import MEMORY, is_bank
from wakeline.domain.names import collection_name
from wakeline.domain.positions import Reach
from wakeline.domain.pushes import PUSHED, Push, Pushes
from wakeline.domain.schema import Schema
from wakeline.domain.usage import USAGE_SCHEMAS
from wakeline.domain.values import Values, from_json
from wakeline.domain.version import Version

_AHEAD = 64
_WAIT_SECONDS = 0.02
_BATCH_CHANGES, _BATCH_BYTES = 4000, 8 << 20
_TAKEN, _SCHEMA = "taken", "schema:"


class PushedConnector:
    finite = False
    remark: str | None = None

    def __init__(self, pushes: Pushes, config: Config, state: State, workers: Workers | None = None) -> None:
        self._pushes, self._rules, self._opened = pushes, config.rules(), time.time()
        self._shelf, self._pool = Shelf(PUSHED, self._rules, state), open_pool(config.files, workers)
        saved = ((name.removeprefix(_SCHEMA), value) for name, value in state.items() if name.startswith(_SCHEMA))
        self._schemas = {name: convert(value, Schema) for name, value in saved}
        self._fetched: int = state.get(_TAKEN, 0)
        self._waiting: deque[tuple[Push, Future[Outcome] | None]] = deque()
        self._steps: Iterator[list[Change]] | None = None
        self._state: State = {}
        self.checked_at: float | None = None
        self.complete_until = 0.0
        pushes.forget(self._fetched)

    @property
    def drained(self) -> bool:
        return self.complete_until >= self._opened

    @property
    def reach(self) -> Reach:
        return Reach(self.complete_until, forms=("push",))

    @property
    def behind(self) -> int:
        return len(self._waiting) + sum(self._shelf.rows_left.values())

    def hurry(self) -> None:
        """The inbox is looked at all the time."""

    def poll(self) -> Batch | None:
        began = self.checked_at = time.time()
        has_all = self._fetch()
        batch, size = Batch(PUSHED, []), 0
        while self._waiting and len(batch.changes) < _BATCH_CHANGES and size < _BATCH_BYTES:
            push, parsing = self._waiting[0]
            if parsing and not wait([parsing], 0 if batch.changes else 5 * _WAIT_SECONDS).done:
                break
            self._steps = self._steps or self._apply(push, parsing)
            if (step := next(self._steps, None)) is not None:
                batch.changes += step
                batch.reached, batch.partial = _provenance(push), True
                continue
            self._waiting.popleft()
            self._steps, self._state[_TAKEN] = None, push.number
            batch.reached, batch.partial = _provenance(push), False
            size += push.size
        if self._waiting:
            self.complete_until = max(self.complete_until, min(began, self._waiting[0][0].received_at / 1e6 - 0.001))
        elif has_all:
            self.complete_until = began
        batch.state, self._state = self._state | self._shelf.take_unsaved(), {}
        if batch.changes or batch.state:
            return batch
        time.sleep(0 if self._waiting else _WAIT_SECONDS)
        return None

    def decode(self, raw: Batch) -> Batch:
        return raw

    def acknowledge(self, raw: Batch) -> None:
        if _TAKEN in raw.state:
            self._pushes.forget(raw.state[_TAKEN])

    def close(self) -> None:
        self._pool.close()

    def _fetch(self) -> bool:
        """False if there may be more."""
        room = _AHEAD - len(self._waiting)
        for push in (pushes := self._pushes.after(self._fetched, room)):
            opener, self._fetched = partial(self._pushes.open, push), push.number
            parsing = self._pool.submit(opener, push.size, push.path, push.format) if push.action == "file" else None
            self._waiting.append((push, parsing))
        return len(pushes) < room

    def _apply(self, push: Push, parsing: Future[Outcome] | None) -> Iterator[list[Change]]:
        """Every step is safe to take twice."""
        collection, item = collection_name(PUSHED, *push.collection.split(".")), f"{push.collection}/{push.path}"
        provenance = _provenance(push)
        arrival = Arrival(item, collection, push.path, push.position, provenance, push.received_at)
        try:
            if parsing:
                yield from self._shelf.take(arrival, parsing.result())
            elif push.action in ("document", "rows", "unreadable"):
                with self._pushes.open(push) as file:
                    body = from_json(file.read())
                outcome = Outcome(Refusal(**body) if push.action == "unreadable" else body)
                yield from self._rows(push, collection, body) if push.key else self._shelf.take(arrival, outcome)
            elif push.action == "drop":
                held = [name for name in self._shelf.files if name.startswith(item)]
                yield [change for name in held for change in self._shelf.remove(name, provenance)]
                self._schemas.pop(collection, None)
                self._state[_SCHEMA + collection] = None
                yield [Truncate(collection, Version(), provenance, drop=True)]
            elif not push.key:
                yield self._shelf.remove(item, provenance)
            elif schema := self._schemas.get(collection):
                yield [Delete(collection, Version(), provenance, key_from(push.path, schema))]
        except Undecodable as error:
            yield [Reject(push.position, error.code, f"{item}: {error}")]

    def _rows(self, push: Push, collection: str, rows: list[Values]) -> Iterator[list[Change]]:
        fixed = MEMORY if is_bank(collection) else USAGE_SCHEMAS.get(collection)
        schema = fixed or widened(self._schemas.get(collection), push.key, rows)
        try:
            self._rules.check_spelling(collection, schema, self._schemas)
            self._rules.of(collection).row_tests(collection, schema)
        except UsageError as error:
            raise Undecodable(error.cause, f"{error.remedy} Then push the rows again.", code="config") from None
        if schema != self._schemas.get(collection):
            self._schemas[collection] = self._state[_SCHEMA + collection] = schema
        origin = collection, Version(), _provenance(push), schema
        for at in range(0, len(rows), _BATCH_CHANGES):
            filled = ({name: row.get(name) for name in schema.by_name} for row in rows[at : at + _BATCH_CHANGES])
            yield [Upsert(*origin, {name: values[name] for name in push.key}, values) for values in filled]


def _provenance(push: Push) -> Provenance:
    return Provenance(push.position, push.position, committed_at=push.received_at)

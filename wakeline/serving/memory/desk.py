"""Writing to a bank: one caller at a time, in any process, reads it as it stands and pushes what follows from that."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace
from pydantic import BaseModel

from wakeline.domain import times
from wakeline.domain.errors import Unavailable
from wakeline.domain.memory import BANKS, Memory, bank_collection
from wakeline.domain.pushes import PUSHED
from wakeline.index import generations
from wakeline.serving.access import Grant
from wakeline.serving.call import Call
from wakeline.serving.memory.bank import Bank
from wakeline.serving.memory.screened import screened_request, screened_version
from wakeline.serving.pushing import Pushing
from wakeline.serving.readers import Readers
from wakeline.serving.screening import Screening
from wakeline.serving.service import Service
from wakeline.serving.waiting import wait_for
from wakeline.shapes.common import Request
from wakeline.shapes.memory import BankRequest, Written

_NO_WRITER = "Nothing was stored. Start `wakeline run`, or `wakeline sync pushed` beside this process."


class Draft:
    """The bank with the versions that are about to be written. If its block raises, none of them is."""

    def __init__(self, readers: Readers, grant: Grant, bank: str, screening: Screening) -> None:
        self.screening = screening
        self.readers, self.grant, self.bank = readers, grant, Bank(readers.frames.snapshot(), bank)
        self.now = str(times.iso(times.now()))
        self.versions: list[Memory] = []
        self.newest: dict[str, Memory] = {}
        """Of those versions, by name."""
        self.position: str | None = None
        self.hints: list[str] = []

    @cached_property
    def call(self) -> Call:
        """For records outside the bank, which the caller may not all see."""
        return Call(self.readers, self.grant, Request())

    def get(self, name: str) -> Memory | None:
        return self.newest.get(name) or self.bank.get(name)

    def put(self, memory: Memory) -> Memory:
        """As the next version of its name, unless it equals the last."""
        before = self.get(memory.name)
        memory = screened_version(self.screening, memory, before)
        if before and before == replace(memory, version=before.version):
            return before
        self.newest[memory.name] = memory = replace(memory, version=before.version + 1 if before else 1)
        self.versions.append(memory)
        return memory


class Desk:
    def __init__(self, service: Service, pushing: Pushing) -> None:
        self.service, self.pushing = service, pushing

    def answer(self, tool: Callable[["Desk", Any, Grant], BaseModel], request: BaseModel, grant: Grant) -> BaseModel:
        """Secrets go first, so that neither the search for duplicates nor a language model sees one."""
        screening = self.pushing.screening()
        reply = tool(self, screened_request(screening, request), grant)
        if isinstance(reply, Written):
            reply.hints[:0] = screening.hints
        return reply

    @contextmanager
    def draft(self, request: BankRequest, grant: Grant) -> Iterator[Draft]:
        """When the block has ended, its versions are on disk, and can be recalled unless `hints` says otherwise."""
        grant.require("read")
        grant.require_write(bank_collection(request.bank))
        with self.turn(f"{BANKS}.{request.bank}", request.timeout):
            yield (draft := Draft(self.service.readers, grant, request.bank, self.pushing.screening(request.bank)))
            if draft.versions:
                draft.position = self.pushing.memories(request.bank, to_builtins(draft.versions)).position
        draft.hints += [*draft.screening.hints, *self.settled(draft.position, request.timeout)]

    @contextmanager
    def turn(self, collection: str, timeout: float) -> Iterator[None]:
        """Within it, readers have every earlier push, and no other turn at this collection begins."""
        inbox, deadline = self.pushing.inbox, time.monotonic() + timeout
        if not self.service.folder.has_writer():
            raise Unavailable("No process is writing the index.", _NO_WRITER, code="not_following")
        with inbox.turn(collection, timeout):
            try:
                self._wait(f"{PUSHED}:now", deadline)
            except Unavailable as error:
                raise Unavailable(error.cause, "Nothing was stored. Try again.", code=error.code) from None
            yield

    def settled(self, position: str | None, timeout: float) -> Sequence[str]:
        """Wait until a push is searchable. It is stored either way, so a failure is only a hint."""
        with suppress(Unavailable):
            if position:
                self._wait(position, time.monotonic() + timeout)
            return []
        return [f'It is stored, but not yet searchable. To wait for it, give "after": "{position}".']

    def _wait(self, after: str, deadline: float) -> None:
        while True:
            readers = self.service.readers
            try:
                return wait_for(Request(after=after, timeout=max(0.0, deadline - time.monotonic())), Grant(), readers)
            except Unavailable:
                if not generations.is_replaced(readers.folder):
                    raise

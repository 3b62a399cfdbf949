"""One call of a tool: the state that it reads, as its caller may see it, and the making of its reply."""

import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, TypeVar

from pydantic import BaseModel

from wakeline.domain import times
from wakeline.domain.errors import UsageError
from wakeline.domain.names import is_named, resolve_loosely, split_id
from wakeline.domain.usage import VOTES, is_set_apart
from wakeline.domain.values import to_json
from wakeline.index.activity import read_activity
from wakeline.index.frames import Snapshot
from wakeline.index.text.finder import Scope
from wakeline.index.text.view import TextSnapshot
from wakeline.index.usage import Usage
from wakeline.ranking.ranker import Ranker, Ranking
from wakeline.serving import cursors, known_past
from wakeline.serving.access import Grant
from wakeline.serving.fitting import fitted
from wakeline.serving.freshness import freshness, is_position
from wakeline.serving.readers import Readers
from wakeline.shapes.common import Freshness, Reply, Request, StateRequest
from wakeline.shapes.plain import plain
from wakeline.shapes.tools import TOOLS

R = TypeVar("R", bound=Reply[Any])
PAGING = {"limit", "cursor", "after", "timeout", "max_chars"}
"""The arguments that may differ from page to page."""


class Call:
    """A tool reads only `snapshot` and `view`, and so needs to know nothing of tokens, cursors or `as_of`."""

    def __init__(self, readers: Readers, grant: Grant, request: Request) -> None:
        self.readers, self.grant, self.request = readers, grant, request
        self.hints: list[str] = []
        self._resolved: dict[str, str] = {}
        self._spelled: tuple[Reply[Any], str] | None = None
        self.as_of = (
            times.moment(request.as_of, "as_of") if isinstance(request, StateRequest) and request.as_of else None
        )
        self._cursor = cursors.opened(request.cursor, readers.cursor_key, self._question) if request.cursor else None
        self.offset = self._cursor.offset if self._cursor else 0
        # Read first: what is then answered from is no older than what the writer said of it.
        self.activity = read_activity(readers.folder)
        self.live_text = readers.text.snapshot()

    @cached_property
    def snapshot(self) -> Snapshot:
        frames, cursor, present = self.readers.frames, self._cursor, self._present
        if not (cursor and cursor.seq):
            return self.grant.narrow(present if self.as_of is None else frames.as_of(self.as_of), present, self.as_of)
        begun = frames.at(cursor.present) if self.grant.is_limited else None
        return self.grant.narrow(frames.at(cursor.seq, self.as_of), present, self.as_of, begun)

    @property
    def view(self) -> TextSnapshot:
        return self._searched[0]

    @property
    def ranker(self) -> Ranker:
        return self._searched[1]

    def rank(self, text: str, scope: Scope, wanted: int, *, substring: bool = False) -> Ranking:
        return self.ranker.rank(self.view, text, scope, wanted, substring=substring, now=self.as_of, usage=self._usage)

    def searched_beside(self, named: Iterable[str] = ()) -> list[str] | None:
        """What a query reaches without naming it, and these. None is every collection."""
        known = self.view.mark.tallies
        return [*(name for name in known if not is_set_apart(name)), *named] if any(map(is_set_apart, known)) else None

    def collection(self, name: str, among: Iterable[str] | None = None) -> str:
        """The full name, by default of a collection that the snapshot has."""
        if among is None and name not in self._resolved:  # A thousand ids may name the same one.
            self._resolved[name] = resolve_loosely(name, self.snapshot.graph.schemas)
        found = self._resolved[name] if among is None else resolve_loosely(name, among)
        if not is_named(found, name) and (hint := f"{name!r} was taken as {found}.") not in self.hints:
            self.hints.append(hint)
        return found

    def record_id(self, given: str, among: Iterable[str] | None = None) -> tuple[str, str]:
        """The collection and the full id of one such as `products/7` or `documents/hr/leave.pdf`."""
        name, key = split_id(given)
        if not key:
            remedy = f"An id is COLLECTION/KEY, such as products/7. By name: {self.next_call('get', name=given[:500])}"
            raise UsageError(f"{given[:100]!r} is no record's id.", remedy)
        collection = self.collection(name, among)
        return collection, f"{collection}/{key.replace('/', '%2F')}"

    def record_in(self, collection: str | None, given: str, among: Iterable[str] | None = None) -> tuple[str, str]:
        """As `record_id`. With a collection's full name, the id may be just the key."""
        name, key = split_id(given)
        is_whole = collection is None or (key and is_named(collection, name))
        return self.record_id(given if is_whole else f"{collection}/{given}", among)

    def reply(self, shape: type[R], results: Sequence[BaseModel], **parts: Any) -> R:
        """`whole_reply`, shortened to `max_chars`."""
        reply = self.whole_reply(shape, results, **parts)
        if (max_chars := self.request.max_chars) is None or len(self.spelled(reply)) <= max_chars:
            return reply
        return fitted(reply, max_chars, lambda kept: self.cursor(self.offset + kept))

    def spelled(self, reply: Reply[Any]) -> str:
        """As JSON. A reply that was measured and found to fit is not written a second time."""
        if self._spelled is None or self._spelled[0] is not reply:
            self._spelled = reply, to_json(reply.model_dump())
        return self._spelled[1]

    def whole_reply(
        self,
        shape: type[R],
        results: Sequence[BaseModel],
        *,
        omitted: int = 0,
        collections: Iterable[str] | None = None,
        fresh: Freshness | None = None,
        is_last: bool = False,
        **more: Any,
    ) -> R:
        """`results` begin at `offset`, and `omitted` follow them. `is_last` gives no cursor for those."""
        if "snapshot" in vars(self):
            self.readers.frames.check_whole(self.snapshot)
        collections = None if collections is None else list(collections)
        fresh = fresh or self.freshness(collections)
        self.hints[:0] = [hint for hint in self._unknown_past(collections, fresh) if hint not in self.hints]
        stalled = [
            f"{source.source} is stalled, so results may be outdated. {source.message or ''}".strip()
            for source in fresh.sources
            if source.state == "stalled"
        ]
        cursor = self.cursor(self.offset + len(results)) if omitted and not is_last else None
        more |= {"omitted": omitted, "next_cursor": cursor, "hints": stalled + self.hints, "freshness": fresh}
        return shape.model_construct(results=list(results), cut=[], **more)

    def cursor(self, offset: int) -> str:
        """It pins the snapshot, if the tool has read one."""
        if self._cursor:
            return self._cursor._replace(offset=offset).sealed(self.readers.cursor_key, self._question)
        places = (self.snapshot.seq, self.readers.frames.pin(self._present)) if "snapshot" in vars(self) else (0, 0)
        return cursors.Cursor(*places, offset, int(time.time())).sealed(self.readers.cursor_key, self._question)

    def freshness(self, collections: Iterable[str] | None = None) -> Freshness:
        """Of these collections' sources, or of all."""
        if collections is None and not self.grant.is_limited:
            sources = {*self.live_text.mark.sources, *self.activity.sources}
        else:
            known = self.snapshot.catalog.collections
            sources = {known[name].source for name in (known if collections is None else collections)}
        fresh = freshness(self.readers.folder, self.live_text, self.activity, sources)
        for source in fresh.sources if self.grant.is_limited else ():
            # These speak of the whole source: a message names tables, and so does a position in a topic.
            source.message, source.lag_events, source.pending_vectors = None, None, min(source.pending_vectors, 1)
            source.rejects = 1 if source.rejects else None
            source.position = source.position if is_position(source.position) else None
        return fresh

    def next_call(self, tool: str | None = None, /, **arguments: Any) -> str:
        """A call as a hint spells it. Without `tool`, it is this call with those arguments changed or left out."""
        if tool is None:
            tool = type(self.request).__name__.removesuffix("Request").lower()
            arguments = self.request.model_dump(exclude_unset=True, exclude=PAGING) | arguments
        elif self.as_of is not None and "as_of" in TOOLS[tool].request.model_fields:
            arguments = {**arguments, "as_of": vars(self.request)["as_of"]} | arguments
        given = {name: plain(value) for name, value in arguments.items() if value is not None}
        return f"{tool} {to_json(given)}"

    def _unknown_past(self, collections: list[str] | None, fresh: Freshness) -> Iterator[str]:
        if self.as_of is None:
            return
        present, sources = self.readers.frames.snapshot().catalog, [source.source for source in fresh.sources]
        if collections is None:
            named = vars(self.request).get("collections")
            collections = list(map(self.collection, named) if named else self.snapshot.graph.schemas)
        if early := known_past.unloaded(self.as_of, present, collections):
            yield f"{early[0]} Try {self.next_call(as_of=times.iso(early[1]))}"
        for source, until in known_past.unread(self.as_of, present, self.activity, sources):
            hint = known_past.read_until(source, None if self.grant.is_limited else until)
            can_wait = self.as_of <= times.now() and self.activity.follows(source)
            yield f"{hint} Try {self.next_call(after='now')}" if can_wait else hint

    @cached_property
    def _present(self) -> Snapshot:
        return self.readers.frames.snapshot()

    @cached_property
    def _usage(self) -> Usage | None:
        """Without votes a search needs no snapshot, which costs after each write."""
        if VOTES not in self.live_text.mark.tallies:
            return None
        return Usage(self._present if self.as_of is None else self.readers.frames.as_of(self.as_of))

    @cached_property
    def _searched(self) -> tuple[TextSnapshot, Ranker]:
        if self.as_of is None and not self.grant.is_limited:
            return self.live_text, self.readers.ranker
        return self.readers.side_views.of(self.grant.name, self.snapshot)

    @cached_property
    def _question(self) -> str:
        return repr([self.grant.name, type(self.request).__name__, self.request.model_dump(exclude=PAGING)])

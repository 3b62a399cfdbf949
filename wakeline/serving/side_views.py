"""Text views of their own for what is not the whole, present index: a token's part of it, or its past."""

import threading
import time
import weakref
from collections.abc import Hashable, Iterable
from concurrent.futures import Future, wait
from functools import partial

from wakeline.config import Config
from wakeline.domain.errors import Unavailable
from wakeline.domain.recent import Recent
from wakeline.index.frames import Frames, Snapshot
from wakeline.index.side import Content, SideView
from wakeline.index.text.view import TextReader, TextSnapshot
from wakeline.ranking.ranker import Ranker
from wakeline.text.models import Models

PATIENCE_SECONDS = 20.0
VIEWS_KEPT = 32
_STATES_KEPT = 4

Searched = tuple[TextSnapshot, Ranker]


class _Shared:
    """A view that callers move in turn, each to its own snapshot."""

    def __init__(self, view: SideView, ranker: Ranker) -> None:
        self._view, self._ranker = view, ranker.fork()
        self._turn = threading.Lock()
        self._states: Recent[Hashable, Searched] = Recent(_STATES_KEPT)

    def at(self, content: Content) -> Searched:
        state, deadline = (*content.versions.items(), *content.outdated.items()), time.monotonic() + PATIENCE_SECONDS
        if known := self._states.get(state):
            return known
        if self._turn.acquire(timeout=PATIENCE_SECONDS):
            moved: Future[Searched] = Future()
            # The work goes on when its caller gives up, but must not keep the process from ending.
            threading.Thread(target=self._move, args=(content, state, moved), name="side view", daemon=True).start()
            if wait([moved], max(0, deadline - time.monotonic())).done:
                return moved.result()
        done, due = self._view.progress
        cause = f"The text of {'that time' if content.is_past else 'this token'} is being indexed"
        cause += f": {done:,} of {due:,} records are done." if due else "."
        raise Unavailable(cause, "Send the same call again; the work goes on meanwhile.", code="preparing")

    def close(self) -> None:
        self._view.stopping.set()
        with self._turn:
            self._view.clear()

    def _move(self, content: Content, state: Hashable, moved: Future[Searched]) -> None:
        def searched() -> Searched:
            # A ranker keeps its sample while a view changes little. One time's must not depend on which came before.
            return self._view.move_to(content), self._ranker.fork() if content.is_past else self._ranker

        try:
            moved.set_result(self._states.make(state, searched))
        except Exception as error:  # noqa: BLE001 - Its caller raises it.
            moved.set_exception(error)
        finally:
            self._turn.release()


class SideViews:
    """Each caller has one for the present and one for the past. Safe to call from many threads."""

    def __init__(self, config: Config, models: Models, frames: Frames, live: TextReader, ranker: Ranker) -> None:
        self._config, self._ranker = config, ranker
        self._new_view = partial(SideView, config, models.analyser, frames, live)
        self._lock = threading.Lock()
        self._kept: Recent[Hashable, _Shared] = Recent(VIEWS_KEPT)
        self._alive: weakref.WeakSet[_Shared] = weakref.WeakSet()
        """One that is no longer kept lives until its last caller is done, and its folder with it."""
        weakref.finalize(self, _close, self._alive)

    def of(self, caller: str, snapshot: Snapshot) -> Searched:
        """A view of exactly what the snapshot has. Raises `Unavailable` while making it takes long."""
        content = Content(self._config, snapshot)
        with self._lock:
            # A log that was restored from a copy uses its numbers again, and comes with a new cache.
            key = caller, content.is_past, snapshot.cache
            self._alive.add(shared := self._kept.make(key, lambda: _Shared(self._new_view(), self._ranker)))
        return shared.at(content)

    def close(self) -> None:
        with self._lock:
            _close(self._alive)
            self._kept.clear()


def _close(views: Iterable[_Shared]) -> None:
    for shared in list(views):
        shared.close()

"""Noting which memories are recalled, so that `consolidate` can tell the unused ones. No recall waits for it."""

import logging
import threading
import time
from collections.abc import Iterable

from wakeline.domain import times
from wakeline.domain.errors import WakelineError
from wakeline.domain.pushes import PUSHED, Push
from wakeline.domain.recent import Recent
from wakeline.domain.usage import RECALLS
from wakeline.domain.values import Values, to_json
from wakeline.index.activity import is_followed
from wakeline.index.bucket.joining import require_writable
from wakeline.index.folder import IndexFolder
from wakeline.index.inbox import Inbox
from wakeline.index.usage import key_of

log = logging.getLogger(__name__)

_GATHERING_SECONDS = 30
_NEWS_AFTER_SECONDS = 6 * 3600
"""A memory that is recalled all day adds only a few entries to the log."""
_MOST_KNOWN = 100_000


def push_usage(folder: IndexFolder, collection: str, rows: list[Values]) -> str:
    """They hold no caller's text, and so are not screened. Gives their position."""
    require_writable(folder)
    with (inbox := Inbox(folder)).new_body() as body:
        body.write(to_json(rows).encode())
        return inbox.add(Push("rows", collection.removeprefix(f"{PUSHED}."), key=("record",)), body).position


class Recalls:
    def __init__(self, folder: IndexFolder) -> None:
        self._folder = folder
        self._lock, self._pushing = threading.Lock(), threading.Lock()
        self._unsaved: set[str] = set()
        self._noted_at: Recent[str, float] = Recent(_MOST_KNOWN)
        self._timer: threading.Timer | None = None

    def note(self, ids: Iterable[str]) -> None:
        now = time.time()
        with self._lock:
            for key in map(key_of, ids):
                if now - (self._noted_at.get(key) or 0) > _NEWS_AFTER_SECONDS:
                    self._noted_at.put(key, now)
                    self._unsaved.add(key)
            if self._unsaved and self._timer is None:
                self._timer = threading.Timer(_GATHERING_SECONDS, self.save)
                self._timer.daemon = True
                self._timer.start()

    def save(self) -> None:
        """They stay here while no writer would take them, as a read must not make the index look behind."""
        with self._pushing:
            with self._lock:
                if self._timer:
                    self._timer.cancel()
                self._timer, keys = None, sorted(self._unsaved)
            if not (keys and is_followed(self._folder, PUSHED)):
                return
            try:
                push_usage(self._folder, RECALLS, [{"record": key, "at": times.iso(times.now())} for key in keys])
            except WakelineError as error:  # A replica takes no pushes.
                log.debug("Recalls were not noted. %s", error)
                return
            with self._lock:
                self._unsaved.difference_update(keys)

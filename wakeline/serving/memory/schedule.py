"""Consolidating every bank now and then, as `memory.consolidate_every` asks."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from wakeline.domain.errors import WakelineError
from wakeline.domain.memory import is_bank
from wakeline.domain.names import short_name
from wakeline.domain.pushes import PUSHED
from wakeline.index.activity import is_followed
from wakeline.serving.access import OWNER
from wakeline.serving.memory.desk import Desk
from wakeline.serving.memory.tools.consolidate import consolidate
from wakeline.shapes.upkeep import ConsolidateRequest

log = logging.getLogger(__name__)

_LONGEST_WAIT = 60


@contextmanager
def consolidating_on_schedule(desk: Desk) -> Iterator[None]:
    stop = threading.Event()
    if seconds := desk.service.config.memory.consolidate_seconds:
        threading.Thread(target=_keep, args=(desk, seconds, stop), name="consolidate", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _keep(desk: Desk, seconds: float, stop: threading.Event) -> None:
    """The last time is kept on disk, so that neither restarts nor a second server change the pace."""
    folder = desk.service.folder
    mark = folder.inbox / "consolidated"
    while not stop.wait(min(seconds, _LONGEST_WAIT)):
        with suppress(FileNotFoundError):
            if time.time() - mark.stat().st_mtime < seconds:
                continue
        if not (folder.inbox.exists() and is_followed(folder, PUSHED)):
            continue
        try:
            mark.touch()
            for collection in filter(is_bank, desk.service.readers.frames.snapshot().graph.schemas):
                _consolidate(desk, short_name(collection))
        except (OSError, WakelineError) as error:
            log.warning("The banks were not consolidated. %s", error)


def _consolidate(desk: Desk, bank: str) -> None:
    try:
        reply = consolidate(desk, ConsolidateRequest(bank=bank), OWNER)
    except WakelineError as error:
        log.warning("The bank %s was not consolidated. %s", bank, error)
        return
    if reply.merged or reply.retired:
        log.info("Consolidated the bank %s: %d merged, %d retired.", bank, len(reply.merged), len(reply.retired))

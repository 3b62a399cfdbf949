"""A purge's work on the log and the inbox. The views are made again after it."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing

from wakeline.config import Config
from wakeline.connectors.pushed.connector import PushedConnector
from wakeline.domain.pushes import PUSHED
from wakeline.flows.crew import Crew
from wakeline.flows.upkeep import Upkeep
from wakeline.index import generations
from wakeline.index.bucket.publisher import publishing
from wakeline.index.erasure.erasing import Count, Erased, Erasure, erase
from wakeline.index.erasure.target import Target
from wakeline.index.folder import IndexFolder
from wakeline.index.inbox import Inbox
from wakeline.index.log.purged import mark_begun
from wakeline.index.log.table import Log
from wakeline.index.records.catalog import Catalog
from wakeline.index.upkeep import mending
from wakeline.index.writer import Writer
from wakeline.text.models import Models


def purge_log(
    folder: IndexFolder,
    config: Config,
    models: Models,
    chosen: Callable[[Catalog], Sequence[Target]],
    count: Count = lambda *_: None,
) -> Erased:
    """Killed at any point, it leaves an index that works, and that the same call finishes.

    The caller calls `mark_ended` with the targets' tasks when the old views have gone.
    """
    erased, inbox, crew = Erased(), Inbox(folder), Crew(once=True)
    with folder.locks.reindexing(), folder.borrowed("purge"), ExitStack() as stack:
        mending.mend_views(folder, None)
        bucket = stack.enter_context(publishing(folder, config))
        writer = Writer(folder, config.rules(), config.history.keep_seconds, bucket.commit if bucket else None)
        with closing(Upkeep(writer, config, models, None, crew)) as views:
            views.start()
            if inbox.exists():
                _take_pushes(inbox, writer, config)
            targets = chosen(writer.catalog)
            erasures = [Erasure(target, writer) for target in targets]
            mark_begun(folder, [task for target in targets for task in target.tasks])
            # Those of a `reindex` that did not end would never hear of what is removed.
            shutil.rmtree(generations.following(folder, None).views, ignore_errors=True)
            for erasure in erasures:
                erasure.announce(erased)
        if crew.failures:
            raise crew.failures[0]
        writer.latest.fold()
        erase(Log(folder.log), erasures, erased, count)
        if inbox.exists():
            inbox.shred()
    return erased


def purge_bucket(folder: IndexFolder, config: Config) -> None:
    """Once the views are new, their vectors replace the bucket's."""
    if config.storage:
        with folder.borrowed("purge"), publishing(folder, config):
            pass


def _take_pushes(inbox: Inbox, writer: Writer, config: Config) -> None:
    """Those that were accepted before the purge. A file can be taken apart only by reading it."""
    with closing(PushedConnector(inbox, config, writer.state(PUSHED))) as connector:
        while not connector.drained:
            if batch := connector.poll():
                writer.commit(batch)
                connector.acknowledge(batch)

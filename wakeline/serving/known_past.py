"""Where an answer from the past may be wrong for want of history: before a first load, or beyond what has been read."""

from collections.abc import Iterable, Iterator

from wakeline.domain import times
from wakeline.domain.entry import SourceProgress
from wakeline.domain.names import listed
from wakeline.index.activity import Activity, Reached, SourceActivity
from wakeline.index.records.catalog import Catalog

_NAMED = 3


def unloaded(moment: int, present: Catalog, collections: Iterable[str]) -> tuple[str, int | None] | None:
    """A sentence on those whose history begins later, and the time from which all of them are known."""
    known = (present.collections[name] for name in sorted(collections) if name in present.collections)
    late = [collection for collection in known if collection.loading or (collection.since or 0) > moment]
    if loading := [collection.name for collection in late if collection.loading]:
        return (
            f"The first load of {listed(loading, _NAMED)} has not ended, so nothing is known of the past there.",
            None,
        )
    if not late:
        return None
    since, names = max(collection.since or 0 for collection in late), [collection.name for collection in late]
    return f"`as_of` is before the history of {listed(names, _NAMED)}, which is known from {times.iso(since)}.", since


def unread(moment: int, present: Catalog, activity: Activity, sources: Iterable[str]) -> Iterator[tuple[str, int]]:
    """The sources that may yet give changes from before the moment, each with the time that it has been read to."""
    for source in sorted(sources):
        looked = activity.reached.get(source, Reached()).reach.time
        looked = max(looked, activity.sources.get(source, SourceActivity()).complete_until)
        until = round(looked * 1e6) or present.sources.get(source, SourceProgress()).committed_at or 0
        if until < moment:
            yield source, until


def read_until(source: str, until: int | None) -> str:
    how_far = f", which is up to {times.iso(until)}" if until else ""
    return f"`as_of` is later than {source} has been read{how_far}, so changes may be missing."

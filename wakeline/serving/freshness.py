"""How fresh an answer is."""

import time
from collections.abc import Iterable

from wakeline.domain import times
from wakeline.domain.entry import SourceProgress
from wakeline.domain.positions import place_of
from wakeline.index.activity import Activity, SourceActivity
from wakeline.index.folder import IndexFolder
from wakeline.index.text.view import TextSnapshot
from wakeline.index.vectors.view import model_folder, read_coverage
from wakeline.shapes.common import Freshness, SourceFreshness, State

_UNHEARD_SECONDS = 5


def is_position(text: str | None) -> bool:
    """A place in a database's log or the inbox. Not a path, nor a place in a topic, whose name is a table's."""
    return (place := place_of(text or "")) is not None and place.form != "offset"


def freshness(folder: IndexFolder, text: TextSnapshot, activity: Activity, sources: Iterable[str]) -> Freshness:
    model = folder.manifest().model
    pending = read_coverage(model_folder(folder, model)).pending(text.mark) if model else []
    reports = []
    for name in sorted(sources):
        progress, source = text.mark.sources.get(name, SourceProgress()), activity.sources.get(name, SourceActivity())
        state = _state(name, activity, text) if name in activity.sources else "unknown"
        lag = None
        if state == "current":
            lag = 0.0
        elif state == "behind" and source.complete_until:
            lag = round(max(0.0, time.time() - source.complete_until), 3)
        elif state == "behind" and progress.committed_at:
            lag = round(max(0, times.now() - progress.committed_at) / 1e6, 3)
        reports.append(
            SourceFreshness(
                source=name,
                state=state,
                position=progress.position,
                committed_at=times.iso(progress.committed_at),
                lag_events=source.behind if state in ("current", "behind") else None,
                lag_seconds=lag,
                pending_vectors=text.count(pending, name),
                rejects=progress.rejects or None,
                message=source.message,
            )
        )
    return Freshness(sources=reports)


def _state(name: str, activity: Activity, text: TextSnapshot) -> State:
    source = activity.sources[name]
    if activity.is_stalled(name):
        return "stalled"
    if activity.alive and source.state == "paused":
        return "behind"
    if not activity.alive or source.state != "following":
        return "unknown"
    unheard = abs(time.time() - (source.complete_until or source.checked_at or 0)) > _UNHEARD_SECONDS
    unindexed = text.mark.seq < activity.seq or not text.mark.recipe
    return "behind" if source.behind != 0 or unheard or unindexed else "current"

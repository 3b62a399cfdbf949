"""What a call of the history tool asks about."""

from wakeline.domain import times
from wakeline.domain.errors import UsageError
from wakeline.domain.names import CONTENT_KEY, choose_from, record_id
from wakeline.domain.usage import is_set_apart, is_usage
from wakeline.domain.values import Values
from wakeline.index.frames.hindsight import Hindsight, Span
from wakeline.serving.call import Call
from wakeline.serving.tools.get import id_of_key
from wakeline.shapes.history import HistoryRequest

_COLUMNS_OFFERED = 200


def span_of(call: Call, request: HistoryRequest, sight: Hindsight) -> Span:
    """Dropped and renamed tables are among its collections."""
    catalog, record = call.snapshot.catalog, None
    sources = {name: each.source for name, each in sorted(catalog.collections.items()) if each.fingerprint}
    if request.id is not None:
        name, record = call.record_in(
            request.collection and call.collection(request.collection, sources), request.id, sources
        )
        names = [name]
    elif request.collection is not None:
        names = [call.collection(request.collection, sources)]
        record = None if request.key is None else _id(call, sight, names[0], request.key)
    else:
        names = [name for name, source in sources.items() if request.source in (None, source)]
        names = [name for name in names if not is_set_apart(name)] or [n for n in names if not is_usage(n)]
        if request.source is not None and not names:
            known = sorted(set(sources.values()))
            remedy = choose_from(request.source, known) if known else "The index has none yet."
            raise UsageError(f"No source is named {request.source!r}.", remedy)
    if request.columns:
        names = _having(sight, names, request.columns)

    since = None if request.since is None else times.moment(request.since, "since")
    until = None if request.until is None else times.last_moment(request.until, "until")
    if since is not None and until is not None and since > until:
        swapped = call.next_call(since=request.until, until=request.since)
        raise UsageError("`since` is later than `until`.", f"Try: {swapped}")
    return Span(tuple(names), record, since, until, request.transaction, tuple(request.columns or ()) or None)


def _id(call: Call, sight: Hindsight, collection: str, key: Values) -> str:
    if collection in call.snapshot.graph.schemas:
        return id_of_key(call, collection, key)
    columns = sight.schema(collection).key or CONTENT_KEY
    if key.keys() != set(columns):
        remedy = f"For its ids: {call.next_call('history', collection=collection)}"
        raise UsageError(f"The key of {collection} was ({', '.join(columns)}).", remedy)
    return record_id(collection, {column: key[column] for column in columns})


def _having(sight: Hindsight, names: list[str], columns: list[str]) -> list[str]:
    """The collections that have, or once had, one of the columns."""
    had = {name: dict.fromkeys(sight.columns(name)) for name in names}
    known = list({column: None for own in had.values() for column in own})
    if unknown := [column for column in columns if column not in known]:
        cause = f"{names[0]} has no column" if len(names) == 1 else "No collection has the column"
        raise UsageError(
            f"{cause} {unknown[0]!r}.", choose_from(unknown[0], known[:_COLUMNS_OFFERED]), code="unknown_column"
        )
    return [name for name in names if had[name].keys() & columns]

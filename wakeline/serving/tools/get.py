"""The get tool."""

from collections import defaultdict
from urllib.parse import unquote

import numpy as np

from wakeline.domain.errors import UsageError
from wakeline.domain.names import CONTENT_KEY, listed, record_id, split_id
from wakeline.domain.values import Values
from wakeline.serving.call import Call
from wakeline.serving.tools import get_reading
from wakeline.serving.tools.get_names import named
from wakeline.serving.tools.records import records_at
from wakeline.shapes.get import Candidate, GetReply, GetRequest, Got
from wakeline.shapes.parsing import parsed
from wakeline.shapes.where import AllOf

_MISSING_NAMED = 5


def get(call: Call, request: GetRequest) -> GetReply:
    collection = call.collection(request.collection) if request.collection else None
    candidates: list[Candidate] = []
    if request.name is not None:
        ids, candidates = named(call, request.name, collection)
    elif request.key is not None:
        ids = [id_of_key(call, str(collection), request.key)]
    else:
        ids = list(dict.fromkeys(call.record_in(collection, given)[1] for given in request.ids or [str(request.id)]))
    places = _places(call, ids)
    start = 0 if len(ids) == 1 else call.offset  # For one record, a cursor counts the characters of its text.
    results = _fetched(call, places[start : start + request.limit], request)
    if request.query is not None:
        results = [get_reading.with_passages(call, got, request.query, request.passages) for got in results]
    elif request.page is not None:
        results = [get_reading.with_page(call, got, request.page) for got in results]
    collections = {split_id(each)[0] for each in ids} or ([collection] if collection else None)
    if len(ids) == 1 and results and (reply := get_reading.in_parts(call, results[0])):
        return reply
    omitted = len(places[start + request.limit :])
    return call.reply(GetReply, results, omitted=omitted, collections=collections, candidates=candidates)


def id_of_key(call: Call, collection: str, key: Values) -> str:
    columns = call.snapshot.graph.schemas[collection].key or CONTENT_KEY
    where = [{"column": column, "value": value} for column, value in key.items()]
    if key.keys() != set(columns):
        remedy = f"For other columns: {call.next_call('filter', collection=collection, where=where)}"
        if len(key) == len(columns) and not key.keys() <= call.snapshot.stored(collection).keys():
            remedy = f"Try: {call.next_call(key=dict(zip(columns, key.values(), strict=True)))}"
        raise UsageError(f"The key of {collection} is ({', '.join(columns)}).", remedy)
    spelled = record_id(collection, {column: key[column] for column in columns})
    if columns == CONTENT_KEY or None in key.values() or call.snapshot.rows(collection, [spelled])[0] >= 0:
        return spelled
    # 1.5 is the key "1.50", and a time may be given in any zone.
    equal = call.snapshot.passing([collection], parsed(AllOf, {"all": where}).all).records
    rows = np.searchsorted(call.snapshot.slots(collection), equal[:1])
    return next((entry.id for entry in call.snapshot.entries(collection, rows)), spelled)


def _places(call: Call, ids: list[str]) -> list[tuple[str, int]]:
    """The collection and row of those that there are."""
    by_collection = defaultdict(list)
    rows: dict[str, int] = {}
    for each in ids:
        by_collection[split_id(each)[0]].append(each)
    for collection, own in by_collection.items():
        rows |= zip(own, call.snapshot.rows(collection, own).tolist(), strict=True)
    if missing := [each for each in ids if rows[each] < 0]:
        collection, key = split_id(missing[0])
        call.hints += [
            f"No record has the id {listed(missing, _MISSING_NAMED)}.",
            f"If it was deleted: {call.next_call('history', id=missing[0])}",
            f"To look for it: {call.next_call('search', query=unquote(key)[:200], collections=[collection])}",
        ]
    return [(split_id(each)[0], rows[each]) for each in ids if rows[each] >= 0]


def _fetched(call: Call, places: list[tuple[str, int]], request: GetRequest) -> list[Got]:
    found: dict[tuple[str, int], Got] = {}
    for collection in dict.fromkeys(collection for collection, _ in places):
        rows = [row for own, row in places if own == collection]
        records = records_at(call.snapshot, collection, np.array(rows), request.columns)
        found |= {(collection, row): Got.model_construct(**dict(r)) for row, r in zip(rows, records, strict=True)}
    return [found[place] for place in places]

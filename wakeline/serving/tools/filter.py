"""The filter tool."""

from wakeline.serving.call import Call
from wakeline.serving.tools.empty_hints import why_none_pass
from wakeline.serving.tools.records import records_at
from wakeline.serving.tools.unreadable_hints import of_enums, of_the_unreadable
from wakeline.shapes.filter import FilterReply, FilterRequest


def filter_records(call: Call, request: FilterRequest) -> FilterReply:
    from wakeline.index.frames.ordering import ordered_rows

    snapshot, collection = call.snapshot, call.collection(request.collection)
    for path in request.columns or ():
        snapshot.route(collection, path)
    page = ordered_rows(
        snapshot, collection, request.where, request.order_by, slice(call.offset, call.offset + request.limit)
    )
    records = records_at(snapshot, collection, page.results, request.columns)
    call.hints += of_the_unreadable(page.unreadable)
    call.hints += of_enums(snapshot, collection, request.where, (order.column for order in request.order_by))
    if not page.total:
        call.hints += why_none_pass(call, collection, request.where)
    omitted = page.total - call.offset - len(records)
    return call.reply(FilterReply, records, omitted=omitted, collections=page.collections, total=page.total)

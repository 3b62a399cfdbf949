"""A long text, read by its passages about a query, by one of its pages, or in parts that fit a reply."""

import re

from msgspec import convert

from wakeline.domain.document import Landmark, is_documents
from wakeline.domain.errors import UsageError
from wakeline.domain.names import hashes
from wakeline.index.text.finder import Scope
from wakeline.ranking.excerpts import holding_words
from wakeline.serving.call import Call
from wakeline.serving.fitting import fitted, largest, size
from wakeline.serving.tools.search import excerpt
from wakeline.shapes.get import GetReply, Got, Part

_LONG = 400
_LEAST_PART = 20
_BREAKS = (re.compile(r"\n\n"), re.compile(r"\n|[.?!。]\s"), re.compile(r"\s"))


def with_passages(call: Call, got: Got, query: str, most: int) -> Got:
    ranking = call.ranker.rank(call.view, query, Scope([got.collection], hashes([got.id])), 1)
    best = [passage for hit in ranking.hits[:1] for passage in call.ranker.excerpts(hit, ranking.query, most)]
    found = [*best, *(passage for passage in holding_words(call.view, got.id, ranking.query) if passage not in best)]
    passages = list(map(excerpt, found[:most]))
    if not passages:
        call.hints.append(f"Nothing in {got.id} is about that. To read it: {call.next_call('get', id=got.id)}")
    left_out = {_longest(got), *(("text", "outline") if _is_document(call, got) else ())}
    values = {column: value for column, value in got.values.items() if column not in left_out}
    return got.model_copy(update={"values": values, "passages": passages, "more_passages": len(found[most:]) or None})


def with_page(call: Call, got: Got, page: int) -> Got:
    snapshot = call.snapshot
    (entry,) = snapshot.entries(got.collection, snapshot.rows(got.collection, [got.id]))
    whole = snapshot.values(entry) if _is_document(call, got) else {}
    turns = [mark for mark in convert(whole.get("outline") or [], list[Landmark]) if mark.page or mark.slide]
    if not turns or (text := whole.get("text")) is None:
        remedy = f"Read it in parts, by `cursor`: {call.next_call('get', id=got.id, max_chars=4000)}"
        raise UsageError(f"{got.id} has no pages or slides.", remedy)
    numbers, ends = [mark.page or mark.slide for mark in turns], [*(mark.at for mark in turns[1:]), len(text)]
    own = [at for at, number in enumerate(numbers) if number == page]
    start, end = (turns[own[0]].at, ends[own[-1]]) if own else (0, 0)
    later = [number for number in numbers if number > page]
    if not own:
        nearest = call.next_call("get", id=got.id, page=min(later, default=max(numbers)))
        call.hints.append(f"Page {page} of {got.id} has no text. The nearest that has: {nearest}")
    elif later:
        call.hints.append(f"The last page is {max(later)}. Next: {call.next_call('get', id=got.id, page=min(later))}")
    values = {column: value for column, value in got.values.items() if column != "outline"} | {"text": text[start:end]}
    return got.model_copy(
        update={"values": values, "part": Part(column="text", start=start, end=end, length=len(text))}
    )


def in_parts(call: Call, got: Got) -> GetReply | None:
    """From the cursor on, as much of its longest text as fits. None if the record needs no such reading."""
    max_chars, start = call.request.max_chars, call.offset
    whole = call.whole_reply(GetReply, [got], collections=[got.collection], candidates=[])
    if (column := _longest(got)) is None or not (start or (max_chars and size(whole) > max_chars)):
        return None
    text, within = got.values[column], got.part or Part(column=column, start=0, end=0, length=len(got.values[column]))

    def upto(end: int, frame: GetReply) -> GetReply:
        (result,), goes_on = frame.results, end < len(text)
        part = Part(column=column, start=within.start + start, end=within.start + end, length=within.length)
        result = result.model_copy(update={"values": result.values | {column: text[start:end]}, "part": part})
        cut = [*frame.cut, f"values.{column}"] if goes_on else frame.cut
        return frame.model_copy(
            update={"results": [result], "cut": cut, "next_cursor": call.cursor(end) if goes_on else None}
        )

    # The other values come once, and leave the text most of the room.
    bare = whole.model_copy(update={"results": [got.model_copy(update={"values": {}})]})
    if max_chars is None:
        return upto(len(text), bare)
    if (room := max_chars - size(upto(start + _LEAST_PART, bare))) < 0:
        raise UsageError("`max_chars` leaves no room for the text.", f"Give at least {max_chars - room}.")
    frame = bare if start else _with_other_values(whole, column, size(bare) + room // 2, bare)
    end = len(text)
    if end - start > max_chars or size(upto(end, frame)) > max_chars:
        end = largest(start, min(end - 1, start + max_chars), lambda end: size(upto(end, frame)) <= max_chars)
        end = _break_before(text, start, end)
    return upto(end, frame)


def _with_other_values(whole: GetReply, column: str, max_chars: int, bare: GetReply) -> GetReply:
    (got,) = whole.results
    others = got.model_copy(update={"values": {name: value for name, value in got.values.items() if name != column}})
    try:
        return fitted(whole.model_copy(update={"results": [others]}), max_chars, str)
    except UsageError:  # There is no room even to name what is left out.
        return bare


def _break_before(text: str, start: int, end: int) -> int:
    """The end of a paragraph, a sentence or a word, if one is near."""
    for pattern in _BREAKS:
        if breaks := list(pattern.finditer(text, end - (end - start) // 4, end)):
            return breaks[-1].end()
    return end


def _longest(got: Got) -> str | None:
    if got.part:
        return got.part.column
    lengths = {column: len(value) for column, value in got.values.items() if isinstance(value, str)}
    return max((column for column in lengths if lengths[column] > _LONG), key=lengths.__getitem__, default=None)


def _is_document(call: Call, got: Got) -> bool:
    return is_documents(call.snapshot.graph.schemas[got.collection])

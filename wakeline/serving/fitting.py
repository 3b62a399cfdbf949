"""Shortening a reply to `max_chars`: long values first, then the list of results, which a cursor continues."""

from bisect import bisect_left
from collections.abc import Callable
from itertools import islice
from typing import Any, TypeVar

from pydantic import BaseModel

from wakeline.domain.errors import UsageError
from wakeline.domain.values import to_json
from wakeline.shapes.common import Freshness, Reply
from wakeline.shapes.memory import RecallReply

R = TypeVar("R", bound=Reply[Any])
_WHOLE = {
    "id",
    "key",
    "collection",
    "origin",
    "position",
    "committed_at",
    "logged_at",
    "transaction",
    "metrics",
    "next_cursor",
    "cut",
    "freshness",
    "starts",
    "moved_from",
    "moved_to",
}
"""Fields that would mislead, or be of no use, in part."""
_HIGHLIGHTED = {"highlights": "snippet", "title_highlights": "title"}
_SHORT, _SHORTER, _SHORTEST = 160, 48, 24
_SHARE_OF_A_VALUE = 25
"""Rather than cut a value to less than this share of the reply, give fewer results."""
_CHARACTERS_PER_ITEM = 32
_NAMED_CUTS = 8
_URGENCY = ("stalled", "behind", "unknown", "current")
_HINT = "`cut` names what was shortened. For all of it, raise `max_chars`, or {}."


def size(reply: BaseModel) -> int:
    return len(to_json(reply.model_dump()))


def largest(low: int, high: int, fits: Callable[[int], bool]) -> int:
    """The last number in the range that fits, or `low - 1`."""
    return low - 1 + bisect_left(range(low, high + 1), True, key=lambda number: not fits(number))


def fitted(reply: R, max_chars: int | None, cursor_after: Callable[[int], str]) -> R:
    if max_chars is None or size(reply) <= max_chars:
        return reply
    reply = with_few_sources(reply, max_chars // 3)
    # The memory toolset has no `get`.
    hint = _HINT.format("recall one `name`" if isinstance(reply, RecallReply) else "use get with one id and `columns`")

    def shortened(count: int, length: int, columns: int | None = None, bare: bool = False) -> R:
        shears = _Shears(length, columns)
        changes = {"results": [shears.model(result, "") for result in reply.results[:count]]}
        if bare:  # The last resort spares nothing else either.
            changes |= shears.fields(reply, "", but={"results", "hints"}) | {"hints": []}
            shears.cut |= {"hints": None} if reply.hints else {}
        elif shears.cut:
            changes["hints"] = [*reply.hints, *shears.hints, hint]
        if dropped := len(reply.results[count:]):
            shears.cut["results"] = None
            changes |= {"omitted": reply.omitted + dropped, "next_cursor": cursor_after(count)}  # type: ignore[dict-item]
        return reply.model_copy(update=changes | {"cut": _few([*reply.cut, *shears.cut])})

    def fits(*shape: Any) -> bool:
        return size(shortened(*shape)) <= max_chars

    least = max(_SHORT, max_chars // _SHARE_OF_A_VALUE)
    if count := largest(1, len(reply.results), lambda count: fits(count, least)):
        lengths = [round(least * 1.2**step) for step in range(19)]
        return shortened(count, lengths[largest(1, len(lengths) - 1, lambda step: fits(count, lengths[step]))])
    if (length := largest(_SHORTER, least, lambda length: fits(1, length))) >= _SHORTER:
        return shortened(1, length)
    if columns := largest(1, max_chars, lambda columns: fits(1, _SHORTER, columns)):
        return shortened(1, _SHORTER, columns)
    if (columns := largest(0, max_chars, lambda columns: fits(1, _SHORTEST, columns, True))) >= 0:
        return shortened(1, _SHORTEST, columns, True)
    remedy = f"Give at least {size(shortened(1, _SHORTEST, 0, True))}."
    raise UsageError("`max_chars` leaves no room for one result's id and the reply's freshness.", remedy)


class _Shears:
    """Shortens texts to `length`, and lists in proportion. `columns` bounds how many values a record keeps."""

    def __init__(self, length: int, columns: int | None) -> None:
        self._length, self._items, self._columns = length, max(1, length // _CHARACTERS_PER_ITEM), columns
        self.cut: dict[str, None] = {}
        self.hints: list[str] = []

    def model(self, model: BaseModel, path: str) -> Any:
        return model.model_copy(update=self.fields(model, path))

    def fields(self, model: BaseModel, path: str, but: set[str] | None = None) -> dict[str, Any]:
        spared = _WHOLE | _HIGHLIGHTED.keys() | (but or set())
        fields = {name: self._field(value, path + name) for name, value in model if name not in spared}
        for name, text in _HIGHLIGHTED.items():
            if (spans := getattr(model, name, None)) and fields[text] != getattr(model, text):
                kept = len(fields[text]) - 1  # Without the ellipsis.
                fields[name] = [(start, min(end, kept)) for start, end in spans if start < kept] or None
        return fields

    def _field(self, value: Any, path: str) -> Any:
        if isinstance(value, BaseModel):
            return self.model(value, f"{path}.")
        if isinstance(value, list):
            return [self._field(item, path) for item in self._first(value, self._items, path)]
        if isinstance(value, dict):
            kept = self._first(value.items(), len(value) if self._columns is None else self._columns, path)
            if rest := list(value)[len(kept) :]:
                self.hints.append(f"{len(rest)} more of `{path}` are left out, from {rest[0][:_SHORTER]!r} on.")
            shorten = self._change if path == "changes" else self._cell
            return {name: shorten(cell, f"{path}.{name}") for name, cell in kept}
        return self._cell(value, path)

    def _change(self, change: dict[str, Any], path: str) -> Any:
        """Unlike a user's object, it keeps its shape."""
        return {
            side: [self._change(each, path) for each in self._first(part, self._items, path)]
            if side == "stretches"
            else self._cell(part, path)
            for side, part in change.items()
        }

    def _cell(self, value: Any, path: str, depth: int = 0) -> Any:
        """Where a user's value is cut, it says so itself."""
        if isinstance(value, BaseModel):
            return self.model(value, f"{path}.")
        if isinstance(value, str) and len(value) > self._length:
            self.cut[path] = None
            return value[: self._length - 1] + "…"
        if not isinstance(value, list | dict):
            return value
        most = self._items // 2**depth or int(depth < 2)
        rest = [f"… {len(value) - most} more"] if len(value) > most else []
        if isinstance(value, list):
            return [self._cell(item, path, depth + 1) for item in self._first(value, most, path)] + rest
        kept = {name: self._cell(item, path, depth + 1) for name, item in self._first(value.items(), most, path)}
        return kept | dict.fromkeys(rest)

    def _first(self, items: Any, most: int, path: str) -> list[Any]:
        if len(items) > most:
            self.cut[path] = None
        return list(islice(items, most))


def with_few_sources(reply: R, room: int) -> R:
    """Those that are least fresh stay."""
    sources = sorted(reply.freshness.sources, key=lambda source: _URGENCY.index(source.state))
    kept = max(1, largest(1, len(sources), lambda count: size(Freshness(sources=sources[:count])) <= room))
    if kept >= len(sources):
        return reply
    return reply.model_copy(update={"freshness": Freshness(sources=sources[:kept]), "cut": [*reply.cut, "freshness"]})


def _few(names: list[str]) -> list[str]:
    names = sorted(dict.fromkeys(names), key=lambda name: "." in name)
    return names if len(names) <= _NAMED_CUTS else [*names[:_NAMED_CUTS], f"{len(names) - _NAMED_CUTS} more"]

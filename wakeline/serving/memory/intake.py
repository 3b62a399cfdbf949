"""From what a caller gives to a memory, checked and with its blanks filled."""

from msgspec.structs import replace

from wakeline.domain import times
from wakeline.domain.characters import cleaned
from wakeline.domain.errors import UsageError
from wakeline.domain.memory import BLOCK_PREFIX, HAPPENINGS, Memory
from wakeline.domain.names import short_hash, split_id
from wakeline.serving.memory.desk import Draft
from wakeline.serving.memory.meaning.statements import wording
from wakeline.shapes.memory import NewMemory

_TIMES = ("valid_from", "valid_until", "expires_at", "said_at")
_INHERITED = ("kind", "tags", "tools", "links", "pinned")


def taken_in(draft: Draft, given: NewMemory) -> Memory:
    """What says how a memory is filed is kept from its last version. What says who said it, and when, is not."""
    moments = {name: times.spelled(text, name) for name in _TIMES if (text := getattr(given, name)) is not None}
    memory = Memory(
        name=_checked(draft.bank.name_in(cleaned(given.name))) if given.name else "",
        text=cleaned(given.text),
        kind=given.kind or "fact",
        tags=tuple(dict.fromkeys(map(cleaned, given.tags or ()))),
        tools=tuple(dict.fromkeys(map(cleaned, given.tools or ()))),
        links=tuple(dict.fromkeys(linked_id(draft, link) for link in given.links or ())),
        pinned=bool(given.pinned),
        said_by=given.said_by,
        speaker=given.speaker,
        conversation=given.conversation,
        message=given.message,
        is_named=bool(given.name),
        said_at=draft.now,
    )
    memory = replace(memory, **moments)
    if not memory.text.strip():
        raise UsageError("The text is empty.", "To retract a memory, use `forget`.")
    if memory.valid_from and memory.valid_until and memory.valid_until <= memory.valid_from:
        raise UsageError("`valid_until` is not after `valid_from`.", "Leave it out if the memory still holds.")
    if not given.name:
        return replace(memory, name=_name_for(memory))
    before = draft.get(memory.name)
    kept = {name: getattr(before, name) for name in _INHERITED if before and getattr(given, name) is None}
    return replace(memory, **kept)


def linked_id(draft: Draft, given: str) -> str:
    if draft.get(name := draft.bank.name_in(given)):
        return draft.bank.id_of(name)
    if split_id(given)[1]:
        collection, found = draft.call.record_id(given)
        if draft.call.snapshot.rows(collection, [found])[0] >= 0:
            return found
    remedy = "Give the name of a memory in this bank, or an id from a search."
    raise UsageError(f"The link {given[:200]!r} leads to no record.", remedy, code="unknown_record")


def _checked(name: str) -> str:
    if name.startswith(BLOCK_PREFIX):
        raise UsageError(
            f"Names that begin with {BLOCK_PREFIX!r} are those of blocks.", "Use `block`, or another name."
        )
    return name


def _name_for(memory: Memory) -> str:
    """The same for the same words, so that a retry adds nothing. In letters, as digits would make it a cited code."""
    occasion = [memory.conversation, memory.message or memory.said_at] if memory.kind in HAPPENINGS else []
    number = short_hash(repr([wording(memory.text), memory.speaker, memory.valid_until, *occasion]))
    return "".join("bcdfghjkmnpqrtvw"[int(digit, 16)] for digit in f"{number:016x}")

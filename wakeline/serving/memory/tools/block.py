"""`block`: named text of a limited size, for every prompt."""

from msgspec.structs import replace

from wakeline.domain.errors import UsageError
from wakeline.domain.memory import BLOCK_PREFIX, Memory
from wakeline.domain.names import choose_from
from wakeline.serving.access import Grant
from wakeline.serving.call import Call
from wakeline.serving.memory.bank import Bank
from wakeline.serving.memory.desk import Desk, Draft
from wakeline.shapes.common import Request
from wakeline.shapes.memory import Block, BlockReply, BlockRequest
from wakeline.shapes.where import Condition


def block(desk: Desk, request: BlockRequest, grant: Grant) -> BlockReply:
    if request.op == "get":
        grant.require("read")
        bank = Bank(Call(desk.service.readers, grant, Request()).snapshot, request.bank)
        found = _every_block(bank) if request.name is None else [_existing(bank, request.name)]
        return BlockReply(blocks=[_shown(bank, each) for each in found], position=None, hints=[])
    with desk.draft(request, grant) as draft:
        changed = draft.put(_changed(draft, request, str(request.name)))
    blocks = [] if request.op == "delete" else [_shown(draft.bank, changed)]
    return BlockReply(blocks=blocks, position=draft.position, hints=draft.hints)


def _changed(draft: Draft, request: BlockRequest, name: str) -> Memory:
    if request.op == "delete":
        return replace(_existing(draft.bank, name), status="retracted")
    before = _existing(draft.bank, name) if request.op == "replace" else _live(draft.bank, name)
    held, text = before.text if before else "", request.text or ""
    size = request.size or (before and before.max_chars) or draft.readers.config.memory.block_chars
    if request.old is not None:
        if (count := held.count(request.old)) != 1:
            remedy = "Give more of the text around it." if count else "`get` the block, and quote it exactly."
            raise UsageError(f"`old` occurs {count} times in the block {name!r}.", remedy, code="conflict")
        text = held.replace(request.old, text)
    elif request.op == "append" and held:
        text = f"{held}\n{text}"
    if len(text) > size:
        raise UsageError(
            f"The block {name!r} would have {len(text):,} characters, {len(text) - size:,} over its size of {size:,}.",
            "It is as it was. Shorten it with `replace`, `remember` the details, or `set` it with a larger `size`.",
            code="overflow",
        )
    if before and (before.text, before.max_chars) == (text, size):
        return before
    return Memory(name=BLOCK_PREFIX + name, text=text, kind="block", max_chars=size, said_at=draft.now)


def _live(bank: Bank, name: str) -> Memory | None:
    found = bank.get(BLOCK_PREFIX + name)
    return found if found and found.status == "active" else None


def _existing(bank: Bank, name: str) -> Memory:
    if (found := _live(bank, name)) is None:
        names = [each.name.removeprefix(BLOCK_PREFIX) for each in _every_block(bank)]
        remedy = choose_from(name, names) if names else "Make it with `set`."
        raise UsageError(f"The bank {bank.name!r} has no block named {name!r}.", remedy, code="unknown_record")
    return found


def _every_block(bank: Bank) -> list[Memory]:
    found = bank.where(Condition(column="kind", value="block"), Condition(column="status", value="active"))
    return sorted(found, key=lambda each: each.name)


def _shown(bank: Bank, found: Memory) -> Block:
    name, size = found.name.removeprefix(BLOCK_PREFIX), found.max_chars or 0
    return Block(id=bank.id_of(found.name), name=name, text=found.text, size=size, version=found.version)

"""`forget`: a version that retracts a memory, or that brings it back."""

from msgspec.structs import replace

from wakeline.domain.errors import UsageError
from wakeline.serving.access import Grant
from wakeline.serving.memory.desk import Desk
from wakeline.shapes.memory import ForgetReply, ForgetRequest


def forget(desk: Desk, request: ForgetRequest, grant: Grant) -> ForgetReply:
    with desk.draft(request, grant) as draft:
        memory = draft.get(draft.bank.name_in(request.name))
        if memory is None or memory.kind == "block":
            cause = f"The bank {request.bank!r} has no memory named {request.name[:200]!r}."
            raise UsageError(cause, "Find its name with `recall`.", code="unknown_record")
        if not request.reinstate:
            memory = draft.put(replace(memory, status="retracted", reason=request.reason))
        elif (has_expired := memory.has_expired(draft.now)) or memory.status != "active":
            memory = replace(memory, status="active", reason=request.reason, restated_at=draft.now, disputed=None)
            memory = draft.put(replace(memory, expires_at=None) if has_expired else memory)
    return ForgetReply(memory=draft.bank.shown(memory), position=draft.position, hints=draft.hints)

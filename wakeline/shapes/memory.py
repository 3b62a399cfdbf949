"""The arguments and replies of `remember`, `recall`, `forget` and `block`."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, StringConstraints, model_validator

from wakeline.domain.memory import Author, Kind, Status
from wakeline.shapes.common import Arguments, Id, Limit, Moment, NumberAsText, Reply, StateRequest
from wakeline.shapes.search import QueryText, Why
from wakeline.shapes.sparse import sparse
from wakeline.shapes.where import Where

BankName = Annotated[str, Field(pattern=r"^[\w-]{1,100}$")]
Label = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    NumberAsText,
]
Labels = Annotated[list[Label], Field(max_length=50)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100_000)]


class BankRequest(Arguments):
    bank: BankName = "default"
    timeout: float = Field(default=30, ge=0, le=120, description="How many seconds it may wait for the writer.")


class NewMemory(Arguments):
    text: Text
    name: Label | None = Field(default=None, description="Stable. Writing it again adds a version.")
    kind: Kind | None = Field(default=None, description="`fact`, unless the name has another.")
    tags: Labels | None = None
    tools: Labels | None = Field(default=None, description="Those that it concerns.")
    links: list[Id] | None = Field(default=None, max_length=50, description="Memories' names, or any records' ids.")
    pinned: bool | None = Field(default=None, description="It never fades, and is not retired as unused.")
    valid_from: Moment | None = Field(default=None, description="When it became true; by default when it was said.")
    valid_until: Moment | None = None
    expires_at: Moment | None = Field(default=None, description="From then it is not recalled.")
    said_by: Author = "agent"
    speaker: Label | None = None
    said_at: Moment | None = None
    conversation: Label | None = None
    message: Label | None = None


class RememberRequest(BankRequest, NewMemory):
    pass


class RememberManyRequest(BankRequest):
    memories: list[NewMemory] = Field(min_length=1, max_length=1000)


class StoredMemory(BaseModel):
    id: str
    name: str
    text: str
    kind: Kind
    version: int
    status: Status | None = sparse("Unless it is active.")
    reason: str | None = sparse("For that status.")
    tags: list[str] | None = sparse()
    tools: list[str] | None = sparse()
    links: list[str] | None = sparse()
    pinned: bool | None = sparse()
    valid_from: str | None = sparse()
    valid_until: str | None = sparse()
    expires_at: str | None = sparse()
    said_by: Author
    speaker: str | None = sparse()
    said_at: str
    conversation: str | None = sparse()
    message: str | None = sparse()
    restated: str | None = sparse("The last other words that were taken for a paraphrase of it.")
    disputed: str | None = sparse("What a summary has claimed instead.")


class Remembered(BaseModel):
    outcome: Literal["added", "updated", "unchanged", "duplicate", "conflict", "earlier"] = Field(
        description="`duplicate`: the bank had it in other words. `conflict`: a summary's claim was set beside it. "
        "`earlier`: it was said before the standing version, and went into the history."
    )
    memory: StoredMemory = Field(description="What the bank now holds.")
    replaced: str | None = sparse("The text of the version before.")
    conflicts: list[StoredMemory] | None = sparse("Other memories that seem to say otherwise.")


class Written(BaseModel):
    position: str | None = Field(description="Of the push, if anything was written.")
    hints: list[str]


class RememberReply(Written, Remembered):
    pass


class RememberManyReply(Written):
    results: list[Remembered]


class ForgetRequest(BankRequest):
    name: Id = Field(description="A memory's name or id.")
    reason: Text | None = None
    reinstate: bool = Field(default=False, description="Bring it back instead.")


class ForgetReply(Written):
    memory: StoredMemory


class RecallRequest(StateRequest):
    query: QueryText | None = None
    name: Id | None = Field(default=None, description="One memory, in place of `query`, even if it was forgotten.")
    bank: BankName = "default"
    tools: Labels = Field(default=[], description="Those in use. With no `query`, their gotchas are listed.")
    kinds: list[Kind] = Field(default=[], max_length=7)
    tags: Labels = Field(default=[], description="It must have them all.")
    where: Where = Field(default=[])
    true_at: Moment | None = Field(default=None, description="Give what was true then, as it is known now.")
    versions: bool = Field(default=False, description="Also give each memory's versions, oldest first.")
    limit: Limit = 5

    @model_validator(mode="after")
    def _asks_one_way(self) -> Self:
        if (self.query and self.name) or not (self.query or self.name or self.tools):
            raise ValueError("give `query`, or `name`, or just `tools`")
        return self


class Recalled(StoredMemory):
    score: float
    why: Why | None = sparse()
    stale: str | None = sparse("Why it may no longer hold.")
    contradicts: list[str] | None = sparse("The ids of results that seem to say otherwise.")
    versions: list[StoredMemory] | None = sparse()


class Nearest(BaseModel):
    name: str
    text: str = Field(description="Its beginning.")


class RecallReply(Reply[Recalled]):
    abstained: bool = Field(description="Nothing in the bank seems to support the question.")
    nearest: list[Nearest] | None = sparse("If it abstained: the best hits, which most likely are about other things.")


class BlockRequest(BankRequest):
    op: Literal["get", "set", "append", "replace", "delete"] = "get"
    name: Label | None = Field(default=None, description="Without it, `get` gives every block.")
    text: str | None = Field(
        default=None, max_length=100_000, description="To set, to add as a line, or to put for `old`."
    )
    old: str | None = Field(default=None, min_length=1, max_length=100_000, description="It must occur exactly once.")
    size: int | None = Field(default=None, ge=1, le=100_000, description="For `set`: the most characters it may hold.")

    @model_validator(mode="after")
    def _fits_its_op(self) -> Self:
        needs = {"get": (), "delete": ("name",), "replace": ("name", "text", "old")}.get(self.op, ("name", "text"))
        given = {field for field in ("name", "text", "old", "size") if getattr(self, field) is not None}
        if lacking := [field for field in needs if field not in given]:
            raise ValueError(f"`{self.op}` needs `{lacking[0]}`")
        if extra := sorted(given - {"name", *needs, *(["size"] if self.op == "set" else [])}):
            raise ValueError(f"`{self.op}` takes no `{extra[0]}`")
        return self


class Block(BaseModel):
    id: str
    name: str
    text: str
    size: int = Field(description="The most characters that it may hold.")
    version: int


class BlockReply(Written):
    blocks: list[Block]

"""The tools. Each description is what an agent reads to choose one."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

from wakeline.shapes import assisted, memory, upkeep
from wakeline.shapes.aggregate import AggregateReply, AggregateRequest
from wakeline.shapes.common import Arguments
from wakeline.shapes.describe import DescribeReply, DescribeRequest
from wakeline.shapes.filter import FilterReply, FilterRequest
from wakeline.shapes.get import GetReply, GetRequest
from wakeline.shapes.history import HistoryReply, HistoryRequest
from wakeline.shapes.pushes import PushReply, PutRequest, RemoveRequest
from wakeline.shapes.related import RelatedReply, RelatedRequest
from wakeline.shapes.search import SearchReply, SearchRequest


@dataclass(frozen=True)
class Tool:
    name: str
    request: type[Arguments]
    reply: type[BaseModel]
    description: str
    example: dict[str, Any]
    scope: Literal["read", "write"] = "read"
    """The least that a caller needs."""


_TOOLS = (
    Tool(
        "describe",
        DescribeRequest,
        DescribeReply,
        "What the index holds: collections, columns, sample values, foreign keys and example calls. Call it first.",
        {},
    ),
    Tool(
        "search",
        SearchRequest,
        SearchReply,
        "Find rows and documents by words and meaning, in Korean or English, each with its best passage. "
        "For exact lists, counts or rankings by a column, use filter or aggregate.",
        {"query": "무선 키보드", "limit": 5},
    ),
    Tool(
        "get",
        GetRequest,
        GetReply,
        "Read records by id, key or name. Read a long document by `query`, by `page`, or on through `cursor`.",
        {"collection": "products", "key": {"id": 7}},
    ),
    Tool(
        "filter",
        FilterRequest,
        FilterReply,
        "List exactly the records that pass conditions, sorted, with their total. "
        "A column may pass through foreign keys: `customer_id.country`.",
        {"collection": "products", "where": [{"column": "price", "op": "<", "value": 50}]},
    ),
    Tool(
        "aggregate",
        AggregateRequest,
        AggregateReply,
        "Exact counts, sums, means and extremes, by columns or date buckets, as SQL would give them. "
        "A column may pass through foreign keys: `customer_id.country`.",
        {"collection": "orders", "group_by": ["status"], "metrics": [{"fn": "sum", "column": "total"}]},
    ),
    Tool(
        "related",
        RelatedRequest,
        RelatedReply,
        "The records linked to one or many: what they refer to, what refers to them, and across link tables.",
        {"id": "products/7", "collections": ["reviews"]},
    ),
    Tool(
        "history",
        HistoryRequest,
        HistoryReply,
        "Every version of a record, even a deleted one, or a collection's changes between two times: "
        "what changed, when, and in which transaction.",
        {"id": "products/7"},
    ),
)
_WRITE_TOOLS = (
    Tool(
        "put",
        PutRequest,
        PushReply,
        "Store whole rows, or a text document, replacing those of the same key or path. No source database is changed. "
        "To read them back, give the reply's `position` as `after`.",
        {"collection": "notes", "path": "hr/leave", "text": "Fifteen days a year."},
        "write",
    ),
    Tool(
        "remove",
        RemoveRequest,
        PushReply,
        "Take out a row or a document that `put` stored, by its id.",
        {"id": "pushed.notes/hr/leave"},
        "write",
    ),
)
_MEMORY_TOOLS = (
    Tool(
        "remember",
        memory.RememberRequest,
        memory.RememberReply,
        "Keep a fact, decision, preference or gotcha for later, as one statement that stands by itself. "
        "Give a `name` to what may change, and write that name again to correct it.",
        {"name": "test-runner", "kind": "decision", "text": "Tests run with pytest.", "said_by": "user"},
        "write",
    ),
    Tool(
        "remember_many",
        memory.RememberManyRequest,
        memory.RememberManyReply,
        "As `remember`, for up to 1,000 memories in order. All are stored, or none.",
        {"memories": [{"text": "Releases go out on Tuesdays."}]},
        "write",
    ),
    Tool(
        "recall",
        memory.RecallRequest,
        memory.RecallReply,
        "What has been remembered about a question, in Korean or English. If it `abstained`, nothing seems known. "
        "Do not rely on a result that is `stale`.",
        {"query": "how do we run tests"},
    ),
    Tool(
        "forget",
        memory.ForgetRequest,
        memory.ForgetReply,
        "Retract a memory that is wrong or unwanted. Its trail is kept, and `reinstate` brings it back.",
        {"name": "test-runner", "reason": "The project has been archived."},
        "write",
    ),
    Tool(
        "block",
        memory.BlockRequest,
        memory.BlockReply,
        "Get, set, append to, replace in or delete a core block: short named text that belongs in every prompt.",
        {"op": "append", "name": "user", "text": "Prefers answers in Korean."},
    ),
    Tool(
        "feedback",
        upkeep.FeedbackRequest,
        upkeep.FeedbackReply,
        "After a task, say which memories or other records helped and which did not. "
        "It moves their rank a little, and ties together those that helped together.",
        {"helpful": ["pushed.memory.default/test-runner", "products/7"]},
        "write",
    ),
    Tool(
        "consolidate",
        upkeep.ConsolidateRequest,
        upkeep.ConsolidateReply,
        "Merge a bank's duplicates, with their links, and retire what has expired or is unused, all as new versions.",
        {"dry_run": True},
        "write",
    ),
    Tool(
        "offload",
        assisted.OffloadRequest,
        assisted.OffloadReply,
        "Keep old messages as one searchable summary, before they leave the context. The messages are not stored.",
        {"conversation": "c1", "messages": [{"role": "user", "content": "We chose Postgres 17 for billing."}]},
        "write",
    ),
    Tool(
        "extract",
        assisted.ExtractRequest,
        assisted.ExtractReply,
        "At the end of a turn, have the service's LLM save the facts in its messages that the bank lacks. "
        "If its `state` is off, use `remember`.",
        {"conversation": "c1", "messages": [{"role": "user", "content": "I have moved to Busan."}]},
        "write",
    ),
)
ASK = Tool(
    "ask",
    assisted.AskRequest,
    assisted.AskReply,
    "Have the service's LLM answer a question with the read tools, citing records by id. "
    "With no LLM, or if it fails, the reply has search results instead.",
    {"question": "Which products cost under 50?"},
)
TOOLS = {tool.name: tool for tool in _TOOLS}
WRITE_TOOLS = {tool.name: tool for tool in _WRITE_TOOLS}
MEMORY_TOOLS = {tool.name: tool for tool in _MEMORY_TOOLS}
MEMORY_OVER_MCP = ("remember", "recall", "forget", "block", "feedback", "offload", "extract")
"""The rest are for a client's own code."""
EVERY_TOOL = TOOLS | WRITE_TOOLS | MEMORY_TOOLS | {ASK.name: ASK}

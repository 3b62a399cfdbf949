"""The tools as methods, over an index's folder or a running service."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypeVar, cast

from pydantic import BaseModel

from wakeline.shapes import assisted, memory, upkeep
from wakeline.shapes.aggregate import AggregateReply, AggregateRequest
from wakeline.shapes.describe import DescribeReply, DescribeRequest
from wakeline.shapes.filter import FilterReply, FilterRequest
from wakeline.shapes.get import GetReply, GetRequest
from wakeline.shapes.history import HistoryReply, HistoryRequest
from wakeline.shapes.parsing import parsed
from wakeline.shapes.plain import plain
from wakeline.shapes.pushes import PushReply, PutRequest, RemoveRequest
from wakeline.shapes.related import RelatedReply, RelatedRequest
from wakeline.shapes.search import SearchReply, SearchRequest
from wakeline.shapes.tools import EVERY_TOOL

P = ParamSpec("P")
R = TypeVar("R", bound=BaseModel)


class Backend(Protocol):
    def call(self, tool: str, request: BaseModel, reply: type[R]) -> R: ...
    def close(self) -> None: ...


def _method(request: Callable[P, BaseModel], reply: type[R]) -> Callable[Concatenate["Client", P], R]:
    """To a type checker and an editor, its arguments are the request's fields."""
    (tool,) = (tool for tool in EVERY_TOOL.values() if tool.request is cast(object, request))

    def method(client: "Client", /, **arguments: Any) -> R:
        return client._backend.call(tool.name, parsed(tool.request, plain(arguments), tool.example), reply)

    method.__name__, method.__qualname__, method.__doc__ = tool.name, f"Client.{tool.name}", tool.description
    return cast(Callable[Concatenate["Client", P], R], method)


class Client:
    """Made by `wakeline.open` or `wakeline.connect`. Threads may share one."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    describe = _method(DescribeRequest, DescribeReply)
    search = _method(SearchRequest, SearchReply)
    get = _method(GetRequest, GetReply)
    filter = _method(FilterRequest, FilterReply)
    aggregate = _method(AggregateRequest, AggregateReply)
    related = _method(RelatedRequest, RelatedReply)
    history = _method(HistoryRequest, HistoryReply)
    put = _method(PutRequest, PushReply)
    remove = _method(RemoveRequest, PushReply)
    remember = _method(memory.RememberRequest, memory.RememberReply)
    remember_many = _method(memory.RememberManyRequest, memory.RememberManyReply)
    recall = _method(memory.RecallRequest, memory.RecallReply)
    forget = _method(memory.ForgetRequest, memory.ForgetReply)
    block = _method(memory.BlockRequest, memory.BlockReply)
    feedback = _method(upkeep.FeedbackRequest, upkeep.FeedbackReply)
    consolidate = _method(upkeep.ConsolidateRequest, upkeep.ConsolidateReply)
    offload = _method(assisted.OffloadRequest, assisted.OffloadReply)
    extract = _method(assisted.ExtractRequest, assisted.ExtractReply)
    ask = _method(assisted.AskRequest, assisted.AskReply)

    def close(self) -> None:
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def open(
    index: str | PathLike[str] | None = None,
    *,
    config: str | PathLike[str] | None = None,
    token_name: str | None = None,
) -> Client:
    """Read an index in this process, while another may write it. The defaults are those of the command line.

    `token_name` keeps the client to the scopes and limits of that token of the config.
    """
    from wakeline.api.embedded import Embedded

    return Client(
        Embedded(None if index is None else Path(index), None if config is None else Path(config), token_name)
    )


def connect(url: str = "http://127.0.0.1:8750", *, token: str | None = None, timeout: float = 60) -> Client:
    """Call a running service. `timeout` is in seconds, on top of any wait for `after`."""
    from wakeline.api.remote import Remote

    return Client(Remote(url, token, timeout))

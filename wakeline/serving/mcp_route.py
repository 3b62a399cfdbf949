"""`POST /mcp`: streamable HTTP, with no sessions, so that each request's own token decides."""

from importlib import import_module

from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from wakeline.serving.access import Grant
from wakeline.serving.answering import Answering
from wakeline.serving.bodies import TOOL_MEGABYTES


class McpRoute:
    def __init__(self, answering: Answering, *, writes: bool = False, memory: bool = False) -> None:
        self._memory = memory
        self._answering, self._writes, self._is_imported = answering, writes, False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._is_imported:  # The SDK takes a second to import, which should hold up no one else.
            self._is_imported = bool(await run_in_threadpool(import_module, "wakeline.serving.mcp_server"))
        from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

        from wakeline.serving.mcp_server import mcp_server

        grant: Grant = scope["auth"]

        async def answer(tool: str, arguments: object, max_chars: int) -> str:
            return await self._answering.call(tool, arguments, grant, max_chars)

        server = mcp_server(
            answer, grant.token.scopes if grant.token else ["admin"], writes=self._writes, memory=self._memory
        )
        manager = StreamableHTTPSessionManager(
            server, json_response=True, stateless=True, max_request_body_size=TOOL_MEGABYTES << 20
        )
        async with manager.run():
            await manager.handle_request(scope, receive, send)

"""`POST /v1/TOOL`"""

from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from starlette.routing import Route

from wakeline.domain.values import to_json
from wakeline.serving.answering import Answering
from wakeline.serving.bodies import call_body, decoded
from wakeline.serving.guard import grant_of
from wakeline.shapes.common import MOST_CHARS
from wakeline.shapes.tools import EVERY_TOOL, Tool


def tool_routes(answering: Answering) -> list[Route]:
    """Starlette's own, which cost less than FastAPI's. openapi.py describes them."""

    def route(tool: Tool) -> Callable[[Request], Awaitable[Response]]:
        async def answer(request: Request) -> Response:
            grant = grant_of(request, tool.scope)
            arguments = decoded(await call_body(request), f"A call looks like {to_json(tool.example)}.")
            return Response(
                await answering.call(tool.name, arguments, grant, MOST_CHARS), media_type="application/json"
            )

        return answer

    return [Route(f"/v1/{tool.name}", route(tool), methods=["POST"]) for tool in EVERY_TOOL.values()]

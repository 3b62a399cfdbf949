"""The HTTP application."""

import threading
from functools import cache
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import PlainTextResponse
from starlette.routing import Route

from wakeline.domain.errors import WakelineError
from wakeline.domain.pushes import FileReader
from wakeline.index.activity import read_activity
from wakeline.serving.answering import Answering
from wakeline.serving.console import console_routes
from wakeline.serving.guard import Guard, grant_of
from wakeline.serving.http_errors import explain, refusal
from wakeline.serving.mcp_route import McpRoute
from wakeline.serving.openapi import openapi
from wakeline.serving.record_routes import record_routes
from wakeline.serving.reject_routes import reject_routes
from wakeline.serving.service import Service
from wakeline.serving.status import Status, read_status
from wakeline.serving.tool_routes import tool_routes


class Health(BaseModel):
    ok: bool = True


def make_app(service: Service, reader: FileReader | None = None) -> FastAPI:
    """Without `reader`, files cannot be scanned for secrets, and so are refused."""
    folder, config = service.folder, service.config
    # The documentation pages are off, as they load scripts from other sites.
    app = FastAPI(title="wakeline", version=version("wakeline"), docs_url=None, redoc_url=None, redirect_slashes=False)
    app.openapi = cache(lambda: openapi(app, needs_token=bool(config.tokens)))  # type: ignore[method-assign]
    answering = Answering(service, reader)
    app.state.desk = answering.desk
    app.router.routes += tool_routes(answering)
    app.include_router(record_routes(answering, config))
    app.include_router(reject_routes(folder))
    app.router.routes.append(Route("/mcp", McpRoute(answering, writes=config.mcp.writes)))
    app.router.routes.append(Route("/mcp/memory", McpRoute(answering, memory=True)))
    app.router.routes += console_routes()

    @app.get("/v1/status", operation_id="status")
    def status(request: Request) -> Status:
        """Lag, counts, schema changes and errors. It needs the admin scope."""
        grant_of(request, "admin")
        return read_status(folder, service.readers.config)

    @app.get("/metrics", operation_id="metrics", response_class=PlainTextResponse)
    def metrics(request: Request) -> Response:
        """Each source's state and counts, and calls by tool, for Prometheus. It needs the admin scope."""
        grant_of(request, "admin")
        return Response(answering.metrics.text(), media_type="text/plain; version=0.0.4")

    @app.get("/healthz", operation_id="healthz")
    async def healthz() -> Health:
        """The process is up."""
        return Health()

    has_loaded = threading.Event()

    @app.get("/readyz", operation_id="readyz", response_model=Health)
    def readyz(request: Request) -> Health | Response:
        """Queries are answered and no source is stalled. Only the admin scope is told why not."""
        activity = read_activity(folder)
        stalled = [f"{name}: {s.message}" for name, s in activity.sources.items() if activity.is_stalled(name)]
        if has_loaded.is_set() or service.warm_up(0):
            has_loaded.set()  # A server that loads again after a `reindex` answers meanwhile.
        if not stalled and has_loaded.is_set():
            return Health()
        if not (request.auth and request.auth.has("admin")):
            return refusal(503, "not_ready", "The service is not ready.", ["A token with the admin scope is told why."])
        if stalled:
            return refusal(503, "stalled", "A source is stalled.", stalled)
        return refusal(503, "starting", "The embedding model is loading.")

    app.add_middleware(Guard, config=config)
    for kind in (Exception, WakelineError, HTTPException, ClientDisconnect):
        app.add_exception_handler(kind, explain)
    return app

"""MCP over standard input and output."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from mcp.server.stdio import stdio_server

from wakeline.config import Config
from wakeline.serving.mcp_server import mcp_server

if TYPE_CHECKING:
    from wakeline.serving.access import Grant
    from wakeline.serving.answering import Answering
    from wakeline.serving.service import Service


def serve_stdio(
    opener: Callable[[], "Service"], config: Config, token: str | None, stop: threading.Event, *, memory: bool = False
) -> None:
    """Until the input ends or `stop` is set. The index opens in the background, and the first call waits for it."""
    if token is not None and token not in config.tokens:
        _grant(config, token)  # It raises. Only then is it worth importing first.
    services: list[Service] = []
    ended: Future[None] = Future()

    def opened() -> tuple["Answering", "Grant"]:
        from wakeline.serving.answering import Answering

        services.append(opener())
        services[0].warm_up(0)
        return Answering(services[0]), _grant(config, token)

    async def session() -> None:
        # From here, whatever a library prints goes to standard error.
        async with stdio_server() as (reading, writing):
            opening = asyncio.wrap_future(background.submit(opened))
            background.submit(lambda: services[0].load_analyser() if services else None)

            async def answer(tool: str, arguments: object, max_chars: int) -> str:
                answering, grant = await asyncio.shield(opening)
                return await answering.call(tool, arguments, grant, max_chars)

            scopes = ["admin"] if token is None else config.tokens[token].scopes
            server = mcp_server(answer, scopes, writes=config.mcp.writes, memory=memory)
            await server.run(reading, writing, server.create_initialization_options())

    def run() -> None:
        try:
            ended.set_result(asyncio.run(session()))
        except Exception as error:  # noqa: BLE001 - The main thread raises it.
            ended.set_exception(error)
        stop.set()

    background = ThreadPoolExecutor(1)
    # In a thread, as a read of the input cannot be interrupted.
    threading.Thread(target=run, name="mcp", daemon=True).start()
    while not stop.wait(1):  # Once Polars is loaded, Ctrl-C does not interrupt an endless wait.
        pass
    background.shutdown(cancel_futures=True)
    for service in services:
        service.close()
    if ended.done():
        ended.result()


def _grant(config: Config, token: str | None) -> "Grant":
    from wakeline.serving.access import grant_named

    return grant_named(config, token)

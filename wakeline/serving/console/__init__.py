"""The console: static files that use the public API alone. They hold no data, so they need no token."""

from functools import partial
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    # The browser then refuses to fetch from elsewhere, and to turn any string into markup.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}

FILES = {"/": _STATIC / "index.html"} | {
    f"/console/{path.relative_to(_STATIC)}": path
    for path in _STATIC.rglob("*")
    if path.suffix in _TYPES and path.suffix != ".html"
}
"""By the path of their URL."""


def console_routes() -> list[Route]:
    return [Route(url, partial(_send, path), include_in_schema=False) for url, path in FILES.items()]


async def _send(path: Path, _: Request) -> Response:
    return FileResponse(path, headers=_HEADERS, media_type=_TYPES[path.suffix])

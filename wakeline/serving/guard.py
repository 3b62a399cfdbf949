"""What every request passes first: the checks of its Host, its Origin and its token."""

import ipaddress
import re

from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from wakeline.config import Config, tokens
from wakeline.config.addresses import listen_address
from wakeline.domain.errors import UsageError
from wakeline.serving import console
from wakeline.serving.access import Grant, grant_for
from wakeline.serving.http_errors import explain

OPEN_PATHS = ("/healthz", "/readyz", "/openapi.json")
_HOST = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9_.-]+))(?::[0-9]{1,5})?")


class Guard:
    def __init__(self, app: ASGIApp, config: Config) -> None:
        self._app, self._config = app, config
        self._hosts = {"localhost", listen_address(config.listen)[0].lower(), *config.http.allowed_hosts}
        self._cors = CORSMiddleware(
            self._authenticated,
            allow_origins=config.http.allowed_origins,
            allow_methods=["GET", "POST", "PUT", "DELETE"],
            allow_headers=["*"],
            expose_headers=["WWW-Authenticate"],
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not self._is_known(host):
            cause, key = "This service does not answer to the name in the Host header.", "allowed_hosts"
        elif origin in self._config.http.allowed_origins:
            return await self._cors(scope, receive, send)
        elif origin in (None, f"http://{host}", f"https://{host}"):
            return await self._authenticated(scope, receive, send)
        else:
            cause, key = "This service does not answer the site in the Origin header.", "allowed_origins"
        refusal = UsageError(cause, f"If it should, add it to `{key}` under [http].", code="forbidden")
        return await explain(None, refusal)(scope, receive, send)

    async def _authenticated(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Before routing, so that a new route is closed unless it is listed as open."""
        kind, _, secret = Headers(scope=scope).get("authorization", "").partition(" ")
        try:
            scope["auth"] = grant_for(self._config, secret.strip() if kind.lower() == "bearer" else None)
        except UsageError as error:
            if scope["path"] not in OPEN_PATHS and scope["path"] not in console.FILES:
                return await explain(None, error)(scope, receive, send)
            scope["auth"] = None
        return await self._app(scope, receive, send)

    def _is_known(self, host: str) -> bool:
        """A web page can have its own name resolve to this machine. It cannot do that with an IP address."""
        if not (parts := _HOST.fullmatch(host)):
            return False
        name = (parts["ipv6"] or parts["name"]).removesuffix(".")
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return name in self._hosts or "*" in self._hosts
        return True


def grant_of(request: Request, needed: tokens.Scope) -> Grant:
    grant: Grant = request.auth
    grant.require(needed)
    return grant

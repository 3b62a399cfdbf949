"""The [http] and [mcp] sections. docs/operations/access.md describes them."""

import re
from typing import Annotated

from pydantic import AfterValidator

from wakeline.config.base import Section

_NAME = r"[a-z0-9_-]+(?:\.[a-z0-9_-]+)*"
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def _host(name: str) -> str:
    if name != "*" and not re.fullmatch(_NAME, name := name.lower()):
        raise ValueError('write a host\'s name in ASCII, with no scheme or port, such as "search.example.com", or "*"')
    return name


def _origin(origin: str) -> str:
    """As a browser spells it."""
    origin = origin.lower().removesuffix("/")
    if not (parts := re.fullmatch(rf"([a-z][a-z0-9+.-]*)://(?:{_NAME}|\[[0-9a-f:.]+\])(?::[0-9]{{1,5}})?", origin)):
        raise ValueError('write a scheme, a host and any port, with no path or wildcard, such as "https://example.com"')
    return origin.removesuffix(_DEFAULT_PORTS.get(parts[1], ""))


class HttpConfig(Section):
    allowed_hosts: list[Annotated[str, AfterValidator(_host)]] = []
    allowed_origins: list[Annotated[str, AfterValidator(_origin)]] = []


class McpConfig(Section):
    writes: bool = False

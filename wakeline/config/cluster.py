"""The [cluster] section. docs/operations/workers.md describes it."""

from typing import Annotated

from pydantic import AfterValidator

from wakeline.config.addresses import listen_address
from wakeline.config.base import Section
from wakeline.domain.errors import UsageError


def _address(text: str) -> str:
    try:
        host, port = listen_address(text)
    except UsageError:
        host, port = "", 0
    if not port or not host.strip("0.:"):
        raise ValueError('write the HOST:PORT at which the other hosts find it, such as "ingest-1.internal:8760"')
    return text


def _addresses(addresses: list[str]) -> list[str]:
    if len(addresses) == 1:
        raise ValueError("list the writer's address, and then at least one other")
    if len(set(addresses)) < len(addresses):
        raise ValueError("each worker needs an address of its own")
    return addresses


class ClusterConfig(Section):
    addresses: Annotated[list[Annotated[str, AfterValidator(_address)]], AfterValidator(_addresses)] = []
    """Of each worker, by its number. The first is on the writer's host."""

"""The [storage] section. docs/operations/replicas.md describes it."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field, SecretStr

from wakeline.config.base import HttpUrl, Section

_URL = re.compile(r"s3://[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](/[\w=-][\w.=-]*)*", re.ASCII)
_ENDPOINT = re.compile(r"https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]{1,5})?", re.ASCII)


def _url(url: str) -> str:
    if not _URL.fullmatch(url := url.rstrip("/")):
        raise ValueError("write s3://BUCKET/FOLDER, in letters, digits, dots, hyphens and underscores")
    return url


def _endpoint(url: str) -> str:
    if not _ENDPOINT.fullmatch(url):
        raise ValueError("write only the server's address, such as https://s3.internal:9000")
    return url


def _key(key: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", key.get_secret_value()):
        raise ValueError("it is empty, or holds a space, a line break or a letter that no key has")
    return key


class StorageConfig(Section):
    url: Annotated[str, AfterValidator(_url)]
    endpoint: Annotated[HttpUrl, AfterValidator(_endpoint)] | None = None
    region: str = Field(default="us-east-1", pattern=r"^[A-Za-z0-9_-]+$")
    access_key: Annotated[SecretStr, Field(strict=False), AfterValidator(_key)]
    secret_key: Annotated[SecretStr, Field(strict=False), AfterValidator(_key)]

"""The [tokens] sections. docs/operations/access.md says what each limit means."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from wakeline.config.base import Section
from wakeline.shapes.where import Where

Scope = Literal["read", "write", "admin"]
_SHORTEST_SECRET = 16


def _secret(secret: SecretStr) -> SecretStr:
    text = secret.get_secret_value()
    if len(text) < _SHORTEST_SECRET or not all("!" <= letter <= "~" for letter in text):
        raise ValueError(
            f"it needs {_SHORTEST_SECRET} or more ASCII characters and no space; try `openssl rand -hex 24`"
        )
    return secret


class TokenTableConfig(Section):
    columns: list[str] | None = None
    exclude: list[str] = []
    where: Where | None = None
    """In place of the token's own."""


class TokenConfig(Section):
    secret: Annotated[SecretStr, Field(strict=False), AfterValidator(_secret)]
    scopes: list[Scope] = Field(default=["read"], min_length=1)
    collections: list[str] | None = None
    where: Where = []
    tables: dict[str, TokenTableConfig] = {}

    @property
    def is_limited(self) -> bool:
        return self.collections is not None or bool(self.where or self.tables)

    @model_validator(mode="after")
    def _an_admin_sees_all(self) -> Self:
        if "admin" in self.scopes and self.is_limited:
            raise ValueError("a token with the admin scope sees the whole index, so it cannot have limits")
        return self

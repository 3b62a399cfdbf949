"""The [secrets] section. docs/operations/access.md describes it."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator

from wakeline.config.base import Section
from wakeline.domain.secrets.patterns import Pattern
from wakeline.domain.secrets.scanner import KIND, Scanner


def _kind(name: str) -> str:
    if not re.fullmatch(KIND, name):
        raise ValueError("a pattern's name may hold up to 60 letters, digits, spaces, '_' and '-'")
    return name


def _pattern(source: str) -> str:
    if Pattern(source).is_in(""):
        raise ValueError("it matches empty text, and so everything; write + for *")
    return source


_Pattern = Annotated[str, AfterValidator(_pattern)]


class SecretsConfig(Section):
    action: Literal["block", "redact", "off"] = "block"
    patterns: dict[Annotated[str, AfterValidator(_kind)], _Pattern] = {}
    allow: list[_Pattern] = []

    def scanner(self) -> Scanner:
        return Scanner(self.patterns, self.allow)

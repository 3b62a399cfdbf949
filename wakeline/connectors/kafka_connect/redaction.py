"""Keep a connector's secrets out of everything that is shown."""

import re
from collections.abc import Mapping

from wakeline.config.addresses import MASK, without_url_passwords

_SECRET_KEY = re.compile(r"password|secret|token|jaas|user\.info|credentials$|(keystore|access|api|private)\.key", re.I)
_REFERENCE = re.compile(r"\$\{[\w.-]+:[^}]+\}")


def is_reference(value: str) -> bool:
    """Whether Kafka Connect looks the value up in a config provider, as with `${env:NAME}`."""
    return _REFERENCE.fullmatch(value) is not None


def masked(settings: Mapping[str, str]) -> dict[str, str]:
    return {key: MASK if _is_secret(key, value) else without_url_passwords(value) for key, value in settings.items()}


def scrubbed(text: str, settings: Mapping[str, str]) -> str:
    """A message from Kafka Connect, which may quote any setting, without the secret ones."""
    for secret in sorted((value for key, value in settings.items() if _is_secret(key, value)), key=len, reverse=True):
        text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", MASK, text)
    return without_url_passwords(text)


def _is_secret(key: str, value: str) -> bool:
    return bool(value and _SECRET_KEY.search(key)) and not is_reference(value)

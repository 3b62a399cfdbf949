"""Source URLs and listening addresses. A URL may hold a password, so no message repeats one."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from wakeline.domain.errors import UsageError

_KAFKA_FORM = "Write kafka://HOST:PORT/TOPIC_PREFIX, with commas between several brokers."
_KAFKA_URL = re.compile(r"kafka://(?:(?P<user>[^:/]*):(?P<password>.*)@)?(?P<brokers>[^/@]+)/(?P<prefix>[^/]*)/?")
_HOST_PORT = re.compile(r"(?P<host>\[[0-9A-Fa-f:.]+\]|[\w.-]+)(?::(?P<port>[0-9]{1,5}))?")
_URL_PASSWORD = re.compile(r"(://?[^/\s:@]*:)\S+@")  # A URL taken for a path has lost a slash.
MASK = "********"
SOURCE_NAME = re.compile(r"[\w-]+(?:\.[\w-]+)*")


@dataclass(frozen=True)
class KafkaAddress:
    brokers: tuple[str, ...]
    prefix: str
    user: str | None = None
    password: str | None = field(default=None, repr=False)


def kafka_address(url: str) -> KafkaAddress:
    parts = _KAFKA_URL.fullmatch(url)
    if not parts or not SOURCE_NAME.fullmatch(prefix := parts["prefix"].removesuffix(".")):
        raise UsageError("The Kafka URL has no valid topic prefix.", _KAFKA_FORM)
    brokers = []
    for broker in parts["brokers"].split(","):
        address = _HOST_PORT.fullmatch(broker)
        if not address or not 0 < (port := int(address["port"] or 9092)) < 65536:
            raise UsageError("The Kafka URL has no valid HOST:PORT.", _KAFKA_FORM)
        brokers.append(f"{address['host']}:{port}")
    if parts["user"] is None:
        return KafkaAddress(tuple(brokers), prefix)
    return KafkaAddress(tuple(brokers), prefix, unquote(parts["user"]), unquote(parts["password"]))


def listen_address(text: str) -> tuple[str, int]:
    address = _HOST_PORT.fullmatch(text)
    if not address or not address["port"] or int(address["port"]) > 65535:
        raise UsageError(f"{text!r} is not an address to listen on.", "Write HOST:PORT, such as 127.0.0.1:8750.")
    return address["host"].strip("[]"), int(address["port"])


def without_url_passwords(text: str) -> str:
    """For any text that is shown, which may quote several URLs."""
    return _URL_PASSWORD.sub(rf"\1{MASK}@", text)


def without_credentials(url: str) -> str:
    return re.sub(r"(?<=://).*@", "", url).partition("?")[0]

"""kafka-python's clients, made from a source's settings, with failures that say what went wrong."""

import logging
import ssl
from pathlib import Path
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer
from kafka.errors import AuthorizationError, CorruptRecordError, KafkaConfigurationError, KafkaError

from wakeline.config import SourceConfig
from wakeline.domain.errors import Unavailable, UsageError, WakelineError
from wakeline.domain.names import choose_from

_HELD_BYTES = 64 << 20
_SETTINGS: dict[str, type | tuple[str, ...]] = {
    "security_protocol": ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"),
    "sasl_mechanism": ("PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "GSSAPI", "AWS_MSK_IAM"),
    "sasl_plain_username": str,
    "sasl_plain_password": str,
    "sasl_kerberos_name": str,
    "sasl_kerberos_service_name": str,
    "sasl_kerberos_domain_name": str,
    "ssl_cafile": Path,
    "ssl_certfile": Path,
    "ssl_keyfile": Path,
    "ssl_crlfile": Path,
    "ssl_password": str,
    "ssl_check_hostname": bool,
    "client_id": str,
    "proxy_url": str,
    "bootstrap_timeout_ms": int,
    "request_timeout_ms": int,
}


def client_settings(name: str, source: SourceConfig) -> dict[str, Any]:
    address = source.address
    settings: dict[str, Any] = {"client_id": f"wakeline-{name}", "bootstrap_timeout_ms": 5000}
    if address.user is not None:
        settings |= {"security_protocol": "SASL_PLAINTEXT", "sasl_mechanism": "PLAIN"}
        settings |= {"sasl_plain_username": address.user, "sasl_plain_password": address.password}
    for key, value in source.kafka.items():
        _check(f"sources.{name}.kafka", key, value)
        settings[key] = value
    if str(settings.get("security_protocol")).startswith("SASL"):
        with_password = str(settings.get("sasl_mechanism")).startswith(("PLAIN", "SCRAM"))
        for key in ["sasl_mechanism", *(["sasl_plain_username", "sasl_plain_password"] if with_password else [])]:
            if key not in settings:
                raise UsageError(f"sources.{name}.kafka: SASL needs `{key}`.", "Add it.")
    return settings | {"bootstrap_servers": list(address.brokers), "reconnect_backoff_max_ms": 1000}


def _check(section: str, key: str, value: object) -> None:
    if (wanted := _SETTINGS.get(key)) is None:
        raise UsageError(f"{section}: unknown key {key!r}.", choose_from(key, _SETTINGS))
    if isinstance(wanted, tuple):
        if value not in wanted:
            raise UsageError(f"{section}.{key} is not valid.", choose_from(str(value), wanted))
    elif wanted is Path:
        if not Path(str(value)).is_file():
            raise UsageError(f"{section}.{key} names no file.", "Check the path.")
    elif type(value) is not wanted:
        raise UsageError(f"{section}.{key} should be of type {wanted.__name__}.", "Correct it in the config.")


class _Diagnosis(logging.Handler):
    """kafka-python raises the same time-out whatever kept it from connecting, and only logs the reason."""

    def __init__(self, client_id: str) -> None:
        super().__init__(logging.WARNING)
        self._thread = f"kafka-io-{client_id}"
        self.remedy = "Check that the broker is running, its address, and `security_protocol`."

    def emit(self, record: logging.LogRecord) -> None:
        text = record.getMessage() if record.threadName == self._thread else ""
        if "SaslAuthenticationFailed" in text or "UnsupportedSaslMechanism" in text:
            self.remedy = "It refused the login. Check `sasl_mechanism`, the user name and the password."
        elif "CERTIFICATE_VERIFY_FAILED" in text:
            self.remedy = "Its certificate could not be verified. Check `ssl_cafile` and the host's name."


def _open(client_class: Any, settings: dict[str, Any]) -> Any:
    diagnosis, logger = _Diagnosis(settings["client_id"]), logging.getLogger("kafka")
    logger.propagate = False  # It repeats each failure many times a second. Ours are in `status`.
    logger.addHandler(diagnosis)
    client = client_class.__new__(client_class)
    try:
        client.__init__(**settings)
    except (KafkaError, OSError, ValueError) as error:
        if hasattr(client, "_net"):  # A client that fails to start leaves its thread running.
            release(client)
        if isinstance(error, KafkaConfigurationError | ssl.SSLError | ValueError):
            cause = f"The Kafka client refuses its settings ({type(error).__name__})."
            raise UsageError(cause, "Check the source's [kafka] section, and the files that it names.") from None
        raise Unavailable(f"Cannot connect to Kafka at {_brokers(settings)}.", diagnosis.remedy) from None
    finally:
        logger.removeHandler(diagnosis)
        logger.handlers = logger.handlers or [logging.NullHandler()]
    return client


def open_admin(settings: dict[str, Any]) -> Any:
    return _open(KafkaAdminClient, settings)


def capacity_for(partitions: int) -> int:
    """How many bytes of each partition to fetch and hold, so that many partitions do not fill the memory."""
    return max(64 << 10, min(4 << 20, _HELD_BYTES // partitions))


def open_consumer(settings: dict[str, Any], partition_bytes: int) -> Any:
    """It belongs to no group: the log says where to resume."""
    reading = {
        "enable_auto_commit": False,
        "auto_offset_reset": "none",
        "allow_auto_create_topics": False,
        "isolation_level": "read_committed",
        "metrics_enabled": False,
        "max_partition_fetch_bytes": partition_bytes,
    }
    return _open(KafkaConsumer, settings | reading)


def release(client: Any) -> None:
    client._client.close()
    client._net.stop()


def explained(error: KafkaError, settings: dict[str, Any]) -> WakelineError:
    if isinstance(error, CorruptRecordError):
        return Unavailable("Kafka sent a record that fails its checksum.", "Check the broker's disks.")
    if isinstance(error, AuthorizationError):
        return Unavailable(
            f"Kafka at {_brokers(settings)} denies access ({type(error).__name__}).",
            "Grant this user READ and DESCRIBE on the topics.",
        )
    return Unavailable(f"Kafka at {_brokers(settings)} failed: {type(error).__name__}.", "Check that it is running.")


def _brokers(settings: dict[str, Any]) -> str:
    return ",".join(settings["bootstrap_servers"])

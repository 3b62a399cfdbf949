"""Register Debezium connectors, and read their state, through the REST API of Kafka Connect 3.5 or later."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self
from urllib.parse import quote

import httpx

from wakeline.config.addresses import without_url_passwords
from wakeline.connectors.kafka_connect.redaction import scrubbed
from wakeline.domain.errors import Unavailable, UsageError, WakelineError

Outcome = Literal["created", "updated", "restarted", "unchanged"]

_POLL_SECONDS = 0.1
# A task reports that it runs before it first reads a table, which is when a missing privilege shows.
_SETTLE_SECONDS = 2.0
_URL_REMEDY = "Give the address of Kafka Connect's REST API with --connect-url, such as http://127.0.0.1:8083."


@dataclass(frozen=True)
class ConnectorState:
    name: str
    prefix: str | None
    state: str
    """running, starting, paused, stopped or failed."""
    error: str | None
    """Why it failed, without secrets."""


class KafkaConnect:
    """`timeout` bounds each wait: for a reply, for a rebalance, for a connector to start."""

    def __init__(self, url: str, timeout: float = 90) -> None:
        self._timeout = timeout
        try:
            self._http = httpx.Client(base_url=url, timeout=timeout)
        except httpx.InvalidURL:
            raise UsageError("The Kafka Connect URL is malformed.", _URL_REMEDY) from None
        if self._http.base_url.scheme not in ("http", "https") or not self._http.base_url.host:
            raise UsageError("The Kafka Connect URL is malformed.", _URL_REMEDY)
        self._url = without_url_passwords(url)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def states(self) -> list[ConnectorState]:
        return [_state(name, entry) for name, entry in sorted(self._connectors().items())]

    def settings(self, name: str) -> dict[str, str] | None:
        """A connector's settings, secrets included."""
        entry = self._connectors().get(name)
        return dict(entry["info"]["config"]) if entry else None

    def register(self, settings: Mapping[str, str]) -> Outcome:
        """Make the connector run with these settings. One that already does is left alone; offsets are always kept."""
        name = settings["name"]
        path = f"/connectors/{quote(name, safe='')}"
        connectors = self._connectors()
        _refuse_clash(settings, {other: entry["info"]["config"] for other, entry in connectors.items()})
        existing = connectors.get(name)
        is_same = existing is not None and existing["info"]["config"] == settings
        if is_same and _state(name, connectors[name]).state == "running":
            return "unchanged"
        self._validate(settings)
        if existing is None:
            self._request("PUT", f"{path}/config", settings)
            return "created"
        # Stopping drops the old task's status, which would otherwise be mistaken for the new one's.
        self._request("PUT", f"{path}/stop")
        try:
            self._wait(lambda: self._is_stopped(name), f"The connector {name} did not stop")
            self._request("PUT", f"{path}/config", settings)
        finally:
            self._request("PUT", f"{path}/resume")
        return "restarted" if is_same else "updated"

    def settled(self, name: str) -> ConnectorState:
        """Wait until the connector has failed, or has kept running for a moment."""
        running_since: float | None = None
        state = ConnectorState(name, None, "starting", None)

        def has_settled() -> bool:
            nonlocal running_since, state
            state = next((each for each in self.states() if each.name == name), state)
            running_since = (running_since or time.monotonic()) if state.state == "running" else None
            return time.monotonic() - running_since >= _SETTLE_SECONDS if running_since else state.state == "failed"

        self._wait(has_settled, f"The connector {name} is registered but did not start")
        return state

    def _connectors(self) -> dict[str, Any]:
        connectors = self._request("GET", "/connectors?expand=status&expand=info")
        if not isinstance(connectors, dict) or not all(
            isinstance(e, dict) and "info" in e for e in connectors.values()
        ):
            raise UsageError(f"{self._url} does not answer as Kafka Connect does.", _URL_REMEDY)
        return connectors

    def _is_stopped(self, name: str) -> bool:
        status = self._connectors().get(name, {}).get("status")
        return bool(status and status["connector"]["state"] == "STOPPED" and not status["tasks"])

    def _validate(self, settings: Mapping[str, str]) -> None:
        plugin = settings["connector.class"]
        if plugin not in (each["class"] for each in self._request("GET", "/connector-plugins")):
            raise WakelineError(f"Kafka Connect has no {plugin}.", "Add Debezium's connector to its plugin.path.")
        report = self._request("PUT", f"/connector-plugins/{plugin}/config/validate", settings)
        faults = []
        for entry in report["configs"]:
            if (value := entry["value"]) and value["errors"]:
                faults.append(f"{value['name']}: {_sentence(' '.join(value['errors']))}")
        if faults:
            raise WakelineError(
                f"Kafka Connect refused the settings. {scrubbed(' '.join(faults), settings)}",
                "Correct the URL or --set. The database's address must be the one that Kafka Connect reaches it by.",
                code="connector_refused",
            )

    def _request(self, method: str, path: str, settings: Mapping[str, str] | None = None) -> Any:
        deadline = time.monotonic() + self._timeout
        try:
            # Connect answers 409 while its workers rebalance.
            while (reply := self._http.request(method, path, json=settings)).status_code == httpx.codes.CONFLICT:
                if time.monotonic() > deadline:
                    break
                time.sleep(_POLL_SECONDS)
        except httpx.RequestError as error:
            cause = f"Kafka Connect does not answer at {self._url}: {_sentence(str(error) or 'timed out')}"
            raise Unavailable(cause, f"Check that it is running. {_URL_REMEDY}") from None
        if reply.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            raise UsageError(f"{self._url} refused the login.", "Put it in --connect-url: https://USER:PASSWORD@HOST.")
        try:
            body = reply.json() if reply.content else None
        except ValueError:
            raise UsageError(f"{self._url} does not answer as Kafka Connect does.", _URL_REMEDY) from None
        if not reply.is_success:
            message = scrubbed(str(body.get("message", "")) if isinstance(body, dict) else "", settings or {})
            cause = f"{self._url} answered {reply.status_code} to {method} {path}. {message}".strip()
            raise WakelineError(cause, "Kafka Connect's log has more. `wakeline connect` shows its connectors.")
        return body

    def _wait(self, condition: Callable[[], bool], failure: str) -> None:
        deadline = time.monotonic() + self._timeout
        while not condition():
            if time.monotonic() > deadline:
                raise Unavailable(
                    f"{failure} within {self._timeout:g} s.",
                    "Kafka Connect's log says why. `wakeline connect` with no URL shows the state.",
                )
            time.sleep(_POLL_SECONDS)


def root_cause(trace: str) -> str:
    """The message of the innermost exception in a Java stack trace."""
    innermost = re.split(r"^Caused by: ", trace, flags=re.MULTILINE)[-1]
    message = " ".join(re.split(r"^\t", innermost, flags=re.MULTILINE)[0].split())
    return _sentence(re.sub(r"^([\w$]+(\.[\w$]+)+: )+", "", message))


def _state(name: str, entry: Mapping[str, Any]) -> ConnectorState:
    settings, status = entry["info"]["config"], entry.get("status")
    prefix = settings.get("topic.prefix")
    # The connector itself goes on "running" when its task has failed.
    parts = [status["connector"], *status["tasks"]] if status else []
    for part in parts:
        if part["state"] == "FAILED":
            return ConnectorState(name, prefix, "failed", scrubbed(root_cause(part.get("trace", "")), settings))
    states = [part["state"].lower() for part in parts]
    if states[1:] and set(states) == {"running"}:
        return ConnectorState(name, prefix, "running", None)
    return ConnectorState(name, prefix, states[0] if states[:1] in (["paused"], ["stopped"]) else "starting", None)


def _refuse_clash(settings: Mapping[str, str], registered: Mapping[str, Mapping[str, str]]) -> None:
    """Stored offsets and topics belong to one database. A new host or password is still that database."""
    for name, other in registered.items():
        if name == settings["name"]:
            identity = ("connector.class", "topic.prefix", "database.dbname", "database.include.list")
            if any(other.get(key) != settings.get(key) for key in identity):
                raise UsageError(f"The connector {name} already reads another database.", "Choose another --prefix.")
        elif other.get("topic.prefix") == settings["topic.prefix"]:
            raise UsageError(
                f"The connector {name} already writes to the topics under {settings['topic.prefix']}.",
                "Choose another --prefix.",
            )


def _sentence(text: str) -> str:
    return " ".join(text.split()).rstrip(".") + "."

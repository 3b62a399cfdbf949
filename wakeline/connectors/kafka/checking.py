"""`wakeline check` for a Kafka source."""

import json
import shlex
from collections.abc import Iterator, Mapping
from contextlib import closing
from urllib.parse import quote

from wakeline.config import SourceConfig
from wakeline.config.addresses import without_credentials
from wakeline.connectors.direct.engines import open_database
from wakeline.connectors.finding import Finding
from wakeline.connectors.kafka.watcher import Watcher
from wakeline.connectors.kafka_connect.audit import shortcomings
from wakeline.connectors.kafka_connect.rest import KafkaConnect


def check_kafka(name: str, source: SourceConfig) -> Iterator[Finding]:
    prefix = source.address.prefix
    with closing(Watcher(name, source)) as watcher:
        topics = {partition.topic for partition in watcher.survey().partitions}
    if topics:
        yield Finding("ok", f"Kafka answers. Topics under {prefix}: {len(topics)}.")
    else:
        yield Finding("warning", f"Kafka answers, and has no topic under {prefix}.", "wakeline connect DATABASE_URL")
    if source.connect_url:
        yield from _check_connector(prefix, source.connect_url)
    else:
        yield Finding(
            "warning", "The Debezium connector's settings were not checked.", "wakeline check --connect-url URL"
        )
    if source.catalog:
        with closing(open_database(source)) as database:
            count = sum(len(table.references) for table in database.tables())
        yield Finding("ok", f"The catalog answers. Foreign keys: {count}.")


def _check_connector(prefix: str, url: str) -> Iterator[Finding]:
    with KafkaConnect(url, timeout=20) as cluster:
        connectors = [
            (state, cluster.settings(state.name) or {}) for state in cluster.states() if state.prefix == prefix
        ]
    if not connectors:
        yield Finding("error", f"No connector has the topic prefix {prefix}.", "wakeline connect DATABASE_URL")
    for state, settings in connectors:
        address = f"{without_credentials(url)}/connectors/{quote(state.name, safe='')}"
        if state.state == "running":
            yield Finding("ok", f"The connector {state.name} is running.")
        else:
            verb = f"POST {shlex.quote(address + '/restart?includeTasks=true')}"
            verb = verb if state.error else f"PUT {shlex.quote(address + '/resume')}"
            message = f"The connector {state.name} is {state.state}. {state.error or ''}"
            yield Finding("error", message.strip(), f"curl -X {verb}")
        found = list(shortcomings(settings))
        for fault in found:
            yield Finding("warning", f"With its settings, {fault.effect}.", _patch(address, fault.mend))
        if not found:
            yield Finding("ok", "Its settings convey the database faithfully.")


def _patch(address: str, settings: Mapping[str, str]) -> str:
    body, target = shlex.quote(json.dumps(settings)), shlex.quote(f"{address}/config")
    return f"curl -X PATCH {target} -H 'Content-Type: application/json' -d {body}"

"""`wakeline connect`: register a Debezium connector, or show the registered ones."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from wakeline.domain.errors import UsageError, WakelineError

if TYPE_CHECKING:
    from wakeline.connectors.kafka_connect.rest import ConnectorState
    from wakeline.connectors.kafka_connect.settings import Database


def connect(
    database_url: Annotated[
        str | None,
        typer.Argument(metavar="DATABASE_URL", help="postgresql://… or mysql://…, as Kafka Connect reaches it."),
    ] = None,
    connect_url: Annotated[
        str, typer.Option(metavar="URL", help="Kafka Connect's REST API.")
    ] = "http://127.0.0.1:8083",
    prefix: Annotated[
        str | None, typer.Option(help="The topic prefix and the connector's name. By default, the database's name.")
    ] = None,
    kafka: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Kafka, as Kafka Connect reaches it. MySQL needs it.")
    ] = None,
    tables: Annotated[
        list[str] | None, typer.Option(metavar="TABLE,…", help="Capture only these tables. By default, all.")
    ] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Add or override a connector setting.")
    ] = None,
    timeout: Annotated[float, typer.Option(min=1, metavar="SECONDS", help="How long to wait for each step.")] = 90,
    print_only: Annotated[
        bool, typer.Option("--print", help="Print the settings, with passwords masked, and register nothing.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Report as JSON.")] = False,
) -> None:
    """Register or update a Debezium connector for a database. With no URL, show the connectors' state."""
    from wakeline.connectors.kafka_connect.redaction import masked
    from wakeline.connectors.kafka_connect.settings import connector_settings, parse_database_url

    if database_url is None:
        if prefix or kafka or tables or overrides or print_only:
            raise UsageError(
                "These options describe a database, and none was given.",
                "Add its URL: `wakeline connect postgresql://USER@HOST/DB`.",
            )
        _show(connect_url, timeout, as_json)
        return
    database = parse_database_url(database_url)
    names = [name.strip() for option in tables or () for name in option.split(",")]
    if not all(names):
        raise UsageError("--tables has an empty name.", "Write --tables products,sales.orders.")
    settings = connector_settings(database, prefix=prefix, kafka=kafka, tables=names, overrides=_pairs(overrides or ()))
    if print_only:
        typer.echo(json.dumps({"name": settings["name"], "config": masked(settings)}, ensure_ascii=False, indent=2))
    else:
        _register(database, settings, connect_url, kafka, timeout, as_json)


def _show(connect_url: str, timeout: float, as_json: bool) -> None:
    from wakeline.connectors.kafka_connect.rest import KafkaConnect

    with KafkaConnect(connect_url, timeout) as cluster:
        states = cluster.states()
    if as_json:
        typer.echo(json.dumps({"connectors": [asdict(state) for state in states]}, ensure_ascii=False))
    else:
        typer.echo("\n".join(map(_line, states)) or "No connectors. Register one with `wakeline connect DATABASE_URL`.")


def _register(
    database: "Database", settings: dict[str, str], connect_url: str, kafka: str | None, timeout: float, as_json: bool
) -> None:
    from rich.console import Console

    from wakeline.connectors.kafka_connect.preflight import preflight
    from wakeline.connectors.kafka_connect.rest import KafkaConnect

    name = settings["name"]
    with KafkaConnect(connect_url, timeout) as cluster:
        before = cluster.settings(name)
        findings = preflight(database, settings)
        warnings = findings.warnings + _table_list_warnings(before, settings)
        for warning in warnings:
            typer.echo(f"Warning: {warning}", err=True)
        with Console(stderr=True).status(f"Starting the connector {name}"):
            outcome = cluster.register(settings | findings.settings)
            state = cluster.settled(name)

    broker = kafka.split(",")[0] if kafka else "HOST:PORT"
    command = None if state.error else f"wakeline run kafka://{broker}/{state.prefix}"
    if as_json:
        report = {"connectors": [asdict(state)], "outcome": outcome, "warnings": warnings, "next": command}
        typer.echo(json.dumps(report, ensure_ascii=False))
    elif command:
        typer.echo(f"{_line(state)} ({outcome})\nNext, with Kafka's address as this machine reaches it:\n  {command}")
    if state.error:
        lost_kafka = "fetching topic metadata" in state.error
        first = "Check that Kafka Connect reaches Kafka at --kafka" if lost_kafka else "Put that right"
        raise WakelineError(
            f"The connector {name} failed: {state.error}",
            f"{first}, then run this command again to restart it.",
            code="connector_failed",
        )


def _table_list_warnings(before: Mapping[str, str] | None, settings: Mapping[str, str]) -> list[str]:
    old, new = (each.get("table.include.list") for each in (before or {}, settings))
    if not old or (new and set(new.split(",")) <= set(old.split(","))):
        return []
    return [
        "The added tables are streamed from now on, but the rows that they already hold are not read. "
        "To read everything, register the database under a new --prefix."
    ]


def _pairs(options: Sequence[str]) -> dict[str, str]:
    pairs = [option.partition("=") for option in options]
    if not all(key and equals for key, equals, _ in pairs):
        raise UsageError("--set needs KEY=VALUE.", "For example: --set snapshot.mode=no_data.")
    return {key: value for key, _, value in pairs}


def _line(state: "ConnectorState") -> str:
    return f"{state.name}: {state.state}" + (f": {state.error}" if state.error else "")

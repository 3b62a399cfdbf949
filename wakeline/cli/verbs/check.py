"""`wakeline check`"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from wakeline.cli import options
from wakeline.cli.terminal.output import counted, say, say_json
from wakeline.domain.errors import WakelineError

if TYPE_CHECKING:
    from wakeline.cli.workspace import Workspace
    from wakeline.config import SourceConfig
    from wakeline.connectors.finding import Finding

_CONFIG = "(config)"


def check(
    sources: options.Sources = None,
    connect_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Kafka Connect's REST API, to check a Debezium connector.")
    ] = None,
    config: options.ConfigFile = None,
    index: options.IndexDir = None,
    as_json: options.Json = False,
) -> None:
    """Test the config and the sources, and say what to fix. It changes nothing, and exits 1 if a run would fail."""
    from msgspec import to_builtins

    from wakeline.cli.workspace import Workspace
    from wakeline.connectors.finding import Finding

    workspace = Workspace(config, index)
    found: list[tuple[str, Finding]] = []
    for name, source in (chosen := workspace.config.chosen_sources(sources or [])).items():
        source = source.model_copy(update={"connect_url": connect_url.rstrip("/")}) if connect_url else source
        if not as_json:
            say(name)
        for finding in _findings(workspace, name, source):
            found.append((name, finding))
            if not as_json:
                say(f"  {finding.level:<8} {finding.message}")
                for line in (finding.fix or "").splitlines():
                    say(f"{'':13}{line}")
    for number, warning in enumerate(_config_warnings(workspace, chosen)):
        found.append((_CONFIG, Finding("warning", warning, None)))
        if not as_json:
            say(f"  warning  {warning}" if number else f"{_CONFIG}\n  warning  {warning}")
    errors, warnings = (sum(finding.level == level for _, finding in found) for level in ("error", "warning"))
    if as_json:
        say_json({"ok": not errors, "findings": [{"source": name, **to_builtins(finding)} for name, finding in found]})
    else:
        say(f"\n{counted(errors, 'error')}, {counted(warnings, 'warning')}.{'' if errors else ' Ready to run.'}")
    raise typer.Exit(1 if errors else 0)


def _config_warnings(workspace: "Workspace", chosen: Iterable[str]) -> list[str]:
    from wakeline.domain.pushes import PUSHED
    from wakeline.index.records.catalog import Catalog
    from wakeline.index.text.view import TextReader
    from wakeline.serving.config_warnings import access_warnings, config_warnings, reindex_warnings

    folder, config = workspace.folder, workspace.config
    expected = {*config.sources, *chosen, PUSHED}
    if not folder.exists():
        return config_warnings(Catalog(), config, expected)
    folder.manifest()
    warnings = config_warnings(Catalog.read(folder), config, expected) + access_warnings(folder, config)
    text, damage = TextReader(folder.text).snapshot_or_fault()
    return warnings + damage + reindex_warnings(folder, config, text.mark)


def _findings(workspace: "Workspace", name: str, source: "SourceConfig") -> Iterator["Finding"]:
    from wakeline.connectors.direct.checking import check_database
    from wakeline.connectors.direct.engines import server_name
    from wakeline.connectors.direct.plan import Planner
    from wakeline.connectors.finding import Finding
    from wakeline.connectors.folder.checking import check_folder
    from wakeline.connectors.kafka.checking import check_kafka

    try:
        if source.kind == "kafka":
            yield from check_kafka(name, source)
        elif source.kind == "folder":
            yield from check_folder(source, workspace.folder.path)
        else:
            planner = Planner(name, source, workspace.config.rules())
            yield from check_database(planner, server_name(name, workspace.folder.id()))
    except WakelineError as error:
        yield Finding("error", error.cause, error.remedy or None)

"""`wakeline record`"""

from pathlib import Path
from typing import Annotated

import typer

from wakeline.cli import options
from wakeline.cli.terminal.completion import source_names
from wakeline.cli.terminal.output import counted, note, say, say_json
from wakeline.domain.errors import UsageError, WakelineError

_PLACE = "an ISO 8601 time, or TOPIC:PARTITION:OFFSET for one partition. It may be repeated."


def record(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            autocompletion=source_names,
            help="kafka://HOST:PORT/TOPIC_PREFIX, or a name from the config.",
        ),
    ],
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A new file. It is compressed if it ends in .zst, .gz, .bz2 or .xz.")
    ],
    start: Annotated[
        list[str] | None, typer.Option("--from", metavar="PLACE", help=f"The first record to save: {_PLACE}")
    ] = None,
    until: Annotated[list[str] | None, typer.Option(metavar="PLACE", help="The last record, in the same way.")] = None,
    config: options.ConfigFile = None,
    as_json: options.Json = False,
) -> None:
    """Save Kafka's records as a change log for `replay`. By default, all that are there now."""
    from wakeline.cli.terminal.progress import progress
    from wakeline.cli.workspace import stop_signal
    from wakeline.config import load_config
    from wakeline.connectors.recording.bounds import bound_of
    from wakeline.connectors.recording.lines import written
    from wakeline.connectors.recording.saving import new_recording
    from wakeline.connectors.recording.topics import open_range

    first, last = bound_of("--from", start or []), bound_of("--until", until or [])
    if first.moment is not None and last.moment is not None and first.moment > last.moment:
        raise UsageError("--from is after --until.", "Swap them.")
    ((name, chosen),) = load_config(config).chosen_sources([source]).items()
    if chosen.kind != "kafka":
        raise UsageError(f"{name} is not a Kafka source.", "Give kafka://HOST:PORT/TOPIC_PREFIX, or its name.")
    stop, count, topics = stop_signal(), 0, set()
    with new_recording(file) as writer, open_range(name, chosen, first, last) as wanted, progress() as show:
        for count, line in enumerate(wanted.lines(), 1):
            if stop.is_set():
                raise WakelineError(
                    "Stopped before the end.", f"{file} was not written. Run the same command to begin again."
                )
            writer.write(written(line))
            topics.add(line.topic)
            if count % 1000 == 0:
                show("Recording", count, wanted.left)
    if wanted.shortened:
        note(f"Warning: Kafka no longer holds the earliest records of {', '.join(wanted.shortened)}.")
    if as_json:
        say_json({"file": str(file), "records": count, "topics": sorted(topics), "next": wanted.following})
    else:
        say(f"{file}: {counted(count, 'record')} of {counted(len(topics), 'topic')}.")

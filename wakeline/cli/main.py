"""The program: its commands, and how a failure becomes a message and an exit status."""

import atexit
import gc
import os
import signal
import sys
from typing import Annotated

import typer

from wakeline.cli.logs.handlers import report, report_usage, set_up_logging
from wakeline.cli.terminal.usage import explained
from wakeline.cli.unused_imports import skip_unused_imports
from wakeline.cli.verbs import (
    ask,
    backup,
    check,
    completion,
    connect,
    demo,
    detach,
    evaluate,
    export,
    init,
    purge,
    record,
    reindex,
    rejects,
    replay,
    run,
    search,
    serve,
    status,
    sync,
    verify,
    worker,
)
from wakeline.domain.errors import UsageError, WakelineError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    demo.demo,
    init.init,
    check.check,
    run.run,
    sync.sync,
    worker.worker,
    record.record,
    replay.replay,
    serve.serve,
    search.search,
    ask.ask,
    export.export,
    status.status,
    rejects.rejects,
    verify.verify,
    reindex.reindex,
    purge.purge,
    backup.backup,
    detach.detach,
    connect.connect,
):
    app.command()(command)
app.command("eval")(evaluate.evaluate)
app.command()(completion.completion)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("wakeline"))
        raise typer.Exit


@app.callback(epilog="Start with `wakeline demo`, or `wakeline run SOURCE` on a database's URL or a folder.")
def wakeline(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """A search index for AI agents that stays in step with live data."""


def main() -> None:
    os.environ.setdefault("LANCEDB_LOG", "error")
    # Its threads spin after each of a query's small products, and take a core from the flows.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Batches make many short-lived objects and almost no cycles. Looking for cycles less often is faster.
    gc.set_threshold(200_000, 20, 100)
    # A commit takes Python's lock back dozens of times, and beside a query would wait 5 ms for it each time.
    sys.setswitchinterval(0.0005)
    atexit.register(gc.freeze)  # Else Python looks through every module's objects several times before it exits.
    skip_unused_imports()
    if completion.VARIABLE in os.environ:
        from typer.completion import completion_init  # type: ignore[attr-defined]

        completion_init()
    try:
        set_up_logging()
        sys.exit(typer.main.get_command(app)(standalone_mode=False))  # Calling `app` would replace our excepthook.
    except typer.TyperException as error:  # Typer would print a misplaced URL with its password.
        report_usage(explained(error))
        sys.exit(2)
    except WakelineError as error:
        report(error)
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except OSError as error:
        report(error)
        sys.exit(1)

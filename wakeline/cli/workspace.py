"""What a command works on: the config, the index and the models."""

import shlex
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from wakeline.cli.terminal.output import note
from wakeline.config import Config, load_config
from wakeline.config.loading import DEFAULT_PATH
from wakeline.config.reloading import reloaded
from wakeline.domain.errors import UsageError, WakelineError
from wakeline.index.folder import IndexFolder
from wakeline.index.vectors.model_choice import choose_model

if TYPE_CHECKING:
    from wakeline.connectors.workers import Workers
    from wakeline.serving.service import Service
    from wakeline.text.models import Models


class Workspace:
    def __init__(self, config: Path | None, index: Path | None) -> None:
        self.config, self._config_path = load_config(config), config
        self.folder = IndexFolder(index or Path(self.config.index))
        self._options = {"--config": config, "--index": index}
        self.cluster: Workers | None = None

    @property
    def config_file(self) -> str | None:
        return str(path.resolve()) if (path := self._config_path or DEFAULT_PATH).exists() else None

    def command(self, *words: str) -> str:
        """What to type to run another command on the same config and index."""
        given = (word for option, path in self._options.items() if path for word in (option, str(path)))
        return shlex.join(["wakeline", *words, *given])

    def reload(self) -> None:
        self.config = reloaded(self.config, self._config_path)

    @cached_property
    def models(self) -> "Models":
        from wakeline.text.models import Models

        return Models()

    @cached_property
    def ingest_models(self) -> "Models":
        """Workers may have a share in these. Queries use `models`, and so never wait for one."""
        return self.models

    def start_analyser(self) -> None:
        """Its process takes seconds to load Korean, which it can do while this one imports and loads the rest."""
        from wakeline.index.text.view import TextReader

        analyser = self.models.analyser

        def load(dictionary: tuple[str, ...]) -> None:
            with suppress(WakelineError):  # Whoever needs it first meets the same fault, and reports it.
                analyser.analyse(["한국어"], dictionary)

        with suppress(WakelineError):  # A damaged view is a writer's to mend, and a reader's to report.
            if (mark := TextReader(self.folder.text).snapshot().mark).korean:
                threading.Thread(target=load, args=(mark.dictionary,), daemon=True).start()

    def service(self, model: str | None = None) -> "Service":
        from wakeline.serving.service import Service

        return Service(self.folder, self.reader_config(model), self.models, partial(reloaded, path=self._config_path))

    def reader_config(self, model: str | None) -> Config:
        """A reader cannot change the index's model, only do without it."""
        config, remembered = self.config, self.folder.manifest().model
        if model is not None and (chosen := choose_model(self.folder, config.embedding, model)) is None:
            config = config.model_copy(update={"search": config.search.model_copy(update={"vector_weight": 0})})
        elif model is not None and chosen and (remembered is None or remembered.name != chosen.name):
            raise UsageError(
                f"The index's model is {remembered.name if remembered else 'none'}, not {model}.",
                "Leave out --model, or change the index's by giving it to `wakeline sync` or `replay`.",
            )
        return config

    def offer_mcp_writes(self) -> None:
        self.config = self.config.model_copy(update={"mcp": self.config.mcp.model_copy(update={"writes": True})})

    def listen_on(self, listen: str | None) -> None:
        """Call it before any other work."""
        from wakeline.serving.exposure import check_address

        self.config = self.config.model_copy(update={"listen": listen or self.config.listen})
        check_address(self.config)

    def bind(self) -> socket.socket:
        from wakeline.serving.server import bind

        return bind(self.config)

    @contextmanager
    def serving(self, service: "Service", listener: socket.socket) -> Iterator[str]:
        from wakeline.connectors.documents.previewing import Previewer
        from wakeline.serving.http import make_app
        from wakeline.serving.memory.schedule import consolidating_on_schedule
        from wakeline.serving.server import serving

        service.warm_up(0)
        service.load_analyser()
        app = make_app(service, reader := Previewer(self.config.files))
        with (
            closing(service),
            closing(reader),
            serving(app, listener) as url,
            consolidating_on_schedule(app.state.desk),
        ):
            note(f"Serving {self.folder.path} at {url}")
            note(f"The console is at {url}/ and MCP at {url}/mcp")
            yield url


def load_models(service: "Service") -> None:
    from wakeline.cli.terminal.progress import busy

    if not service.warm_up(timeout=5):
        note("Loading the models. Give --model none to do without vectors.")
        with busy("Loading"):
            service.warm_up()


def stop_signal() -> threading.Event:
    """Set by the first SIGINT or SIGTERM. A second one ends the process at once, which loses nothing either."""
    stop = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM)

    def handle(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        threading.Thread(target=stop.set).start()  # The interrupted code may hold the event's lock.

    for number in numbers:
        signal.signal(number, handle)
    return stop

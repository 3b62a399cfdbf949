"""The tools, answered in this process."""

from functools import partial
from pathlib import Path
from typing import TypeVar, cast

from pydantic import BaseModel

from wakeline.config import load_config
from wakeline.config.loading import DEFAULT_PATH
from wakeline.config.reloading import reloaded
from wakeline.index.folder import IndexFolder
from wakeline.serving.access import grant_named
from wakeline.serving.memory.desk import Desk
from wakeline.serving.memory.tools.by_name import AT_THE_DESK, call_at
from wakeline.serving.pushing import Pushing
from wakeline.serving.service import Service
from wakeline.serving.write_tools import write
from wakeline.shapes.common import Request
from wakeline.text.models import Models

R = TypeVar("R", bound=BaseModel)


class Embedded:
    def __init__(self, index: Path | None, config: Path | None, token_name: str | None) -> None:
        settings = load_config(config)
        self._grant, self._models = grant_named(settings, token_name), Models()
        folder, path = IndexFolder((index or Path(settings.index)).absolute()), (config or DEFAULT_PATH).absolute()
        self._service = Service(folder, settings, self._models, partial(reloaded, path=path) if path.exists() else None)
        self._pushing = Pushing(self._service.folder, settings.secrets)

    def call(self, tool: str, request: BaseModel, reply: type[R]) -> R:
        if tool in AT_THE_DESK:
            desk = Desk(self._service, self._pushing)
            return cast(R, call_at(desk, tool, request.model_dump(exclude_unset=True), self._grant))
        if not isinstance(request, Request):
            return cast(R, write(self._pushing, tool, request.model_dump(exclude_unset=True), self._grant))
        if tool == "search" or getattr(request, "query", None):
            self._service.warm_up()  # A server answers by words meanwhile, but a script's one query should be whole.
        return cast(R, self._service.answer(request, self._grant))

    def close(self) -> None:
        self._service.close()
        self._models.analyser.close()

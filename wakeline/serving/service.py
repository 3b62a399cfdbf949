"""The one way in to the tools, for HTTP, MCP, Python and the command line."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from pydantic import BaseModel

from wakeline.config import Config
from wakeline.domain.errors import UsageError
from wakeline.index import generations
from wakeline.index.folder import IndexFolder
from wakeline.index.log.table import TrimmedMeanwhile
from wakeline.serving.access import OWNER, Grant
from wakeline.serving.call import Call
from wakeline.serving.memory.tools.recall import recall
from wakeline.serving.memory.usage import Recalls
from wakeline.serving.readers import Readers
from wakeline.serving.tools.aggregate import aggregate
from wakeline.serving.tools.describe import describe
from wakeline.serving.tools.filter import filter_records
from wakeline.serving.tools.get import get
from wakeline.serving.tools.history import history
from wakeline.serving.tools.related import related
from wakeline.serving.tools.search import search
from wakeline.serving.waiting import wait_for
from wakeline.shapes.common import Reply, Request
from wakeline.shapes.memory import RecallReply, RecallRequest
from wakeline.shapes.parsing import parsed
from wakeline.shapes.search import SearchReply, SearchRequest
from wakeline.shapes.tools import EVERY_TOOL, TOOLS
from wakeline.text.models import Models

log = logging.getLogger(__name__)

_MODEL_SECONDS = 10.0
"""How long after a switch of the views a search waits for their model, before it goes by text alone."""

_ANSWERS: dict[type[BaseModel], Callable[[Call, Any], Reply[Any]]] = {
    TOOLS["describe"].request: describe,
    TOOLS["search"].request: search,
    TOOLS["get"].request: get,
    TOOLS["filter"].request: filter_records,
    TOOLS["aggregate"].request: aggregate,
    TOOLS["related"].request: related,
    TOOLS["history"].request: history,
    RecallRequest: recall,
}


class Service:
    """Safe to call from many threads. When `reindex` has switched the views, `reload` updates the config."""

    def __init__(
        self, folder: IndexFolder, config: Config, models: Models, reload: Callable[[Config], Config] | None = None
    ) -> None:
        self.folder, self.config, self._reload = folder, config, reload
        self._readers = Readers(live := generations.live(folder), config, models)
        self._views = live.manifest().views
        self._switching, self._switched_at = threading.Lock(), -_MODEL_SECONDS
        self._model = folder.manifest().model
        self.recalls = Recalls(folder)

    @property
    def readers(self) -> Readers:
        """Of the views that are live."""
        if (manifest := self.folder.manifest()).model != self._model:  # A replica's changes within a generation.
            self._model, self._switched_at = manifest.model, time.monotonic()
        if manifest.views != self._views:
            with self._switching:
                if (live := generations.live(self.folder)).manifest().views != self._views:
                    self._switch(live)
        return self._readers

    def warm_up(self, timeout: float | None = None) -> bool:
        """Load the models that ranking needs. False if one is still loading after `timeout` seconds."""
        return self.readers.ranker.warm_up(timeout)

    def load_analyser(self) -> None:
        """Spares the first Korean query a wait of seconds."""
        if (mark := self.readers.text.snapshot().mark).korean:
            self.readers.models.analyser.analyse(["한국어"], mark.dictionary)

    def call(self, tool: str, arguments: object, grant: Grant = OWNER) -> Reply[Any]:
        return self.answer(_request(tool, arguments, grant), grant)

    def call_for_json(self, tool: str, arguments: object, grant: Grant = OWNER) -> str:
        call, reply = self._answered(_request(tool, arguments, grant), grant)
        return call.spelled(reply)

    def answer(self, request: Request, grant: Grant = OWNER) -> Reply[Any]:
        return self._answered(request, grant)[1]

    def search(self, request: SearchRequest) -> SearchReply:
        reply = self.answer(request)
        assert isinstance(reply, SearchReply)
        return reply

    def close(self) -> None:
        self.recalls.save()
        self._readers.side_views.close()

    def _answered(self, request: Request, grant: Grant) -> tuple[Call, Reply[Any]]:
        grant.require("read")
        readers = self.readers
        while True:
            try:
                answered = self._answered_by(readers, request, grant)
            except Exception:
                if readers is self.readers:
                    raise
            else:
                if readers is self.readers:
                    if isinstance(reply := answered[1], RecallReply):
                        self.recalls.note(result.id for result in reply.results)
                    return answered
            readers = self.readers  # The views were replaced under the call.

    def _answered_by(self, readers: Readers, request: Request, grant: Grant) -> tuple[Call, Reply[Any]]:
        if (
            isinstance(request, SearchRequest | RecallRequest)
            and (left := self._switched_at + _MODEL_SECONDS - time.monotonic()) > 0
        ):
            readers.ranker.warm_up(left)
        wait_for(request, grant, readers)
        with suppress(TrimmedMeanwhile):  # Trims are a minute apart, so a second try is enough.
            call = Call(readers, grant, request)
            return call, _ANSWERS[type(request)](call, request)
        call = Call(readers, grant, request)
        return call, _ANSWERS[type(request)](call, request)

    def _switch(self, live: IndexFolder) -> None:
        try:
            self.config = self._reload(self.config) if self._reload else self.config
        except UsageError as error:
            log.warning("The index has been reindexed, but its config cannot be read again. %s", error)
        old, self._readers = self._readers, Readers(live, self.config, self._readers.models)
        self._views, self._switched_at = live.manifest().views, time.monotonic()
        threading.Thread(target=old.side_views.close, name="close side views", daemon=True).start()


def _request(tool: str, arguments: object, grant: Grant) -> Request:
    grant.require("read")
    return cast(Request, parsed(EVERY_TOOL[tool].request, arguments, EVERY_TOOL[tool].example))

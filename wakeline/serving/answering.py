"""Calling the tools from an event loop, in threads."""

from anyio import CapacityLimiter, to_thread

from wakeline.domain.errors import Unavailable
from wakeline.domain.pushes import FileReader
from wakeline.serving.access import Grant
from wakeline.serving.memory.desk import Desk
from wakeline.serving.memory.tools.by_name import AT_THE_DESK, call_at
from wakeline.serving.metrics import Metrics
from wakeline.serving.pushing import Pushing
from wakeline.serving.service import Service
from wakeline.serving.status import read_status
from wakeline.serving.write_tools import write
from wakeline.shapes.tools import WRITE_TOOLS

MOST_WORKING = 16
MOST_WAITING = 128


class Answering:
    """Calls that wait for the writer have threads of their own, so that they hold up no other."""

    def __init__(self, service: Service, reader: FileReader | None = None) -> None:
        self._service, self.pushing = service, Pushing(service.folder, service.config.secrets, reader)
        self.desk = Desk(service, self.pushing)
        self.metrics = Metrics(lambda: read_status(service.folder, service.readers.config))
        self._working, self._waiters = CapacityLimiter(MOST_WORKING), CapacityLimiter(MOST_WAITING)
        self._waiting = 0

    async def call(self, tool: str, arguments: object, grant: Grant, max_chars: int) -> str:
        """The reply as JSON. `max_chars` holds unless the arguments have their own."""

        def answer() -> str:
            if tool in WRITE_TOOLS:
                return write(self.pushing, tool, arguments, grant).model_dump_json()
            if tool in AT_THE_DESK:
                return call_at(self.desk, tool, arguments, grant).model_dump_json()
            return self._service.call_for_json(tool, _with_default(arguments, max_chars), grant)

        with self.metrics.counted(tool):
            if tool not in AT_THE_DESK and not (isinstance(arguments, dict) and arguments.get("after") is not None):
                return await to_thread.run_sync(answer, limiter=self._working)
            if self._waiting >= MOST_WAITING:  # In a queue, it would outlast its `timeout`.
                cause = f"{MOST_WAITING} calls are already waiting on `after`."
                raise Unavailable(cause, "Ask again, or leave out `after`.", code="busy")
            self._waiting += 1
            try:
                return await to_thread.run_sync(answer, limiter=self._waiters)
            finally:
                self._waiting -= 1


def _with_default(arguments: object, max_chars: int) -> object:
    if isinstance(arguments, dict) and arguments.get("max_chars") is None:
        return arguments | {"max_chars": max_chars}
    return arguments

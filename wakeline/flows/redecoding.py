"""The writer's part in a retry: a stream's rejected events are decoded again, beside whatever reads that stream."""

import threading
from contextlib import closing

from wakeline.config import Config
from wakeline.connectors.debezium.decoder import Decoder
from wakeline.domain.errors import WakelineError
from wakeline.index import requests
from wakeline.index.damage import DamagedView
from wakeline.index.folder import IndexFolder
from wakeline.index.rejects import Rejects, reject_in
from wakeline.index.writer import Writer

_AT_ONCE = 1000


def answer_retries(folder: IndexFolder, config: Config, writer: Writer, stopping: threading.Event) -> None:
    """A request that is cut short by `stopping` stays for the next pipeline."""
    for request in requests.retries(folder):
        try:
            if _decode_again(request.source, config, writer, stopping):
                request.answer(None)
        except Exception as error:
            request.answer(str(error) if isinstance(error, WakelineError) else "The writer's log has the cause.")
            if writer.in_doubt or isinstance(error, DamagedView) or not isinstance(error, WakelineError):
                raise


def _decode_again(name: str, config: Config, writer: Writer, stopping: threading.Event) -> bool:
    """Oldest first, as a row's later event may build on an earlier. False if it was stopped."""
    source, rejects = config.sources.get(name), Rejects(writer.latest, name)
    prefix, places = source.default_name if source else name, rejects.places()
    with closing(Decoder(name, prefix, config.rules(), writer.state(name), source)) as decoder:
        for start in range(0, len(places), _AT_ONCE):
            while writer.backlog >= 1 and not stopping.is_set():
                stopping.wait(0.01)
            if stopping.is_set():
                return False
            writer.commit(decoder.retry([reject_in(entry) for entry in rejects.at(places[start : start + _AT_ONCE])]))
    return True

"""`replay --until`: which records are of changes after a time."""

from wakeline.config import SourceConfig
from wakeline.connectors.connector import State
from wakeline.connectors.debezium.avro import open_registry
from wakeline.connectors.debezium.events import read_event
from wakeline.connectors.debezium.memory import Memory
from wakeline.connectors.debezium.order import provenance
from wakeline.connectors.debezium.wire import Wire
from wakeline.connectors.message import Message
from wakeline.domain.errors import Undecodable, UsageError


class Cutoff:
    """It goes by the database's commit time, as `as_of` does. Failing that, by the connector's clock or Kafka's."""

    def __init__(self, until: int, state: State, config: SourceConfig | None) -> None:
        self._until = until
        self._registry = open_registry(config)
        self._wire, self._memory = Wire(self._registry), Memory(dict(state))
        self._latest = 0

    def excludes(self, message: Message, timestamp: int | None) -> bool:
        """A record with no time of its own is as late as the latest before it."""
        try:
            event = read_event(message, self._wire, self._memory)
        except Undecodable:
            return False  # It is a reject at any time.
        if event is None:
            return False
        moment = provenance(event).committed_at or event.emitted // 1000 or (timestamp or 0) * 1000 or self._latest
        if not moment:
            raise UsageError(
                f"{message.item} has no time, so --until cannot place it.",
                "Record the topics with `wakeline record`, which keeps Kafka's timestamps, or leave out --until.",
            )
        self._latest = max(self._latest, moment)
        return moment > self._until

    def close(self) -> None:
        if self._registry:
            self._registry.close()

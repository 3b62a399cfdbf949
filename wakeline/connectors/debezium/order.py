"""From an event's `source` block to its version, and from snapshot markers to sweeps."""

import re
import time

from msgspec import Struct

from wakeline.connectors.debezium.events import DDL, Event, Origin
from wakeline.connectors.debezium.memory import Memory
from wakeline.domain import times
from wakeline.domain.change import Provenance, Sweep
from wakeline.domain.errors import Undecodable
from wakeline.domain.positions import place_of
from wakeline.domain.version import Position, Version

_RUN = "__debezium.context.runId"
_SEQUENCE = re.compile(r'\[\s*(?:null|"?(\d+)"?)\s*,\s*(?:null|"?(\d+)"?)\s*\]')
_MILLISECOND = 1_000_000
_SECOND = 1_000_000_000
IN_FLIGHT_SECONDS = 1.0
"""How long earlier records may take to reach other partitions after a later one has reached its own."""


class _Snapshot(Struct):
    position: Position
    started: int


class _Stream(Struct, omit_defaults=True):
    """What is remembered of one connector."""

    highest: Position = ()
    emitted: int = 0
    server: str = ""
    run: str = ""
    resets: list[int] = []
    """When the database's positions started again from lower down, as after a restore or a MySQL failover."""
    snapshots: list[_Snapshot] = []
    ended: Position = ()
    """The snapshot that has ended and has not been swept after."""
    passed: Position = ()
    """The highest position of a streamed change, or of a snapshot that has ended."""
    binlog: str = ""
    gtids: dict[str, int] = {}
    """The highest number seen of each MySQL server or MariaDB domain."""


class _Keyless(Struct, omit_defaults=True):
    position: Position = ()
    emitted: int = 0
    run: str = ""
    ordinal: int = 0
    scan_started: int = 0
    scanning: bool = False


class Sequencer:
    def __init__(self, memory: Memory, *, sweeps: bool) -> None:
        self._memory = memory
        self._sweeps = sweeps
        self._due = {
            scope: time.monotonic() for scope in memory.names("stream:") if memory.of(f"stream:{scope}", _Stream).ended
        }

    def version(self, event: Event, scope: str) -> Version:
        """`scope` is the name under which this connector's collections stand."""
        origin, emitted = event.origin, event.emitted
        read = event.op == "r" or (event.op != DDL and origin.in_snapshot)
        position = _position(origin)
        if not position or origin.snapshot == "incremental":
            return Version((), emitted, read)
        stream = self._memory.of(f"stream:{scope}", _Stream)
        if not read:
            server = f"{origin.server_id}:{origin.file.rpartition('.')[0]}" if origin.file else ""
            position = _placed(stream, position, event, server, may_reset=server != stream.server)
            _pass(stream, position, origin)
            return Version(position, emitted)
        # A snapshot is of one moment, which is before every change at or above its position.
        position = position[:-1]
        if not _opens_stream(event, position, stream):
            return Version((), emitted, read)
        position = _placed(stream, position, event, stream.server, may_reset=True)
        if snapshot := next((known for known in stream.snapshots if known.position == position), None):
            snapshot.started = min(snapshot.started, emitted)
        else:
            stream.snapshots = [*stream.snapshots[-7:], _Snapshot(position, emitted)]
        if origin.snapshot == "last":
            _pass(stream, position, origin)
        if origin.snapshot == "last" and self._sweeps and not event.flat:
            stream.ended = max(stream.ended, position)
            self._due[scope] = time.monotonic()
        return Version(position, emitted, read)

    @property
    def passed(self) -> tuple[str, ...]:
        """Empty if several connectors share the prefix, as a position would not say whose it is."""
        if len(scopes := self._memory.names("stream:")) != 1:
            return ()
        stream = self._memory.of(f"stream:{scopes[0]}", _Stream)
        # More of the newest transaction may follow, so only those before it count.
        earlier = [(lane, newest - 1) for lane, newest in stream.gtids.items() if newest > 1]
        gtids = ",".join(f"{lane}-0-{last}" if lane.isdigit() else f"{lane}:1-{last}" for lane, last in earlier)
        if not stream.passed:
            return ()
        if not stream.binlog:
            return (_lsn(stream.passed[0]),)
        return tuple(filter(None, (f"{stream.binlog}.{stream.passed[0]:06}:{stream.passed[1]}", gtids)))

    @property
    def awaits_sweep(self) -> bool:
        return bool(self._due)

    def sweeps(self, complete_until: float) -> list[Sweep]:
        """For each snapshot that has ended and of which every partition has delivered its part."""
        sweeps = []
        for scope in [scope for scope, ended in self._due.items() if ended + IN_FLIGHT_SECONDS < complete_until]:
            stream = self._memory.of(f"stream:{scope}", _Stream)
            for snapshot in stream.snapshots:
                if snapshot.position == stream.ended:
                    provenance = Provenance("", None, None, snapshot.started // 1000 or None)
                    sweeps.append(Sweep(scope, Version(snapshot.position, snapshot.started, read=True), provenance))
            stream.ended = ()
            del self._due[scope]
        return sweeps

    def keyless(self, event: Event, scope: str, collection: str, version: Version) -> tuple[Version, int] | None:
        """A version that tells identical rows apart, and when their table's scan began. None for a repeat."""
        table = self._memory.of(f"keyless:{collection}", _Keyless)
        emitted, run = version.emitted, _run(event)
        if emitted % _MILLISECOND == 0 and emitted and emitted // _MILLISECOND == table.emitted // _MILLISECOND:
            emitted = table.emitted + 1  # An older Debezium's clock is too coarse to tell them apart.
        same_place = bool(version.position) and version.position == table.position
        if same_place and 0 < emitted <= table.emitted and not version.read:
            return None
        if version.read:
            marker = str(event.origin.snapshot)
            if emitted > table.emitted and (marker.startswith("first") or not table.scanning or run != table.run):
                table.scan_started = emitted
            table.scanning = not marker.startswith("last")
            position = version.position
        else:
            # The rows of one COPY or binlog event share a position. So does a resent event, but a restart takes time.
            goes_on = same_place and (run == table.run if run else emitted - table.emitted < _SECOND)
            table.ordinal, table.scanning = max(table.ordinal + 1 if goes_on else 0, event.origin.row or 0), False
            position = (*version.position, table.ordinal) if version.position else ()
        table.position, table.emitted, table.run = version.position, emitted, run
        if version.read:
            return Version(position, emitted, read=True), table.scan_started
        # The sweep after a snapshot may be yet to come, and this change must not count on rows that it will remove.
        snapshots = self._memory.of(f"stream:{scope}", _Stream).snapshots if self._sweeps else []
        return Version(position, emitted), max((s.started for s in snapshots if s.started < emitted), default=0)


def provenance(event: Event) -> Provenance:
    origin, position = event.origin, None
    if type(origin.lsn) is int:
        position = _lsn(origin.lsn)
    elif origin.file:
        position = f"{origin.file}:{origin.pos}"
    transaction = origin.gtid or origin.transaction
    committed_at = origin.ts_us or (origin.ts_ms or 0) * 1000
    return Provenance(
        event.message.item,
        position,
        None if transaction is None else str(transaction),
        committed_at if 0 < committed_at < times.LATEST else None,
    )


def _lsn(number: int) -> str:
    return f"{number >> 32:X}/{number & 0xFFFFFFFF:X}"


def _pass(stream: _Stream, position: Position, origin: Origin) -> None:
    """Changes come in commit order, so all that was committed before this one was made has been sent."""
    if position[0] != len(stream.resets) or position[1:] <= stream.passed:
        return
    stream.passed, stream.binlog = position[1:], (origin.file or "").rpartition(".")[0]
    for span in gtid.spans if origin.gtid and (gtid := place_of(origin.gtid)) else ():
        stream.gtids[span.lane] = max(span.high, stream.gtids.get(span.lane, 0))


def _position(origin: Origin) -> Position:
    """Empty for connectors other than those of Postgres, MySQL and MariaDB."""
    if origin.file and origin.pos is not None and origin.connector in (None, "mysql", "mariadb"):
        number = origin.file.rpartition(".")[2]
        if not (number.isascii() and number.isdigit() and len(number) < 19):
            raise Undecodable("The record's `source.file` is not the name of a binlog.")
        # Not `row`: a compressed transaction has one offset, and its rows are numbered anew for each statement.
        return int(number), origin.pos, 0
    if origin.connector not in (None, "postgresql") or type(origin.lsn) is not int:
        return ()
    # Changes come in commit order, which their own LSNs do not follow; the previous commit's LSN does. Taking the
    # greater keeps that order and can be compared with a snapshot's LSN, even when no commit has been seen yet.
    return max(_previous_commit(origin), origin.lsn), origin.lsn


def _previous_commit(origin: Origin) -> int:
    sequence = _SEQUENCE.fullmatch(origin.sequence[:64]) if origin.sequence else None
    return int(sequence[1] or 0) if sequence else 0


def _opens_stream(event: Event, position: Position, stream: _Stream) -> bool:
    """Whether a row is of the snapshot that a connector starts with. One that a signal asked for may be of a part."""
    if event.origin.server_id or _previous_commit(event.origin):
        return False
    if any(snapshot.position[1:] == position for snapshot in stream.snapshots):
        return True
    return not (stream.run and stream.run == _run(event) and event.emitted > stream.emitted)


def _placed(stream: _Stream, position: Position, event: Event, server: str, *, may_reset: bool) -> Position:
    """The position, after the number of resets that came before it."""
    emitted = event.emitted
    if may_reset and emitted > stream.emitted > 0 and position < stream.highest[: len(position)]:
        stream.resets.append(emitted)
        stream.highest, stream.passed, stream.gtids = (), (), {}
    era = sum(reset <= emitted for reset in stream.resets) if stream.resets else 0
    if era == len(stream.resets):
        stream.highest = max(stream.highest, position)
    if emitted >= stream.emitted:
        stream.emitted, stream.server, stream.run = emitted, server, _run(event)
    return era, *position


def _run(event: Event) -> str:
    """Changes each time the connector starts. Older versions of Debezium do not send it."""
    return event.message.headers.get(_RUN, b"").decode(errors="replace")

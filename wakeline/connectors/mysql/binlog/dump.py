"""The connection on which the server sends its binlog, and the events as they come."""

import ssl
import struct
import time
import zlib
from collections.abc import Iterator
from typing import Self

import zstandard
from msgspec import Struct
from pymysql.constants import COMMAND
from pymysqlreplication.constants import BINLOG
from pymysqlreplication.gtid import GtidSet

from wakeline.connectors.mysql.binlog import packed
from wakeline.connectors.mysql.server import Server
from wakeline.connectors.mysql.session import failure
from wakeline.domain.errors import Unavailable

CANNOT_SEND = 1236
"""The server's error for a position that it does not have."""

_HEADER = struct.Struct("<IBIIIH")
_LONGEST_PACKET = 0xFFFFFF
_THROUGH_GTID = 4
_LONGEST_SILENCE = 30
_SETTINGS = """SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', @mariadb_slave_capability = 4,
    @master_heartbeat_period = 500000000, @source_heartbeat_period = 500000000"""


class Record(Struct, gc=False):
    """One event of the binlog."""

    timestamp: int
    kind: int
    server_id: int
    size: int
    end: int
    """The offset after it, in 32 bits; 0 if it has no place of its own."""
    flags: int
    body: bytes = b""


class Dump:
    def __init__(self, server: Server, command: int, request: bytes, mariadb_gtids: str | None = None) -> None:
        self._session = server.connect()
        self._buffer = bytearray()
        self._parts: list[bytes] = []
        self._checksummed = False
        self._heard = time.monotonic()
        try:
            self._session.rows(_SETTINGS)
            if mariadb_gtids:
                self._session.rows("SET @slave_connect_state = %s", mariadb_gtids)
            self._socket = self._session.hand_over(command, request)
            self.opening = (self.wait(), self.wait())
            """The events that name and describe the first file."""
        except BaseException:
            self.close()
            raise

    @classmethod
    def from_file(cls, server: Server, file: str, offset: int, reader: int = 0) -> Self:
        """`reader` is our id on the server. With none, we displace nobody, and the dump ends at the log's end."""
        return cls(server, COMMAND.COM_BINLOG_DUMP, struct.pack("<IHI", offset, 0, reader) + file.encode())

    @classmethod
    def after_gtids(cls, server: Server, gtids: str, reader: int) -> Self:
        if server.mariadb:
            return cls(server, COMMAND.COM_BINLOG_DUMP, struct.pack("<IHI", 4, 0, reader), gtids)
        encoded = GtidSet(gtids).encoded()
        request = struct.pack("<HIIQI", _THROUGH_GTID, reader, 0, 4, len(encoded)) + encoded
        return cls(server, COMMAND.COM_BINLOG_DUMP_GTID, request)

    def wait(self) -> Record:
        while (record := self.read(_LONGEST_SILENCE)) is None:
            pass
        return record

    def read(self, timeout: float) -> Record | None:
        deadline = time.monotonic() + timeout
        while (packet := self._packet()) is None:
            if not self._receive(max(deadline - time.monotonic(), 0)):
                return None
        if packet[0] == 0xFF:
            reason = packet[9 if packet[3:4] == b"#" else 3 :].decode(errors="replace")
            raise failure(int.from_bytes(packet[1:3], "little"), reason)
        if packet[0]:
            raise Unavailable("The MySQL server stopped sending its binary log.")
        record = Record(*_HEADER.unpack_from(packet, 1))
        record.body = packet[1 + _HEADER.size : -4 if self._checksummed else None]
        if record.kind == BINLOG.FORMAT_DESCRIPTION_EVENT:
            self._checksummed = packet[-5] == 1
        elif self._checksummed and zlib.crc32(memoryview(packet)[1:-4]) != int.from_bytes(packet[-4:], "little"):
            raise Unavailable("An event of the binary log arrived with a wrong checksum.")
        return record

    def close(self) -> None:
        self._session.close()

    def _packet(self) -> bytes | None:
        buffer = self._buffer
        while len(buffer) >= 4 + (size := int.from_bytes(buffer[:3], "little")):
            self._parts.append(bytes(buffer[4 : 4 + size]))
            del buffer[: 4 + size]
            if size < _LONGEST_PACKET:
                packet, self._parts = b"".join(self._parts), []
                return packet
        return None

    def _receive(self, timeout: float) -> bool:
        try:
            self._socket.settimeout(timeout)
            data = self._socket.recv(1 << 16)
        except (TimeoutError, BlockingIOError, ssl.SSLWantReadError):
            if time.monotonic() - self._heard > _LONGEST_SILENCE:
                raise Unavailable(f"The MySQL server has been silent for {_LONGEST_SILENCE} seconds.") from None
            return False
        except OSError:
            data = b""
        if not data:
            raise Unavailable("The connection for MySQL's binary log was lost.")
        self._buffer += data
        self._heard = time.monotonic()
        return True


def payload_records(body: bytes) -> Iterator[Record]:
    """The events of a transaction that MySQL compressed, one at a time."""
    fields, at = {}, 0
    while kind := body[at]:
        fields[kind], at = packed.counted_bytes(body, at + 1)
    if fields[2] != b"\0":
        raise ValueError("not zstd")
    with zstandard.ZstdDecompressor().stream_reader(memoryview(body)[at + 1 :], read_across_frames=True) as stream:
        while header := stream.read(_HEADER.size):
            record = Record(*_HEADER.unpack(header))
            record.body = stream.read(record.size - _HEADER.size)
            yield record


def inflated(data: bytes) -> bytes:
    """What MariaDB compressed within an event."""
    return zlib.decompress(data[1 + (data[0] & 7) :])

"""Messages between gymdeck and a host: plain values, each after its length."""

from __future__ import annotations

import marshal
import socket
from contextlib import suppress
from typing import Any

# Every Python from 3.4 on reads and writes this version.
_VERSION = 4
_LENGTH_BYTES = 8


class Wire:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._unread = bytearray()

    def send(self, message: Any) -> None:
        data = marshal.dumps(message, _VERSION)
        unsent = memoryview(len(data).to_bytes(_LENGTH_BYTES, "big") + data)
        while unsent:
            with suppress(socket.timeout):
                unsent = unsent[self._connection.send(unsent) :]

    def receive(self) -> Any:
        """Raises EOFError if the other side has gone. After the socket's time-out, call it again."""
        unread = self._unread
        while len(unread) < (end := _LENGTH_BYTES + int.from_bytes(unread[:_LENGTH_BYTES], "big")):
            if not (data := self._connection.recv(1 << 16)):
                raise EOFError
            unread += data
        message = marshal.loads(unread[_LENGTH_BYTES:end])
        del unread[:end]
        return message

"""Helper processes, for work that is slow to import or could crash: how they start, talk and end.

A helper is a module with a function `main(parent: Channel, *arguments: str)`. Run as a script, this file calls it.
"""

import importlib
import os
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import Self

import msgspec

from gymdeck.engine.errors import RunError, describe
from gymdeck.engine.host.wire import Wire
from gymdeck.engine.processes import spawn


class Ended(RunError):
    """The helper ended without saying why."""

    def __init__(self, status: int) -> None:
        super().__init__(f"It ended with status {status}.")
        self.status = status


class Channel:
    """One end of a connection. A message is anything that msgspec can encode."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._wire = connection, Wire(connection)

    def fileno(self) -> int:
        return self._connection.fileno()

    def send(self, message: object) -> None:
        self._send(msgspec.msgpack.encode(message))

    def receive[Message](self, kind: type[Message], timeout: float | None = None) -> Message:
        """Raises RunError if the other side failed, EOFError if it has gone, and TimeoutError. 0 does not wait."""
        self._connection.settimeout(timeout)
        try:
            data = self._wire.receive()
        except BlockingIOError:
            raise TimeoutError from None
        except ConnectionError:
            raise EOFError from None
        if isinstance(data, str):
            raise RunError(data)
        return msgspec.msgpack.decode(data, type=kind)

    def _send(self, data: bytes | str) -> None:
        """Bytes are a message, and text is the cause of a failure."""
        self._connection.settimeout(None)
        with suppress(ConnectionError):  # `receive` reports that the other side has gone.
            self._wire.send(data)


class HelperProcess(Channel):
    """Starts `module.main`. It ends when `main` returns or fails, when this is closed, or when this process ends."""

    def __init__(self, module: str, *arguments: str, own_session: bool = True) -> None:
        ours, theirs = socket.socketpair()
        super().__init__(ours)
        with theirs:
            command = (str(theirs.fileno()), str(os.getpid()), module, *arguments)
            self._process = spawn(__name__, *command, pass_fds=[theirs.fileno()], start_new_session=own_session)
        self.pid = self._process.pid

    def receive[Message](self, kind: type[Message], timeout: float | None = None) -> Message:
        """Raises `Ended` in place of EOFError."""
        try:
            return super().receive(kind, timeout)
        except EOFError:
            raise Ended(self._process.wait()) from None

    def kill(self) -> None:
        """Does not wait. A thread that is within `receive` gets `Ended`."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _run(descriptor: int, parent_pid: int, module: str, *arguments: str) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    os.set_inheritable(descriptor, False)
    parent = Channel(socket.socket(fileno=descriptor))
    status = 0
    try:
        importlib.import_module(module).main(parent, *arguments)
    except Exception as error:
        parent._send(describe(error))
        status = 1
    except SystemExit as error:
        status = error.code if isinstance(error.code, int) else int(error.code is not None)
    # At once, so that a parent which finds the connection closed need not wait for Python to tidy up.
    os._exit(status)


if __name__ == "__main__":
    _run(int(sys.argv[1]), int(sys.argv[2]), *sys.argv[3:])

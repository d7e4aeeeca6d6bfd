"""A host's main loop: it answers gymdeck's requests, one at a time, and closes every copy when it ends."""

from __future__ import annotations

import os
import signal
import socket
import time
import traceback
from contextlib import suppress
from typing import Any

from gymdeck.engine.errors import InputError, RunError, describe
from gymdeck.engine.host.frozen import FrozenFiles, is_local
from gymdeck.engine.host.wire import Wire

_SECONDS_BETWEEN_PULSES = 0.5


class _Dismissed(BaseException):
    """gymdeck has gone, or has given up on the call under way."""


class Server:
    """A request is (name, arguments). An answer is ("done", result), or ("refused" or "failed", cause, traceback)."""

    def __init__(self, wire: Wire) -> None:
        self._wire, self._heard, self._pid = wire, 0.0, os.getpid()
        self._host: Any = None
        self._built_in = False

    def run(self) -> None:
        self._wire.send(("started", os.getpid()))
        while True:
            name, arguments = self._wire.receive()
            if name == "close":
                return
            self._heard = time.monotonic()
            answer: tuple[Any, ...]
            try:
                answer = ("done", (self._open if name == "open" else getattr(self._host, name))(*arguments))
            except (Exception, SystemExit) as error:
                if os.getpid() != self._pid:
                    raise  # This is a child that the environment forked.
                kind = "refused" if isinstance(error, InputError) else "failed"
                answer = (kind, explain(error), traceback.format_exc())
            self._wire.send(answer)

    def close(self) -> None:
        if self._host:
            self._host.close()
        if self._built_in:
            os._exit(0)  # It has no files to flush, and a command may be waiting.

    def _open(self, request: dict[str, Any]) -> Any:
        self._built_in = not request["files"]
        os.nice(request["niceness"])
        if "SDL_VIDEODRIVER" not in os.environ:
            # For SDL's eyes only: highway-env draws nothing if it finds this in os.environ.
            os.putenv("SDL_VIDEODRIVER", "dummy")
        # Before NumPy loads, since it keeps its own references to `open`.
        files = FrozenFiles(**request["files"]).install() if request["files"] else None
        from gymdeck.engine.host.host import Host

        self._host = Host(request, files, self._pulse)
        return self._host.open()

    def _pulse(self) -> None:
        """Tell gymdeck that a long request is making progress."""
        if time.monotonic() - self._heard > _SECONDS_BETWEEN_PULSES:
            self._heard = time.monotonic()
            self._wire.send(("working",))


def explain(error: BaseException) -> str:
    """What went wrong. For an exception of the environment's, that names the last line of the user's code."""
    if isinstance(error, (InputError, RunError)):
        return str(error)
    places = [(frame.filename, frame.lineno or 0) for frame in traceback.extract_tb(error.__traceback__)]
    return f"it raised {describe(error)[:300]}{name_place(places[::-1])}"


def name_place(places: list[tuple[str, int]]) -> str:
    """The innermost line of the user's code in a stack, innermost first; failing that, of a library's."""
    theirs = [(file, line) for file, line in places if is_local(file)] or [
        (file, line) for file, line in places if "-packages" in file and "/gymdeck/" not in file
    ]
    return f" ({theirs[0][0].rpartition('/')[2]}, line {theirs[0][1]})" if theirs else ""


def serve(channel: int) -> None:
    def dismiss(*_: object) -> None:
        raise _Dismissed

    server = Server(Wire(socket.socket(fileno=channel)))
    with suppress(_Dismissed, EOFError, ConnectionError):
        signal.signal(signal.SIGUSR2, dismiss)
        try:
            server.run()
        finally:
            signal.signal(signal.SIGUSR2, lambda *_: None)
    server.close()
    # Python ends as it would after a script, flushing open files, unless threads that are left hold it up.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(1)

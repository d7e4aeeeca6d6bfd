"""gymdeck's side of one host process: asking it things, and finding the cause when it hangs, crashes or leaks."""

import os
import re
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.host.serve import name_place
from gymdeck.engine.host.wire import Wire
from gymdeck.engine.processes import host_variables, memory

_SCRIPT = Path(__file__).parents[1] / "host" / "start.py"
_LOOK_SECONDS = 0.1
# The requests that make environments.
_MAKERS = ("open", "renew")
# How long a call may take: as a rule, to make the environment, once the run's minutes are
# spent, and after a request to stop. The first and third grow to _SLOWEST_TIMES the slowest call so far.
_HUNG, _MAKING, _OVERDUE, _STOPPING, _SLOWEST_TIMES = 60.0, 120.0, 20.0, 5.0, 20
_SECONDS_TO_CLOSE, _SECONDS_TO_CLOSE_WHEN_STOPPING = 20.0, 2.0
# A leak is growth by this share of all memory, or by the second while less than the third is free.
_LEAK, _SMALL_LEAK, _NEARLY_FULL = 0.5, 0.1, 0.05


class Urgency:
    """What this process's run waits for. Its worker sets these, and calls to its hosts then give up sooner."""

    overdue = False
    stopping = False


class EnvError(RunError):
    """The environment failed. The message is the cause as a clause, such as "it raised KeyError (maze.py, line 3)"."""


class Abandoned(EnvError):
    """A call was given up, because the run has to stop or its result is not needed."""


class _HostTraceback(Exception):
    pass


class HostProcess:
    """`send` and `receive` take turns. `siblings` counts the hosts that share a batch, this one too."""

    def __init__(self, python: str, folder: Path, *, timeout: float, siblings: int, quiet: bool) -> None:
        self.timeout, self._siblings = timeout, siblings
        self.slowest = 0.0
        self.cancel = threading.Event()
        self._pid = self._first_bytes = self._bytes = 0
        self._asked: str | None = None
        self._sent = self._looked = time.monotonic()
        # Where the last words are, if output is not for the user's eyes.
        self._output = tempfile.TemporaryFile() if quiet else None  # noqa: SIM115
        self._report = tempfile.TemporaryFile()  # noqa: SIM115
        self._socket, theirs = socket.socketpair()
        self._socket.settimeout(_LOOK_SECONDS)
        self._wire = Wire(self._socket)
        lifeline, self._lifeline = os.pipe()
        descriptors = (theirs.fileno(), lifeline, self._report.fileno())
        try:
            self._keeper = subprocess.Popen(
                [python, _SCRIPT, *map(str, descriptors)],
                cwd=folder,
                env={**host_variables(), "PWD": str(folder)},
                stdin=subprocess.DEVNULL,
                stdout=self._output or 2,
                stderr=self._output,
                pass_fds=descriptors,
                # Out of reach of the terminal's keys, but in this session, within which niceness counts.
                process_group=0,
            )
        finally:
            theirs.close()
            os.close(lifeline)

    def send(self, name: str, *arguments: Any) -> None:
        if self._asked:  # An earlier call was cancelled.
            with suppress(InputError):
                self.receive()
        self._asked, self._sent = name, time.monotonic()
        with suppress(ConnectionError):  # `receive` finds out why it has gone.
            self._wire.send((name, arguments))

    def receive(self) -> Any:
        heard = self._sent
        while True:
            try:
                kind, *content = self._wire.receive()
            except TimeoutError:
                kind = "silence"
            except EOFError, ConnectionError:
                raise self._ended() from None
            now = time.monotonic()
            if now - self._looked > _LOOK_SECONDS:
                # Time in which this process did not run, as under SIGSTOP, is not the environment's.
                heard += now - self._looked if kind == "silence" and now - max(heard, self._looked) > _STOPPING else 0
                self._looked = now
                self._check_memory()
            if kind == "silence":
                self._check_alive(now - heard)
            else:
                if self._asked == "tick":
                    self.slowest = max(self.slowest, now - heard)
                heard = now
            if kind == "started":
                self._pid = content[0]
            elif kind in ("done", "refused", "failed"):
                self._asked = None
                if kind == "done":
                    return content[0]
                raise (InputError if kind == "refused" else EnvError)(content[0]) from _HostTraceback(content[1])
            elif self.cancel.is_set() or (Urgency.stopping and now - self._sent > _STOPPING):
                raise Abandoned(f"it was busy for {now - self._sent:.0f} s{self._place() if Urgency.stopping else ''}")

    def dismiss(self) -> None:
        """Begin to close. A host that is within a call is interrupted."""
        if self._asked:
            self._let_go()
        elif self._lifeline:
            self.send("close")

    def wait(self) -> None:
        """After `dismiss`: until every copy is closed, and every process that they started has ended."""
        while self._lifeline and self._keeper.poll() is None:
            patience = _SECONDS_TO_CLOSE_WHEN_STOPPING if Urgency.stopping or self._output else _SECONDS_TO_CLOSE
            if time.monotonic() - self._sent > patience:
                break
            time.sleep(0.002)
        self._let_go()
        if self._keeper.wait() and self._pid:  # The keeper itself was killed.
            with suppress(OSError):
                os.killpg(self._pid, signal.SIGKILL)
            self._pid = 0
        self._socket.close()
        for file in filter(None, (self._report, self._output)):
            file.close()

    def _let_go(self) -> None:
        if self._lifeline:
            os.close(self._lifeline)
            self._lifeline = 0

    def _check_alive(self, silent: float) -> None:
        # A forked child may hold the channel open after the host has died.
        if self._keeper.poll() is not None:
            raise self._ended()
        limit = self.timeout or max(_OVERDUE if Urgency.overdue else _HUNG, _SLOWEST_TIMES * self.slowest)
        if silent > (self.timeout or _MAKING if self._asked in _MAKERS else limit):
            raise EnvError(
                f"it hung for {silent:.0f} s{self._place()}. If its calls can take that long, raise env.timeout"
            )

    def _check_memory(self) -> None:
        if not self._pid or self._asked in _MAKERS:
            return
        with suppress(psutil.Error):
            self._bytes = psutil.Process(self._pid).memory_info().rss
        self._first_bytes = self._first_bytes or self._bytes
        if (grown := (self._bytes - self._first_bytes) * self._siblings) < 1e8:
            return
        share = grown / (total := memory())
        if share > _LEAK or (share > _SMALL_LEAK and psutil.virtual_memory().available < _NEARLY_FULL * total):
            raise EnvError(f"it leaks memory: its copies grew by {grown / 1e9:.1f} GB, of {total / 1e9:.1f} GB")

    def _place(self) -> str:
        """Where the host is now."""
        if not self._pid:
            return ""
        with suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGUSR1)
        time.sleep(2 * _LOOK_SECONDS)
        return _stack_place(_read(self._report))

    def _ended(self) -> EnvError:
        with suppress(subprocess.TimeoutExpired):
            self._keeper.wait(_STOPPING)
        report = _read(self._report)
        written = report.rpartition("\n")[2]
        status = int(written) if written.lstrip("-").isdecimal() else self._keeper.returncode or 0
        if status >= 0:
            words = "".join(_read(self._output).strip().splitlines()[-1:])[:300] if self._output else ""
            return EnvError(f"it ended its process, with status {status}{f': {words}' if words else ''}")
        if -status == signal.SIGKILL:
            return EnvError(f"its process was killed, as when memory runs out. It had {self._bytes / 1e9:.1f} GB")
        name = (signal.strsignal(-status) or "").lower()
        return EnvError(f"it crashed with {signal.Signals(-status).name}, {name}{_stack_place(report)}")


def _read(file: Any) -> str:
    size = os.fstat(file.fileno()).st_size
    return os.pread(file.fileno(), 1 << 16, max(0, size - (1 << 16))).decode(errors="replace")


def _stack_place(report: str) -> str:
    """faulthandler lists the main thread last. From Python 3.14 on, a crash's C stack follows it."""
    stack = report.partition("C stack trace")[0].rpartition("(most recent call first):")[2]
    return name_place([(file, int(line)) for file, line in re.findall(r'File "(.*)", line (\d+)', stack)])

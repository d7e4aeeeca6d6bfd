"""The script that starts a host. It splits in two: the host, and a keeper that cleans up after it.

The keeper runs none of the user's code, so it still works when the host hangs or crashes. Once the host has ended,
or gymdeck has closed the lifeline (as the kernel does if gymdeck is killed), it ends every process below it.
"""

from __future__ import annotations

import sys

if __name__ == "__main__" and not getattr(sys.flags, "safe_path", False):
    del sys.path[0]  # This folder: its modules must not shadow the user's.

import ctypes
import importlib.util
import os
import select
import signal
import time
from contextlib import suppress
from pathlib import Path

_SECONDS_TO_CLOSE = 2.0
_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main(channel: int, lifeline: int, report: int) -> None:
    """`report` is a file that gets the host's stack after a crash or on SIGUSR1, and at last its exit status."""
    for descriptor in (channel, lifeline, report):
        os.set_inheritable(descriptor, False)
    # A shutdown signals every process at once, and the run should then save, not fail. A handler, unlike SIG_IGN,
    # is not inherited by the programs that an environment starts.
    for number in (*_STOP_SIGNALS, signal.SIGUSR2):
        signal.signal(number, lambda *_: None)
    _prctl(_SET_CHILD_SUBREAPER, 1)
    host = os.fork()
    if host:
        os.close(channel)
        status = _wait(host, lifeline)
        _end_descendants(host)
        os.write(report, f"\n{status}".encode())
        os._exit(0)
    os.close(lifeline)
    _become_host(channel, report)


def _become_host(channel: int, report: int) -> None:
    import faulthandler  # It cannot be loaded in a subinterpreter, where this file runs too.

    os.setpgid(0, 0)
    _prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)
    with suppress(OSError):  # If memory runs out, the kernel should end the environment and not the worker.
        Path("/proc/self/oom_score_adj").write_text("1000")
    faulthandler.enable(report, all_threads=False)
    faulthandler.register(signal.SIGUSR1, report, all_threads=True)
    os.register_at_fork(after_in_child=_default_signals)
    _load_gymdeck()
    # The rest of this package knows no task. It gets the families' hooks from here.
    families = importlib.import_module("gymdeck.engine.tasks.catalog").families()
    importlib.import_module("gymdeck.engine.host.simulators").SIMULATORS.extend(families)
    del sys.argv[1:]  # Some environments parse the command line.
    importlib.import_module("gymdeck.engine.host.serve").serve(channel)


def _load_gymdeck() -> None:
    package = Path(__file__).parents[2]
    spec = importlib.util.spec_from_file_location("gymdeck", package / "__init__.py")
    assert spec and spec.loader
    sys.modules["gymdeck"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["gymdeck"])


def _default_signals() -> None:
    with suppress(ValueError):  # Python 3.8 has no main thread yet, after a fork from another thread.
        for number in (*_STOP_SIGNALS, signal.SIGUSR2):
            signal.signal(number, signal.SIG_DFL)


def _wait(host: int, lifeline: int) -> int:
    """The host's exit status, or minus the signal that ended it."""
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    events = select.poll()
    for descriptor in (woken, lifeline):
        events.register(descriptor, select.POLLIN)
    deadline = None
    while True:
        ended, status = os.waitpid(-1, os.WNOHANG)
        if ended == host:
            return -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status)
        if ended:
            continue
        for descriptor, _ in events.poll(None if deadline is None else 50):
            if descriptor == woken:
                os.read(woken, 4096)
            else:
                events.unregister(lifeline)
                deadline = time.monotonic() + _SECONDS_TO_CLOSE
                os.kill(host, signal.SIGUSR2)
        if deadline and time.monotonic() > deadline:
            os.kill(host, signal.SIGKILL)


def _end_descendants(host: int) -> None:
    """On Linux, orphans become the keeper's children, even those that left the host's process group."""
    # Once the others are gone, multiprocessing's tracker frees their semaphores and shared memory, and ends.
    spared_until = time.monotonic() + _SECONDS_TO_CLOSE
    with suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
            for file in Path("/proc").glob("[0-9]*/stat"):
                with suppress(OSError):
                    if int(file.read_bytes().rpartition(b")")[2].split()[1]) != os.getpid():
                        continue
                    is_tracker = b"multiprocessing.resource_tracker" in file.with_name("cmdline").read_bytes()
                    if not is_tracker or time.monotonic() > spared_until:
                        os.kill(int(file.parent.name), signal.SIGKILL)
            time.sleep(0.005)
    with suppress(OSError):
        os.killpg(host, signal.SIGKILL)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, int(value), 0, 0, 0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
elif __name__ == "__child__":  # As children.py runs it.
    _load_gymdeck()

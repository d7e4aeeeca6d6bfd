"""The queue: a file in the home folder, and a dispatcher process that lives while runs wait.

Run as a module, this is that dispatcher.
"""

import socket
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from gymdeck.engine.errors import InputError, describe
from gymdeck.engine.files import is_locked, locked, write_whole
from gymdeck.engine.processes import cores, spawn
from gymdeck.engine.runs import control
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.status import Status


class Entry(msgspec.Struct):
    name: str
    # Where it was queued from: an environment may open files by relative paths.
    folder: str
    # Runs that were paused when it was queued. It may have their cores; a run paused later keeps its own,
    # because people pause to get their machine back.
    paused: list[str] = []


class Queue(msgspec.Struct):
    waiting: list[Entry] = []
    # How many runs may go at once; 0 fills the cores, counting each run's threads.
    parallel: int = 0


def read_queue(home: Home) -> Queue:
    try:
        return msgspec.json.decode((home.path / ".queue.json").read_bytes(), type=Queue)
    except (FileNotFoundError, NotADirectoryError, msgspec.DecodeError):
        return Queue()


def enqueue(home: Home, runs: Iterable[Run]) -> None:
    """Put runs that have no worker at the end of the queue."""
    runs = list(runs)
    for run in runs:
        control.await_exit(run)
    paused = [status.name for status in home.statuses() if status.state == "paused"]
    with _editing(home) as queue:
        for run in runs:
            mark_queued(run)
            if all(entry.name != run.name for entry in queue.waiting):
                queue.waiting.append(Entry(run.name, str(Path.cwd()), paused))
    revive(home)


def mark_queued(run: Run) -> None:
    with run.claim():
        status = run.status_under_lock()
        if status.state != "queued":
            status.state, status.error = "queued", None
            run.write_status(status)


def mark_failed(run: Run, error: str) -> None:
    """For a run that could not be started."""
    with suppress(OSError, InputError), run.claim():
        status = run.status_under_lock()
        status.state, status.error = "failed", error
        run.write_status(status)


def move(home: Home, name: str, places: int) -> None:
    """Move a waiting run towards the end of the queue, or with negative `places` towards its head."""
    with _editing(home) as queue:
        names = [entry.name for entry in queue.waiting]
        if name not in names:
            raise InputError(f"{name} is not waiting in the queue.")
        index = names.index(name)
        queue.waiting.insert(max(0, index + places), queue.waiting.pop(index))


def set_parallel(home: Home, runs: int) -> None:
    with _editing(home) as queue:
        queue.parallel = max(0, runs)


def revive(home: Home) -> None:
    """Start a dispatcher if runs wait and there is none, as after a crash. Cheap enough to call at every look."""
    if read_queue(home).waiting and not is_locked(home.path / ".dispatcher.lock"):
        spawn(f"{__package__}.queue", str(home.path))


@contextmanager
def _editing(home: Home) -> Iterator[Queue]:
    home.path.mkdir(parents=True, exist_ok=True)
    with locked(home.path / ".queue.lock", patience=60):
        queue, before = read_queue(home), read_queue(home)
        try:
            yield queue
        finally:
            if queue != before:
                write_whole(home.path / ".queue.json", msgspec.json.encode(queue))


def _dispatch(home: Home) -> None:
    """Start runs in order, as cores come free, until none waits."""
    while read_queue(home).waiting:
        statuses = {status.name: status for status in home.statuses()}
        busy = [status for status in statuses.values() if status.live and status.host in (None, socket.gethostname())]
        with _editing(home) as queue:
            for entry in list(queue.waiting):
                run = Run(home.path / entry.name)
                status = statuses.get(entry.name)
                if status is None or status.state != "queued":
                    status = _if_queued(run)
                if status is None:
                    queue.waiting.remove(entry)
                elif _has_room(queue, busy, entry, status):
                    _start(run, Path(entry.folder))
                    queue.waiting.remove(entry)
                    busy.append(status)
                else:
                    break
        time.sleep(0.2 + len(statuses) / 500)


def _if_queued(run: Run) -> Status | None:
    with suppress(InputError):
        if (status := run.status()).state == "queued":
            return status
    return None


def _has_room(queue: Queue, busy: list[Status], entry: Entry, status: Status) -> bool:
    busy = [other for other in busy if not (other.state == "paused" and other.name in entry.paused)]
    if queue.parallel:
        return len(busy) < queue.parallel
    return not busy or sum(other.threads for other in busy) + status.threads <= cores()


def _start(run: Run, folder: Path) -> None:
    try:
        control.launch(run, only_queued=True, folder=folder if folder.is_dir() else run.path)
    except InputError:
        pass  # It was stopped, removed or started by hand in the meantime.
    except OSError as error:
        mark_failed(run, describe(error))


if __name__ == "__main__":
    _home = Home(sys.argv[1])
    # Look again after letting go: a run queued at that moment found the lock taken and started nobody.
    with suppress(BlockingIOError):
        while read_queue(_home).waiting:
            with locked(_home.path / ".dispatcher.lock", patience=0.2):
                _dispatch(_home)

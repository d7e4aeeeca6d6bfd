"""The queue: the runs whose status says that they wait, and a dispatcher process that lives while any does.

A file in the home folder holds their order. The dispatcher puts back whatever that file has lost.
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
from gymdeck.engine.processes import cores, memory, spawn
from gymdeck.engine.runs import control, variables
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.status import Status

_USABLE_MEMORY = 0.85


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
    except OSError, ValueError, msgspec.DecodeError:
        return Queue()


def enqueue(home: Home, runs: Iterable[Run]) -> None:
    """Put runs at the end of the queue. Any that were started or deleted in the meantime are left out."""
    runs = list(runs)
    for run in runs:
        with suppress(InputError):
            control.await_exit(run)
    with _joining(home) as joined:
        for run in runs:
            with suppress(InputError):
                joined.append(mark_queued(run, Path.cwd()))


def resume(home: Home, run: Run, budget: control.Budget | None = None) -> None:
    """Queue one run, with any new budget, or refuse it and change nothing."""
    status = control.await_exit(run)
    if not status.live:
        control.check_resumable(run, status)
    with _joining(home) as joined:
        joined.append(mark_queued(run, Path.cwd(), budget))


def mark_queued(run: Run, folder: Path | None = None, budget: control.Budget | None = None) -> Status:
    """With the `folder` to train in, the run waits for this home's dispatcher. Without, for a cluster."""
    with run.claim():
        status = run.status_under_lock()
        if not status.waits:
            status.queued_at, status.queued_from = (time.time(), str(folder)) if folder else (None, None)
        if budget:
            from gymdeck.engine.runs.budget import with_budget

            with_budget(run.config(), status, budget)  # A refusal has to come before the variables are stored.
        if folder:
            variables.keep(run, status)
        control.enter(run, status, "queued", budget)
    return status


def mark_failed(run: Run, error: str) -> None:
    """For a run that could not be started."""
    with suppress(OSError, InputError), run.claim():
        status = run.status_under_lock()
        status.state, status.error = "failed", error
        variables.forget(status)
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


def revive(home: Home, statuses: Iterable[Status] = ()) -> None:
    """Start a dispatcher if runs wait and there is none, as after a crash. Cheap enough to call at every look.

    `statuses` are any that the caller has at hand. They show waiting runs that the queue's file has lost.
    """
    if _anyone_waits(home, statuses) and not is_locked(home.path / ".dispatcher.lock"):
        spawn(f"{__package__}.queue", str(home.path))


def _anyone_waits(home: Home, statuses: Iterable[Status]) -> bool:
    return bool(read_queue(home).waiting) or any(status.waits for status in statuses)


@contextmanager
def _joining(home: Home) -> Iterator[list[Status]]:
    """Runs that are added to the list get their places and a dispatcher, even if the caller is interrupted."""
    paused = [status.name for status in home.statuses() if status.state == "paused"]
    joined: list[Status] = []
    try:
        with _editing(home, needed=False) as queue:
            try:
                yield joined
            finally:
                _admit(queue, joined, paused)
    finally:
        revive(home, joined)


def _admit(queue: Queue, statuses: Iterable[Status], paused: list[str]) -> None:
    known = {entry.name for entry in queue.waiting}
    for status in sorted(statuses, key=lambda status: status.queued_at or 0):
        if status.waits and status.name not in known:
            queue.waiting.append(Entry(status.name, status.queued_from or status.folder, paused))


@contextmanager
def _editing(home: Home, *, needed: bool = True) -> Iterator[Queue]:
    """A change that is not `needed` follows from the statuses, so a full disk may lose it."""
    home.path.mkdir(parents=True, exist_ok=True)
    with locked(home.path / ".queue.lock", patience=60):
        queue, before = read_queue(home), read_queue(home)
        try:
            yield queue
        finally:
            if queue != before:
                with suppress(*(() if needed else (OSError,))):
                    write_whole(home.path / ".queue.json", msgspec.json.encode(queue))


def _dispatch(home: Home) -> None:
    """Start runs in order, as cores come free, until none waits."""
    while True:
        statuses = {status.name: status for status in home.statuses()}
        busy = [status for status in statuses.values() if status.live and status.host in (None, socket.gethostname())]
        with _editing(home, needed=False) as queue:
            _admit(queue, statuses.values(), [])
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
        if not queue.waiting:
            return


def _if_queued(run: Run) -> Status | None:
    with suppress(InputError, OSError):
        if (status := run.status()).state == "queued":
            return status
    return None


def _has_room(queue: Queue, busy: list[Status], entry: Entry, status: Status) -> bool:
    if status.exclusive and any(other.env == status.env for other in busy):
        return False
    # A paused run lends its cores, but keeps its memory.
    if busy and sum(other.memory for other in busy) + status.memory > _USABLE_MEMORY * memory():
        return False
    busy = [other for other in busy if not (other.state == "paused" and other.name in entry.paused)]
    if queue.parallel:
        return len(busy) < queue.parallel
    return not busy or sum(other.threads for other in busy) + status.threads <= cores()


def _start(run: Run, folder: Path) -> None:
    try:
        environment = variables.kept(run.status())
        control.launch(run, only_queued=True, folder=folder if folder.is_dir() else run.path, environment=environment)
    except InputError as error:
        if _if_queued(run):  # Otherwise it was stopped, removed or started by hand in the meantime.
            mark_failed(run, str(error))
    except OSError as error:
        mark_failed(run, describe(error))


if __name__ == "__main__":
    _home = Home(sys.argv[1])
    # Look again after letting go: a run queued at that moment found the lock taken and started nobody.
    with suppress(BlockingIOError):
        while _anyone_waits(_home, _home.statuses()):
            with locked(_home.path / ".dispatcher.lock", patience=0.2):
                _dispatch(_home)
    variables.forget_orphans()

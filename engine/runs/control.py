"""Starting and steering runs. Each call returns once its work is done."""

import os
import shutil
import signal
import socket
import subprocess
import time
import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.processes import spawn
from gymdeck.engine.runs import variables
from gymdeck.engine.runs.commands import Command, post, refuse_unheard, take_refusal, unheard
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.status import State, Status

WORKER = "gymdeck.engine.training.worker"
# A script may steer a run right after queueing it.
_TIME_TO_START = 1.5
# How long a worker has to save and exit.
SECONDS_TO_STOP = 11
UNSAVED = f"It did not stop within {SECONDS_TO_STOP} s, so it was ended. Resume goes on from the last checkpoint."
# New totals for run.steps, run.episodes or run.minutes.
Budget = Mapping[str, float]


def launch(
    run: Run,
    *,
    attached: bool = False,
    only_queued: bool = False,
    folder: Path | None = None,
    budget: Budget | None = None,
    environment: Mapping[str, str] | None = None,
) -> subprocess.Popen[bytes]:
    """Start a worker. An attached one saves and exits if this process dies, or closes the worker's stdin.

    It gets this process's environment variables, unless `environment` has others.
    """
    with run.claim() as lock:
        status = run.status_under_lock()
        if only_queued and status.state != "queued":
            raise InputError(f"{run.name} is no longer queued.")
        if not only_queued:
            check_resumable(run, status)
        refuse_unheard(run)
        status.queued_at = status.queued_from = None
        variables.forget(status)
        enter(run, status, "starting", budget)
        with run.log_file.open("ab") as log:
            # The worker inherits the lock, so there is no moment in which another could take the run.
            return spawn(
                WORKER,
                str(run.path),
                "attached" if attached else "detached",
                stdin=subprocess.PIPE if attached else subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock],
                cwd=folder,
                variables=environment,
            )


def check_resumable(run: Run, status: Status) -> None:
    """Refuse a run that its worker would refuse, while that still leaves its state and its budget as they are."""
    if status.baseline:
        raise InputError(f"{run.name} is a baseline, so it has nothing to train.")
    _check_checkpoints(run, status)
    if status.python or run.code.exists() or ":" in status.agent:
        from gymdeck.engine.runs.code import check_code

        check_code(run, run.config())


def _check_checkpoints(run: Run, status: Status) -> None:
    from gymdeck.engine.runs.race_files import awaits_handover
    from gymdeck.engine.runs.resuming import find_resume_point

    if not awaits_handover(run):
        find_resume_point(run, run.config(), status)


def take_latest_code(run: Run, budget: Budget | None = None) -> None:
    """Freeze the user's files anew, for the run's next worker. A paused run stops: its hosts hold the old code."""
    from gymdeck.engine.runs import code
    from gymdeck.engine.runs.budget import with_budget

    status, config = run.status(), run.config()
    if status.baseline:
        raise InputError(f"{run.name} is a baseline. To score your code as it is now, make a new one.")
    if status.live and status.state != "paused":
        raise InputError(f"{run.name} is already training. Stop it first.")
    if budget:
        with_budget(config, status, budget)
    elif status.state == "finished":
        raise InputError(f"{run.name} has finished. To train on, give it a larger --steps, --episodes or --minutes.")
    _check_checkpoints(run, status)
    if latest := code.latest_code(run, config):
        stop(run)
        with run.claim():
            code.replace_code(run, latest)


def enter(run: Run, status: Status, state: State, budget: Budget | None = None) -> None:
    """For the holder of the lock: store a new state and any new budget, both or neither."""
    status.state, status.error, status.notices, status.rows = state, None, [], {}
    status.ending = None
    if budget:
        from gymdeck.engine.runs.budget import with_budget

        run.write_config(with_budget(run.config(), status, budget), status)
    else:
        run.write_status(status)


def pause(run: Run) -> Status:
    """Save, and idle in memory."""
    return _send(run, Command("pause"))


def wake(run: Run, budget: Budget | None = None) -> Status:
    return _send(run, Command("wake", budget=dict(budget or {})))


def checkpoint(run: Run) -> Status:
    """Save a checkpoint that is never pruned."""
    return _send(run, Command("checkpoint"))


def change(run: Run, key: str, value: float) -> Status:
    """Change a live setting. The run records it in its config, with the step."""
    from gymdeck.engine.planning.checks import check_change

    check_change(run.config(), key, value)
    return _send(run, Command("change", key, value))


def stop(run: Run) -> Status:
    """Save and exit, or leave the queue. A run that is not going stays as it is. This returns within 15 s."""
    while (status := run.status()).state == "queued":
        try:
            with run.claim(patience=0.1):
                if (status := run.status_under_lock()).state == "queued":
                    status.state = "stopped"
                    variables.forget(status)
                    run.write_status(status)
        except InputError:
            continue  # The queue is starting it just now.
    if status.live:
        post(run, Command("stop"))
        _await_stop(run, time.monotonic() + SECONDS_TO_STOP + 2)
    return run.status()


def _await_stop(run: Run, deadline: float) -> None:
    """A worker ends itself in time, unless it is frozen, as by native code that holds the GIL."""
    _wait(run, lambda: time.monotonic() > deadline)
    if not (status := run.status()).live:
        return
    if not status.pid or status.host != socket.gethostname():
        raise RunError(f"The worker of {run.name} on {status.host or 'its machine'} does not answer. End it there.")
    with suppress(ProcessLookupError):
        os.kill(status.pid, signal.SIGKILL)
    with run.claim():
        status = run.status_under_lock()
        status.state, status.error, status.notices = "stopped", None, [*status.notices, UNSAVED]
        status.rows = {}  # Some may not have reached the disk.
        run.write_status(status)


def set_budget(run: Run, budget: Budget) -> None:
    """Replace the budgets of a run that has no worker, without starting it."""
    from gymdeck.engine.runs.budget import with_budget

    with run.claim():
        run.write_config(with_budget(run.config(), run.status_under_lock(), budget))


def await_exit(run: Run) -> Status:
    """The run's status, once a worker that is on its way out has gone."""
    status = run.status()
    if status.stopping or not status.live:
        _wait(run, lambda: (now := run.status()).live and not now.stopping)
    return run.status()


def remove(run: Run) -> None:
    """Delete a run that has no worker."""
    await_exit(run)
    # The lock is closed before the files go, because NFS cannot delete a folder that holds an open file.
    with run.claim():
        variables.forget(run.status_under_lock())
        # Renaming needs no free space, unlike a new folder.
        trash = run.path.rename(run.path.with_name(f".removed-{uuid.uuid4().hex}"))
    shutil.rmtree(trash)


def _send(run: Run, command: Command) -> Status:
    deadline = time.monotonic() + _TIME_TO_START
    while (status := run.status()).state == "queued" and time.monotonic() < deadline:
        time.sleep(0.02)
    if not status.live:
        raise InputError(f"{run.name} is {status.state}; it has no worker to {command.action}.")
    file = post(run, command)
    _wait(run, lambda: not file.exists())
    missed = file.exists()
    file.unlink(missing_ok=True)
    status, refusal = run.status(), take_refusal(file)
    if refusal:
        raise InputError(refusal)
    if status.state == "failed":
        raise RunError(f"{run.name} failed: {status.error}")
    if missed:
        raise InputError(unheard(run, command))
    return status


def _wait(run: Run, done: Callable[[], bool]) -> None:
    while not done() and run.has_worker():
        time.sleep(0.02)

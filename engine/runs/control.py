"""Starting and steering runs. Each call returns once its work is done."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.processes import spawn
from gymdeck.engine.runs.commands import Command, post
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.status import Status

WORKER = "gymdeck.engine.training.worker"
# A script may steer a run right after queueing it.
_TIME_TO_START = 1.5


def launch(
    run: Run, *, attached: bool = False, only_queued: bool = False, folder: Path | None = None
) -> "subprocess.Popen[bytes]":
    """Start a worker. An attached one saves and exits if this process dies, or closes the worker's stdin."""
    with run.claim() as lock:
        status = run.status_under_lock()
        if only_queued and status.state != "queued":
            raise InputError(f"{run.name} is no longer queued.")
        shutil.rmtree(run.commands, ignore_errors=True)
        run.commands.mkdir(mode=0o700)
        status.state, status.error, status.notices = "starting", None, []
        run.write_status(status)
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
            )


def pause(run: Run) -> Status:
    """Save, and idle in memory."""
    return _send(run, Command("pause"))


def wake(run: Run) -> Status:
    return _send(run, Command("wake"))


def checkpoint(run: Run) -> Status:
    """Save a checkpoint that is never pruned."""
    return _send(run, Command("checkpoint"))


def change(run: Run, key: str, value: float) -> Status:
    """Change a live setting. The run records it in its config, with the step."""
    from gymdeck.engine.config.checks import check_change

    check_change(run.config(), key, value)
    return _send(run, Command("change", key, value))


def stop(run: Run) -> Status:
    """Save and exit, or leave the queue. A run that is not going stays as it is."""
    while (status := run.status()).state == "queued":
        try:
            with run.claim(patience=0.1):
                if (status := run.status_under_lock()).state == "queued":
                    status.state = "stopped"
                    run.write_status(status)
        except InputError:
            continue  # The queue is starting it just now.
    if status.live:
        post(run, Command("stop"))
        _wait(run, lambda: False)
    return run.status()


def set_budget(run: Run, budget: dict[str, Any]) -> None:
    """Replace the budgets (run.steps and so on) of a run that has no worker or is paused."""
    from gymdeck.engine.config.request import Request, with_new_budget
    from gymdeck.engine.config.schema import with_values

    values = with_new_budget(Request(values=budget).checked_values())
    status = run.status()
    if status.live and status.state != "paused":
        raise InputError(f"{run.name} is already training. Pause or stop it to change its budget.")
    spent = {
        "run.steps": status.env_steps,
        "run.episodes": status.episodes,
        "run.minutes": status.seconds / 60,
    }
    for key, total in budget.items():
        if total <= spent[key] and total != getattr(run.config().run, key.removeprefix("run.")):
            raise InputError(f"A budget is the run's new total, and {run.name} has used {spent[key]:,.10g} {key[4:]}.")
    if status.solved:
        values["run.stop_when_solved"] = False
    run.write_config(with_values(run.config(), values))


def await_exit(run: Run) -> Status:
    """The run's status, once a worker that is on its way out has gone."""
    status = run.status()
    if status.stopping or not status.live:
        _wait(run, lambda: (now := run.status()).live and not now.stopping)
    return run.status()


def remove(run: Run) -> None:
    """Delete a run that has no worker."""
    await_exit(run)
    with run.claim(), tempfile.TemporaryDirectory(prefix=".removed-", dir=run.path.parent) as trash:
        run.path.rename(Path(trash) / "run")


def _send(run: Run, command: Command) -> Status:
    deadline = time.monotonic() + _TIME_TO_START
    while (status := run.status()).state == "queued" and time.monotonic() < deadline:
        time.sleep(0.02)
    if not status.live:
        raise InputError(f"{run.name} is {status.state}; it has no worker to {command.action}.")
    file = post(run, command)
    _wait(run, lambda: not file.exists())
    status = run.status()
    if status.state == "failed":
        raise RunError(f"{run.name} failed: {status.error}")
    return status


def _wait(run: Run, done: Callable[[], bool]) -> None:
    while not done() and run.has_worker():
        time.sleep(0.02)

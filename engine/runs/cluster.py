"""Training on a Dask cluster. Each run is a task that starts an ordinary worker in the shared folder of runs."""

import asyncio
import logging
import os
import re
import tempfile
import time
import uuid
import warnings
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from distributed import Client, Future, Scheduler, Security, fire_and_forget, get_worker
from distributed.comm import connect

from gymdeck.engine.errors import InputError, RunError, describe
from gymdeck.engine.files import is_locked, locked, write_whole
from gymdeck.engine.processes import user_variables
from gymdeck.engine.runs import control
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.pool import POLL_SECONDS, Pool
from gymdeck.engine.runs.queue import mark_failed, mark_queued
from gymdeck.engine.runs.status import Status

_CONNECT_SECONDS = 5
_FIRST_WORKER_SECONDS = 30
_RESTARTS = 3
# Variables that each machine or batch job keeps its own of.
_OF_THE_NODE = re.compile(r"SLURM|PBS_|CUDA_VISIBLE|SSH_|DASK_|XDG_RUNTIME|(HOSTNAME|TMPDIR|DISPLAY)$")


class Cluster(Pool):
    def __init__(self, home: Home, address: str) -> None:
        super().__init__(home)
        self._tasks: dict[str, Future] = {}
        # The client logs a lost connection as tracebacks. `tend` reports it in one line.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        try:
            # Given a malformed address or no key, a client hangs and fails again while it tidies up.
            asyncio.run(_try_connecting(address))
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                f"No Dask scheduler answers at {address!r} ({describe(error)}). "
                "Give the address that `dask scheduler` prints. For tls://, your Dask configuration must name its key."
            ) from None
        if not self._client.scheduler.address.startswith(("tls://", "wss://")):
            warnings.warn(f"{address} has no TLS, so anyone who can connect to it can run code as you.", stacklevel=2)
        try:
            self._check_workers()
        except BaseException:
            self.close()
            raise

    def slots(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def submit(self, runs: Sequence[Run]) -> None:
        for run in runs:
            control.await_exit(run)
            mark_queued(run)
            key = f"train-{uuid.uuid4().hex}"
            arguments = (str(run.path), str(Path.cwd()), key, user_variables())
            self._tasks[run.name] = self._client.submit(train_task, *arguments, key=key, retries=_RESTARTS)
        # The scheduler can keep only tasks that it has taken in, and submitting does not wait for that.
        tasks = [self._tasks[run.name] for run in runs]
        while not self._client.run_on_scheduler(_knows, {task.key for task in tasks}):
            time.sleep(0.02)
        fire_and_forget(tasks)

    def tend(self) -> None:
        if self._client.status != "running":
            raise RunError("Lost the Dask scheduler. When it is back, the same command continues.")
        for name, task in list(self._tasks.items()):
            if task.done():
                del self._tasks[name]
                if task.status == "error":
                    mark_failed(Run(self.home.path / name), f"The cluster gave up: {describe(task.exception())}")

    def expects(self, status: Status) -> bool:
        # A run that looks stopped or failed may be on its way to another machine.
        return status.name in self._tasks or super().expects(status)

    def close(self) -> None:
        self._client.close()

    def _check_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"No worker joined the cluster in {_FIRST_WORKER_SECONDS} s. Start one first.") from None
        self.home.path.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".cluster-", dir=self.home.path) as folder:
            probe = Path(folder) / "lock"
            try:
                with locked(probe, patience=0):
                    answers = self._client.run(worker_problem, str(probe), version("gymdeck"))
            except ImportError as error:
                raise InputError(f"Install gymdeck on the scheduler and every worker ({describe(error)}).") from None
        for worker, problem in answers.items():
            if problem:
                raise InputError(f"The Dask worker at {worker} {problem}")


def worker_problem(probe: str, expected_version: str) -> str | None:
    """Runs on each Dask worker, while the client holds a lock on `probe`."""
    home = Path(probe).parents[1]
    if version("gymdeck") != expected_version:
        return f"has gymdeck {version('gymdeck')}, and this machine has {expected_version}. Install the same."
    if not os.access(probe, os.W_OK):
        return f"cannot write to {home}. Every machine needs that folder shared, at the same path, as the same user."
    if not is_locked(Path(probe)):
        return f"does not see this machine's file locks in {home}. Mount it with locks (NFS 4, or Lustre's flock)."
    return None


def train_task(path: str, folder: str, key: str, variables: dict[str, str]) -> None:
    """Runs on a Dask worker, and again on another if that one dies. `variables` are those of the command."""
    run = Run(Path(path))
    # Exists while this task supervises a worker. Finding it means that an earlier attempt was cut off.
    marker = run.path / f".{key}"
    try:
        if marker.exists():
            _take_over(run, marker)
        environment = {name: value for name, value in variables.items() if not _OF_THE_NODE.match(name)}
        environment = {**user_variables(), **environment}
        place = _existing(folder, run)
        with control.launch(run, attached=True, only_queued=True, folder=place, environment=environment) as worker:
            write_whole(marker, str(worker.pid).encode())
            while (exit_status := worker.poll()) is None:
                # Leaving makes the run save and exit. A Dask worker that is closing would wait for it forever.
                if get_worker().status.name in ("closing", "closed", "failed"):
                    raise RunError("Its Dask worker closed.")
                time.sleep(POLL_SECONDS)
    except InputError:
        if not run.path.parent.exists():
            raise RunError(f"{run.path.parent} is not shared with this worker.") from None
        exit_status = 0  # It was stopped, removed or started by hand in the meantime.
    if exit_status not in (0, 1):
        raise RunError(f"The worker of {run.name} was killed, with status {exit_status}.")
    marker.unlink(missing_ok=True)


async def _try_connecting(address: str) -> None:
    connection = await connect(address, _CONNECT_SECONDS, **Security().get_connection_args("client"))
    await connection.close()


def _take_over(run: Run, marker: Path) -> None:
    """An orphaned worker saves and exits. Wait for that, and put the run back in line."""
    orphan = int(marker.read_bytes())
    while (status := run.status()).live and status.pid in (orphan, None):
        time.sleep(POLL_SECONDS)
    if not status.live and status.state != "finished":
        control.await_exit(run)
        with suppress(InputError):
            mark_queued(run)


def _existing(folder: str, run: Run) -> Path:
    return Path(folder) if Path(folder).is_dir() else run.path


def _knows(keys: set[str], dask_scheduler: Scheduler) -> bool:
    return keys.issubset(dask_scheduler.tasks)

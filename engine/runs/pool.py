"""Where the runs of a sweep or a search train: this machine's queue. `cluster.py` has the other kind of pool."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from gymdeck.engine.errors import InputError
from gymdeck.engine.processes import cores
from gymdeck.engine.runs import control, queue
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.status import Status

POLL_SECONDS = 0.2
_MOST_AT_ONCE = 128


class Pool:
    """This machine's queue."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._submitted: list[Run] = []

    def slots(self) -> int:
        """How many runs of one thread can train at once."""
        return queue.read_queue(self.home).parallel or cores()

    def submit(self, runs: Sequence[Run]) -> None:
        """Have runs without a worker trained, whether or not this process lives on."""
        queue.enqueue(self.home, runs)
        self._submitted += runs

    def tend(self) -> None:
        """Call this now and then while waiting."""
        waiting = [(run, status) for run in self._submitted if (status := run.written_status()) and status.waits]
        self._submitted = [run for run, _ in waiting]
        queue.revive(self.home, [status for _, status in waiting])

    def expects(self, status: Status) -> bool:
        """Whether the run trains or is going to."""
        return status.live or status.state == "queued"

    def wait(self, runs: Sequence[Run], report: Callable[[list[Status]], None]) -> list[Status]:
        """Until no run is going any more. Runs that are deleted meanwhile drop out."""
        while True:
            self.tend()
            statuses = []
            for run in runs:
                with suppress(InputError):
                    statuses.append(run.status())
            report(statuses)
            if not any(map(self.expects, statuses)):
                return statuses
            time.sleep(POLL_SECONDS + len(runs) / 500)


def stop_all(runs: Sequence[Run]) -> None:
    """Save and stop. Waiting runs go first, or the queue would start them in the others' places."""

    def stop(run: Run, only_queued: bool = False) -> None:
        with suppress(InputError, OSError):
            if not only_queued or run.status().state == "queued":
                control.stop(run)

    for run in runs:
        stop(run, only_queued=True)
    # Side by side, because each may take seconds.
    with ThreadPoolExecutor(_MOST_AT_ONCE) as threads:
        list(threads.map(stop, runs))

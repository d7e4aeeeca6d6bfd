"""Training in the foreground: a worker that lives only as long as its caller wants."""

import subprocess
from collections.abc import Callable
from contextlib import suppress

from gymdeck.engine.runs.control import Budget, launch
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.status import Status


def supervise(run: Run, report: Callable[[Status], None] | None = None, budget: Budget | None = None) -> int:
    """Train until the worker ends, and return its exit status.

    `report` gets the status a few times a second. If it raises, or on Ctrl-C, the run saves and stops first.
    """
    worker = launch(run, attached=True, budget=budget)
    assert worker.stdin
    try:
        while worker.poll() is None:
            if report:
                report(run.status())
            with suppress(subprocess.TimeoutExpired):
                worker.wait(0.25)
    finally:
        worker.stdin.close()
        worker.wait()
    if report:
        report(run.status())  # A short run's notices may have come after the last look.
    return worker.returncode

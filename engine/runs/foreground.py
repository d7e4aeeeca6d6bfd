"""Training in the foreground: a worker that lives only as long as its caller wants."""

import subprocess
from collections.abc import Callable
from contextlib import suppress

from gymdeck.engine.runs.control import launch
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.status import Status


def supervise(run: Run, report: Callable[[Status], None] | None = None) -> int:
    """Train until the worker ends, and return its exit status.

    `report` gets the status a few times a second. If it raises, or on Ctrl-C, the run saves and stops first.
    """
    worker = launch(run, attached=True)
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
    return worker.returncode

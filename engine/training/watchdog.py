"""Looking out for requests while the worker's main thread is held up, so that nothing can keep a run from stopping."""

import os
import threading
import time
from contextlib import suppress

from gymdeck.engine.envs.process import Urgency
from gymdeck.engine.runs.commands import pending
from gymdeck.engine.runs.control import SECONDS_TO_STOP, UNSAVED
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.training.heartbeat import Heartbeat

_POLL = 0.25


def watch(run: Run, heartbeat: Heartbeat) -> None:
    threading.Thread(target=_watch, args=(run, heartbeat), daemon=True).start()


def _watch(run: Run, heartbeat: Heartbeat) -> None:
    status = heartbeat.status
    while not Urgency.stopping:
        time.sleep(_POLL)
        with suppress(OSError):
            Urgency.overdue = bool(heartbeat.trainer and 0 < 60 * heartbeat.trainer.config.run.minutes < status.seconds)
            Urgency.stopping = status.stopping or any(command.action == "stop" for _, command in pending(run))
    time.sleep(SECONDS_TO_STOP)
    with suppress(OSError):
        if status.live:
            heartbeat.end_unsaved(UNSAVED)
    os._exit(0)

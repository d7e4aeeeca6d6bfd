"""Keeping status.json fresh, from a thread that slow work cannot hold up."""

import os
import socket
import threading
import time
from collections import deque
from contextlib import suppress
from typing import TYPE_CHECKING

from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.status import State

if TYPE_CHECKING:
    from gymdeck.engine.training.racing import Racing
    from gymdeck.engine.training.trainer import Trainer

_BEAT, _PAUSED_BEAT = 0.2, 5.0
# Speed and time left are measured over this many beats.
_WINDOW = 100


class Heartbeat:
    def __init__(self, run: Run) -> None:
        self._run = run
        self.status = run.status()
        # Held open, so that no other folder can get its inode.
        self._folder = os.open(run.path, os.O_RDONLY)
        self.status.pid, self.status.host = os.getpid(), socket.gethostname()
        self.trainer: Trainer | Racing | None = None
        self._guard = threading.Lock()
        self._history: deque[tuple[float, int, list[float]]] = deque(maxlen=_WINDOW)
        threading.Thread(target=self._beat, daemon=True).start()

    def publish(self, state: State | None = None) -> None:
        self.leave_if_folder_is_gone()
        with self._guard:
            status = self.status
            status.state, status.heartbeat = state or status.state, time.time()
            if self.trainer:
                self.trainer.describe(status)
                self._measure(self.trainer.shares())
            if not status.live:
                status.pid = None
            self._run.write_status(status)

    def follow(self, trainer: Trainer | Racing | None) -> None:
        """Describe this from now on, and measure its speed anew."""
        with self._guard:
            self.trainer = trainer
            self._history.clear()

    def end_unsaved(self, notice: str) -> None:
        """The last status of a worker that is cut off. Rows that the trainer counts may not have reached the disk."""
        with self._guard:
            self.trainer, self.status.rows, self.status.notices = None, {}, [*self.status.notices, notice]
        self.publish("stopped")

    def leave_if_folder_is_gone(self) -> None:
        """End at once if the folder was moved or deleted: its path may be another run's by now."""
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(self._folder), self._run.path.stat()):
                return
        print("The run's folder was moved or deleted while it trained.")
        os._exit(1)

    def _beat(self) -> None:
        while self.status.live:
            if self.status.state != "paused" or time.time() - self.status.heartbeat > _PAUSED_BEAT:
                # A full disk is the training thread's to report, when it next saves.
                with suppress(OSError):
                    self.publish()
            time.sleep(_BEAT)

    def _measure(self, shares: list[float]) -> None:
        status = self.status
        if status.state != "running":
            return
        self._history.append((status.seconds, status.env_steps, shares))
        seconds, steps, earlier = self._history[0]
        if (passed := status.seconds - seconds) > _BEAT / 2:
            status.steps_per_second = (status.env_steps - steps) / passed
            left = [
                max(0, 1 - now) * passed / (now - then) for now, then in zip(shares, earlier, strict=True) if now > then
            ]
            status.seconds_left = min(left, default=None)

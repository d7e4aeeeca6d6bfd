"""Changing the queue's order, and how many runs train at once."""

import asyncio
from collections.abc import Callable
from typing import Any

from gymdeck.engine.runs import queue
from gymdeck.engine.runs.status import Status
from gymdeck.tui.data.monitor import RunMonitor
from gymdeck.tui.jobs import in_thread
from gymdeck.tui.screens.base import BaseScreen


class QueueActions:
    def __init__(self, screen: BaseScreen, monitor: RunMonitor) -> None:
        self._screen, self._monitor = screen, monitor
        # Keeps the edits in the order in which their keys were pressed.
        self._lock = asyncio.Lock()

    def move(self, status: Status, places: int) -> None:
        self._edit(queue.move, status.name, places)

    def change_parallel(self, step: int) -> None:
        """A limit of 0 is automatic. From there, the step counts from the number of live runs."""
        overview = self._monitor.overview
        live = sum(status.live for status in overview.runs)
        parallel = overview.parallel + step if overview.parallel else max(1, live + step)
        self._monitor.expect_parallel(parallel)
        self._edit(queue.set_parallel, parallel)

    def _edit(self, edit: Callable[..., None], *arguments: Any) -> None:
        async def perform() -> None:
            async with self._lock:
                await in_thread(edit, self._monitor.home, *arguments, finish=True)
            self._monitor.poll_soon()

        self._screen.in_background(perform)

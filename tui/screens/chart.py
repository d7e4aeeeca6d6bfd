"""The full-screen chart of one run, or of the marked runs."""

import asyncio
import time
from collections.abc import Iterable

import msgspec
from textual.widget import Widget

from gymdeck.engine.errors import RunError
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.view.messages import Compared
from gymdeck.tui.data.metrics import AXES, available
from gymdeck.tui.data.run_files import RunFiles
from gymdeck.tui.jobs import in_process, in_thread
from gymdeck.tui.keys import bindings
from gymdeck.tui.screens.base import BaseScreen
from gymdeck.tui.widgets.chart_view import ChartView

_SMOOTHINGS = (0.0, 0.3, 0.6, 0.8, 0.9, 0.95, 0.99)
# At most this many runs get a line of their own. The comparison covers them all.
_MAX_LINES = 24
# The comparison is repeated as the runs grow, using at most this share of a core.
_COMPARING_SHARE = 0.1


class ChartScreen(BaseScreen):
    KEYS = "Chart"
    BINDINGS = bindings("Chart")

    def __init__(self, runs: list[Run], target: float | None) -> None:
        super().__init__()
        self._runs, self._outdated = runs, True
        self.view = ChartView([RunFiles(run) for run in runs[:_MAX_LINES]], target)

    def contents(self) -> Iterable[Widget]:
        yield self.view

    def on_mount(self) -> None:
        self._changed()
        self.in_background(self._follow)
        if len(self._runs) > 1:
            self.in_background(self._compare)

    def action_metric(self, step: int) -> None:
        metrics = self.view.metrics
        self.view.metric = metrics[(metrics.index(self.view.metric) + step) % len(metrics)]
        self._changed()

    def action_axis(self) -> None:
        axes = list(AXES)
        self.view.axis = axes[(axes.index(self.view.axis) + 1) % len(axes)]
        self._changed()

    def action_smooth(self, step: int) -> None:
        index = _SMOOTHINGS.index(self.view.smoothing) + step
        self.view.smoothing = _SMOOTHINGS[max(0, min(index, len(_SMOOTHINGS) - 1))]
        self._changed()

    def _changed(self) -> None:
        title = self._runs[0].name if len(self._runs) == 1 else f"{len(self._runs)} marked runs"
        self.view.set_titles(f"Chart · {title}", self.view.describe())
        self.view.redraw()

    async def _follow(self) -> None:
        view = self.view
        while True:
            if await in_thread(lambda: sum(record.refresh_tables() for record in view.records)):
                view.metrics = await in_thread(available, view.records)
                view.metric = view.metric if view.metric in view.metrics else view.metrics[0]
                self._outdated = True
                self._changed()
            await asyncio.sleep(1)

    async def _compare(self) -> None:
        self.view.placeholder = "Comparing the settings…"
        while True:
            began = time.monotonic()
            if self._outdated:
                self._outdated = False
                try:
                    answer = await in_process("gymdeck.engine.view.comparison", *(str(run.path) for run in self._runs))
                    self.view.compared = msgspec.json.decode(answer, type=Compared)
                except RunError as error:
                    self.view.compared, self.view.placeholder = None, f"No comparison: {error}"
                self._changed()
            await asyncio.sleep(1 + (time.monotonic() - began) / _COMPARING_SHARE)

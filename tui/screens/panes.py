"""The main screen's panes: laying them out, and keeping them current."""

import asyncio
from contextlib import suppress

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widget import Widget

from gymdeck.engine.errors import describe
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.status import Status
from gymdeck.engine.view.messages import LIVE
from gymdeck.tui.data.record import Record
from gymdeck.tui.data.runs import RunWatcher
from gymdeck.tui.jobs import start_worker
from gymdeck.tui.keys import KEYS, MAIN, Key, bindings, keys_of
from gymdeck.tui.paths import shortest
from gymdeck.tui.screens.base import BaseScreen
from gymdeck.tui.widgets.controls import Field
from gymdeck.tui.widgets.key_bar import KeyBar
from gymdeck.tui.widgets.live_view import LiveView
from gymdeck.tui.widgets.log_pane import LogPane
from gymdeck.tui.widgets.metrics_pane import MetricsPane
from gymdeck.tui.widgets.run_list import RunList
from gymdeck.tui.widgets.welcome import Welcome

_SECONDS_BETWEEN_LOOKS = {"busy": 0.5, "idle": 1.0}
_SECONDS_BEFORE_READING = 0.03
# What p does in each state.
_RESUMING = {"paused": "resume", "stopped": "resume", "failed": "retry", "finished": "train on"}


class _Search(Field):
    BINDINGS = bindings("Search")


class Panes(BaseScreen):
    AUTO_FOCUS = ""

    def __init__(self) -> None:
        super().__init__()
        self.runs, self.metrics, self.logs, self.live = RunList(), MetricsPane(), LogPane(), LiveView()
        self.search, self.key_bar = _Search(self.find), KeyBar()
        self.welcome = Welcome(shortest(self.deck.home.path))
        self._left = Vertical(self.metrics, self.logs, id="left")
        self._lower = Horizontal(self._left, self.live, id="lower")
        self.live_on = False
        self.zoomed: Widget | None = None
        # The pane that the search field is open for.
        self.searching: Widget | None = None
        # By run: the latest results of tests, videos and exports, and a checkpoint chosen for the live view.
        self.notes: dict[str, dict[str, str]] = {}
        self.chosen: dict[str, str] = {}
        self._watcher = RunWatcher(self.deck.home)
        self._record: Record | None = None
        self._record_for: tuple[str, float] | None = None
        self._settled: list[tuple[str, str]] = []
        # Edits of the queue happen in the order of their keys.
        self.queue_edits = asyncio.Lock()
        self._wake = asyncio.Event()

    def compose(self) -> ComposeResult:
        # The first look happens here, so that the first screen is the right one.
        with suppress(OSError):
            self.runs.overview = self._watcher.look(set())
        self.lay_out()
        yield from (self.welcome, self.runs, self._lower, self.search, self.key_bar)

    def on_mount(self) -> None:
        self.runs.update(self.runs.overview)
        self.lay_out()
        start_worker(self, self._follow)

    def folder_of(self, status: Status) -> Run:
        return Run(self.deck.home.path / status.name)

    def look_now(self) -> None:
        self._wake.set()

    def settle(self, name: str, doing: str) -> None:
        """Stop showing what was being done to a run, as soon as its new state can be shown instead."""
        self._settled.append((name, doing))
        self._wake.set()

    def find(self) -> None:
        if self.searching is self.logs:
            self.logs.search(self.search.value)
        elif self.searching:
            self.runs.filter = self.search.value
            self.runs.update(self.runs.overview)

    def lay_out(self) -> None:
        """Show the panes that belong on the screen now."""
        empty = not self.runs.overview.runs
        if empty or (self.zoomed is self.live and not self.live_on):
            self.zoomed = None
        panes: list[Widget] = [self.runs, self.metrics, self.logs, *[self.live] * self.live_on]
        shown: list[Widget] = [] if empty else [self.zoomed] if self.zoomed else panes
        for pane in (self.runs, self.metrics, self.logs, self.live):
            pane.display = pane in shown
        self._left.display = self.metrics.display or self.logs.display
        self._lower.display = self._left.display or self.live.display
        self.welcome.display, self.search.display = empty, self.searching is not None
        self._fit_list()
        if self.runs.is_attached:
            if self.searching is None and self.focused not in shown:
                self.set_focus(shown[0] if shown else None)
            self.show_selected()

    def _fit_list(self) -> None:
        """The list of runs grows with them, up to three tenths of the screen."""
        rows = min(max(3, len(self.runs.overview.runs)) + 3, max(7, self.app.size.height * 3 // 10))
        self.runs.styles.height = "1fr" if self.zoomed else rows

    def on_resize(self) -> None:
        self._fit_list()

    def show_selected(self) -> None:
        status = self.runs.current
        # A name can be used again after its run was deleted.
        if (identity := (status.name, status.created) if status else None) != self._record_for:
            self._record, self._record_for = Record(self.folder_of(status)) if status else None, identity
            self.logs.show(self._record.log if self._record else None)
            self._wake.set()
        self.metrics.show(status, self._record, list(self.notes.get(status.name, {}).values()) if status else [])
        if status and self.live_on:
            self.live.play(self.folder_of(status).path, self.chosen.get(status.name, LIVE))
            self.live.cover(not (self.live.display and self.is_active))
        else:
            self.live.stop()
        self.key_bar.show(self._keys(status))

    def on_rows_moved(self) -> None:
        self.show_selected()

    def on_descendant_focus(self) -> None:
        if self.searching and self.focused is not self.search:
            self.searching = None
            self.lay_out()
        self.show_selected()

    def on_screen_suspend(self) -> None:
        self.live.cover(True)

    def on_screen_resume(self) -> None:
        self.show_selected()

    def _keys(self, status: Status | None) -> list[Key]:
        if self.searching:
            return list(KEYS["Search"])
        keys = keys_of(*MAIN)
        if status is None:
            return [key for key in keys if key.action in ("new", "help", "app.quit")]
        going = status.live or status.state == "queued"
        idle = ("delete",) if going else ("checkpoint", "stop", "tune")
        keys = [key for key in keys if key.action not in idle]
        keys = [
            key._replace(label=_RESUMING.get(status.state, "pause")) if key.action == "pause" else key for key in keys
        ]
        return [*KEYS["Live view"], *keys] if self.focused is self.live else keys

    async def _follow(self) -> None:
        said = ""
        while True:
            self._wake.clear()
            try:
                await self._look()
            except OSError as error:
                if said != (said := describe(error)):
                    self.deck.complain(error)
            busy = any(status.live or status.state == "queued" for status in self.runs.overview.runs[:1])
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), _SECONDS_BETWEEN_LOOKS["busy" if busy else "idle"])
                # Reading holds Python's lock, so the key that asked for it is answered first.
                await asyncio.sleep(_SECONDS_BEFORE_READING)

    async def _look(self) -> None:
        record, settled, self._settled = self._record, self._settled, []
        urgent = {name for name, _ in settled} | ({record.run.name} if record else set())
        overview, tables, log = await asyncio.to_thread(
            lambda: (self._watcher.look(urgent), record and record.refresh_tables(), record and record.log.refresh())
        )
        for name, doing in settled:
            if self.runs.pending.get(name) == doing:
                del self.runs.pending[name]
        if settled or overview is not self.runs.overview:
            self.runs.update(overview)
            self._fit_list()
            for name in self.notes.keys() - {status.name for status in overview.runs} if self.notes else ():
                del self.notes[name]
            if self.welcome.display == bool(overview.runs):
                self.lay_out()
        if tables:
            self.metrics.tables_changed()
        if log and record and record is self._record:
            self.logs.show(record.log)

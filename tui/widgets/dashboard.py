"""The main screen's panes: which of them are visible, and which run they show."""

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.widget import Widget

from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.status import Status
from gymdeck.engine.view.messages import LIVE
from gymdeck.tui.data.monitor import Changes, RunMonitor
from gymdeck.tui.paths import display_path
from gymdeck.tui.widgets.live_view import LiveView
from gymdeck.tui.widgets.log_pane import LogPane
from gymdeck.tui.widgets.metrics_pane import MetricsPane
from gymdeck.tui.widgets.run_list import RunList
from gymdeck.tui.widgets.search_field import SearchField
from gymdeck.tui.widgets.welcome import Welcome


class Dashboard(Vertical):
    def __init__(self, monitor: RunMonitor) -> None:
        super().__init__()
        self.runs, self.metrics, self.logs, self.live = RunList(monitor.pending), MetricsPane(), LogPane(), LiveView()
        self.welcome, self.search = Welcome(display_path(monitor.home.path)), SearchField()
        self._left = Vertical(self.metrics, self.logs, id="left")
        self._lower = Horizontal(self._left, self.live, id="lower")
        self._monitor = monitor
        self._zoomed: Widget | None = None
        self._live_on = False
        # By run name: the checkpoint that the live view plays, if the user chose one.
        self._checkpoints: dict[str, str] = {}

    def compose(self) -> ComposeResult:
        self._set_visible_panes()
        yield from (self.welcome, self.runs, self._lower, self.search)

    def on_mount(self) -> None:
        self._monitor.subscribe(self._show_changes)
        self.runs.update(self._monitor.overview)
        self._lay_out()

    def on_resize(self) -> None:
        self._fit_run_list()

    def on_rows_moved(self) -> None:
        self.show_selected_run()

    def on_descendant_focus(self) -> None:
        if self.screen.focused is not self.search:
            self.search.close()

    def show_selected_run(self) -> None:
        status = self.runs.current
        record = self._monitor.select(status)
        self.metrics.show(status, record)
        self.logs.show(record.log if record else None)
        if record and self._live_on:
            self.live.play(record.run.path, self._checkpoints.get(record.run.name, LIVE))
            self.live.set_hidden(not (self.live.display and self.screen.is_active))
        else:
            self.live.stop()

    def show_new_run(self, name: str, watch: bool) -> None:
        self._live_on |= watch
        self.runs.select(name)
        self._monitor.poll_soon()
        self._lay_out()

    def toggle_live_view(self) -> None:
        self.runs.selected()
        self._live_on, self._zoomed, self._checkpoints = not self._live_on, None, {}
        self._lay_out()

    def play_checkpoint(self, status: Status, checkpoint: str) -> None:
        self._live_on, self._zoomed, self._checkpoints = True, None, {status.name: checkpoint}
        self._lay_out()

    def require_live_view(self) -> LiveView:
        if not self._live_on:
            raise InputError("The live view is off. r turns it on.")
        return self.live

    def toggle_zoom(self) -> None:
        self.runs.selected()
        self._zoomed = None if self._zoomed else self.screen.focused
        self._lay_out()

    def open_search(self) -> None:
        if self.welcome.display:
            raise InputError("There are no runs to filter yet.")
        self.search.open(self.logs if self.screen.focused is self.logs else self.runs)

    def close_search(self) -> None:
        self.search.close()
        self._lay_out()

    def go_back(self) -> None:
        """Undo one of these, the first that applies: the search, the zoom, the filter, the marks."""
        if self.search.display:
            self.search.value = ""
            self.close_search()
        elif self.screen.focused is self.logs and self.logs.search_text:
            self.logs.search("")
        elif self._zoomed:
            self._zoomed = None
            self._lay_out()
        else:
            self.runs.clear_filter_or_marks()
            self.app.clear_notifications()

    def _show_changes(self, changes: Changes) -> None:
        if changes.runs:
            overview = self._monitor.overview
            self.runs.update(overview)
            self._fit_run_list()
            if self.welcome.display == bool(overview.runs):  # The first run has come, or the last has gone.
                self._lay_out()
        if changes.tables:
            self.metrics.tables_changed()
        if changes.log:
            self.logs.lines_changed()

    def _lay_out(self) -> None:
        visible = self._set_visible_panes()
        if not self.search.display and self.screen.focused not in visible:
            self.screen.set_focus(visible[0] if visible else None)
        self.show_selected_run()

    def _set_visible_panes(self) -> list[Widget]:
        panes: list[Widget] = [self.runs, self.metrics, self.logs, self.live]
        if not self._monitor.overview.runs:
            visible, self._zoomed = [], None
        elif self._zoomed:
            visible = [self._zoomed]
        else:
            visible = panes if self._live_on else panes[:-1]
        for pane in panes:
            pane.display = pane in visible
        self._left.display = self.metrics.display or self.logs.display
        self._lower.display = self._left.display or self.live.display
        self.welcome.display = not visible
        self._fit_run_list()
        return visible

    def _fit_run_list(self) -> None:
        """The list grows with the number of runs, up to 30% of the screen."""
        rows = min(max(3, len(self._monitor.overview.runs)) + 3, max(7, self.app.size.height * 3 // 10))
        self.runs.styles.height = "1fr" if self._zoomed else rows

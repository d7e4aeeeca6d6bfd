"""The main screen. It connects its parts, and passes each key to the part that does the work.

Other screens are imported when they open, so that this one appears sooner.
"""

from functools import partial

from textual.app import ComposeResult

from gymdeck.engine.runs.status import Status
from gymdeck.tui.actions.new_runs import NewRunActions
from gymdeck.tui.actions.policies import PolicyActions
from gymdeck.tui.actions.queue import QueueActions
from gymdeck.tui.actions.runs import RunActions
from gymdeck.tui.data.monitor import RunMonitor
from gymdeck.tui.jobs import start_worker
from gymdeck.tui.keys import KEYS, MAIN_GROUPS, bindings, keys_for_run, keys_of
from gymdeck.tui.screens.base import BaseScreen
from gymdeck.tui.screens.dialogs import Option, Picker
from gymdeck.tui.widgets.dashboard import Dashboard
from gymdeck.tui.widgets.key_bar import KeyBar


class MainScreen(BaseScreen):
    AUTO_FOCUS = ""
    BINDINGS = bindings(*MAIN_GROUPS, "Live view")

    def __init__(self) -> None:
        super().__init__()
        self.monitor = RunMonitor(self.base_app.home)
        self.dashboard, self._key_bar = Dashboard(self.monitor), KeyBar()
        self.runs = self.dashboard.runs
        self._run_actions = RunActions(self, self.monitor)
        self._queue_actions = QueueActions(self, self.monitor)
        self._policy_actions = PolicyActions(self, self.dashboard.metrics.set_note)
        self._new_run_actions = NewRunActions(self, self.dashboard.welcome.set_busy, self.dashboard.show_new_run)

    def compose(self) -> ComposeResult:
        self.monitor.load()
        yield from (self.dashboard, self._key_bar)

    def on_mount(self) -> None:
        self._update_key_bar()
        start_worker(self, partial(self.monitor.poll_forever, self.base_app.show_error))

    def on_screen_suspend(self) -> None:
        self.dashboard.live.set_hidden(True)

    def on_screen_resume(self) -> None:
        self.dashboard.show_selected_run()

    def on_descendant_focus(self) -> None:
        self._update_key_bar()

    def on_rows_moved(self) -> None:
        self._update_key_bar()

    async def on_rows_chosen(self) -> None:
        await self.app.run_action("chart", self)

    def _update_key_bar(self) -> None:
        keys = keys_for_run(self.runs.current)
        if self.focused is self.dashboard.search:
            keys = keys_of("Search")
        elif self.focused is self.dashboard.live:
            keys = [*KEYS["Live view"], *keys]
        self._key_bar.show(keys)

    # Runs

    async def action_new(self) -> None:
        await self._new_run_actions.choose_preset()

    def action_walker(self) -> None:
        if not self.dashboard.welcome.busy:
            self._new_run_actions.start_preset("walker", watch=True)

    async def action_clone(self) -> None:
        await self._new_run_actions.clone(self.monitor.run_of(self.runs.selected()))

    async def action_pause(self) -> None:
        await self._run_actions.pause_or_resume(self.runs.selected())

    def action_checkpoint(self) -> None:
        self._run_actions.save_checkpoint(self.runs.selected())

    async def action_tune(self) -> None:
        await self._run_actions.change_setting(self.runs.selected())

    def action_stop(self) -> None:
        self._run_actions.stop([self.runs.selected()])

    async def action_delete(self) -> None:
        await self._run_actions.delete([self.runs.selected()])

    def action_evaluate(self) -> None:
        self._policy_actions.evaluate(self.runs.selected())

    def action_video(self) -> None:
        self._policy_actions.save_video(self.runs.selected())

    async def action_export(self) -> None:
        await self._policy_actions.export(self.runs.selected())

    # Marks and the queue

    def action_mark(self) -> None:
        self.runs.toggle_mark()

    def action_mark_all(self) -> None:
        self.runs.toggle_all_marks()

    def action_stop_marked(self) -> None:
        self._run_actions.stop(self.runs.require_marked())

    async def action_delete_marked(self) -> None:
        await self._run_actions.delete(self.runs.require_marked())

    def action_reorder(self, places: int) -> None:
        self._queue_actions.move(self.runs.selected(), places)

    def action_parallel(self, step: int) -> None:
        self._queue_actions.change_parallel(step)

    # Panes

    def action_live(self) -> None:
        self.dashboard.toggle_live_view()

    def action_freeze(self) -> None:
        self.dashboard.require_live_view().action_freeze()

    def action_speed(self, factor: float) -> None:
        self.dashboard.require_live_view().action_speed(factor)

    def action_skip(self) -> None:
        self.dashboard.require_live_view().action_skip()

    def action_find(self) -> None:
        self.dashboard.open_search()

    def action_keep_search(self) -> None:
        self.dashboard.close_search()

    def action_zoom(self) -> None:
        self.dashboard.toggle_zoom()

    def action_back(self) -> None:
        self.dashboard.go_back()

    # Other screens

    async def action_chart(self) -> None:
        from gymdeck.tui.screens.chart import ChartScreen

        statuses = sorted(self.runs.marked_runs(), key=lambda status: status.created) or [self.runs.selected()]
        targets = {status.target for status in statuses}
        runs = [self.monitor.run_of(status) for status in statuses]
        await self.app.push_screen(ChartScreen(runs, targets.pop() if len(targets) == 1 else None))

    async def action_checkpoints(self) -> None:
        from gymdeck.tui.screens.checkpoints import Checkpoints

        status = self.runs.selected()
        await Checkpoints(self.monitor.run_of(status)).ask(partial(self._use_checkpoint, status))

    async def action_help(self) -> None:
        from gymdeck.tui.screens.help import Help

        groups: dict[object, str] = {self.dashboard.live: "Live view", self.dashboard.logs: "Lists and the log"}
        await Help(groups.get(self.focused, "Runs")).ask()

    async def action_palette(self) -> None:
        keys = [key for key in keys_of(*MAIN_GROUPS, "Live view") if key.action != "palette"]
        options = [Option(key.action, key.help, key.shown[0]) for key in keys]
        await Picker("Commands", options).ask(lambda action: self.app.run_action(action, self))

    async def _use_checkpoint(self, status: Status, answer: tuple[str, str]) -> None:
        match answer:
            case "play", checkpoint:
                self.dashboard.play_checkpoint(status, checkpoint)
            case "evaluate", checkpoint:
                await self._policy_actions.ask_and_evaluate(status, checkpoint)
            case "video", checkpoint:
                self._policy_actions.save_video(status, checkpoint)
            case "export", checkpoint:
                await self._policy_actions.export(status, checkpoint)
            case "branch", checkpoint:
                await self._new_run_actions.branch(self.monitor.run_of(status), checkpoint)

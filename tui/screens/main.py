"""The main screen, and the keys that move around it or open others.

The other screens are imported when first needed, so that the first one comes sooner.
"""

from functools import partial
from typing import TYPE_CHECKING

from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.status import Status
from gymdeck.tui.jobs import in_thread
from gymdeck.tui.keys import MAIN, bindings, keys_of
from gymdeck.tui.paths import shortest, unused
from gymdeck.tui.screens.dialogs import Option, Picker
from gymdeck.tui.screens.results import Results

if TYPE_CHECKING:
    from gymdeck.tui.screens.presets import Choice


class MainScreen(Results):
    BINDINGS = bindings(*MAIN, "Live view")

    async def action_new(self) -> None:
        from gymdeck.tui.screens.presets import PresetBrowser

        await PresetBrowser().ask(self._preset_chosen)

    def action_walker(self) -> None:
        if not self.welcome.busy:
            self._start("walker", watch=True)

    async def action_clone(self) -> None:
        await self._clone(self.selected(), {})

    def action_live(self) -> None:
        self.selected()
        self.live_on, self.zoomed = not self.live_on, None
        self.chosen.clear()
        self.lay_out()

    def action_freeze(self) -> None:
        self._need_live_view()
        self.live.action_freeze()

    def action_speed(self, factor: float) -> None:
        self._need_live_view()
        self.live.action_speed(factor)

    def action_skip(self) -> None:
        self._need_live_view()
        self.live.action_skip()

    async def action_chart(self) -> None:
        from gymdeck.tui.screens.chart import ChartScreen

        statuses = sorted(self.runs.marked_runs(), key=lambda status: status.created) or [self.selected()]
        targets = {status.target for status in statuses}
        runs = [self.folder_of(status) for status in statuses]
        await self.app.push_screen(ChartScreen(runs, targets.pop() if len(targets) == 1 else None))

    async def action_checkpoints(self) -> None:
        from gymdeck.tui.screens.checkpoints import Checkpoints

        status = self.selected()
        await Checkpoints(self.folder_of(status)).ask(partial(self._use_checkpoint, status))

    def action_mark(self) -> None:
        self.runs.marked ^= {self.selected().name}
        self.runs.action_move(1)

    def action_mark_all(self) -> None:
        shown = {status.name for status in self.runs.shown}
        self.runs.marked = set() if shown <= self.runs.marked else shown
        self.runs.update(self.runs.overview)

    def action_find(self) -> None:
        if self.welcome.display:
            raise InputError("There are no runs to filter yet.")
        in_log = self.focused is self.logs
        self.searching = self.logs if in_log else self.runs
        self.search.placeholder = "Search the log" if in_log else "Filter by name, state, environment, agent or sweep"
        self.search.value = self.logs.sought if in_log else self.runs.filter
        self.lay_out()
        self.set_focus(self.search)
        self.search.select_all()

    def action_zoom(self) -> None:
        self.selected()
        self.zoomed = None if self.zoomed else self.focused
        self.lay_out()

    def action_back(self) -> None:
        if self.searching:
            self.search.value = ""
            self.action_keep_search()
        elif self.focused is self.logs and self.logs.sought:
            self.logs.search("")
        elif self.zoomed:
            self.action_zoom()
        else:
            self.runs.marked, self.runs.filter = self.runs.marked if self.runs.filter else set(), ""
            self.runs.update(self.runs.overview)
            self.app.clear_notifications()

    async def action_help(self) -> None:
        from gymdeck.tui.screens.help import Help

        first = (
            "Live view" if self.focused is self.live else "Lists and the log" if self.focused is self.logs else "Runs"
        )
        await Help(first).ask()

    async def action_palette(self) -> None:
        keys = [key for key in keys_of(*MAIN, "Live view") if key.action != "palette"]
        await Picker("Commands", [Option(key.action, key.help, key.shown[0]) for key in keys]).ask(
            lambda action: self.app.run_action(action, self)
        )

    def action_keep_search(self) -> None:
        pane, self.searching = self.searching, None
        self.set_focus(pane)
        self.lay_out()

    async def on_rows_chosen(self) -> None:
        await self.app.run_action("chart", self)

    def _need_live_view(self) -> None:
        if not self.live_on:
            raise InputError("The live view is off. r turns it on.")

    async def _preset_chosen(self, choice: "Choice") -> None:
        if choice.edit:
            await self._edit(f"New run · {choice.source or 'any environment'}", choice.source, {})
        elif choice.source:
            self._start(choice.source)

    def _start(self, preset: str, watch: bool = False) -> None:
        def create() -> list[Run]:
            from gymdeck.tui.draft import Draft

            return Draft(self.deck.home, preset).start()

        async def start() -> None:
            try:
                self._started(await in_thread(create, finish=True), watch)
            finally:
                self.welcome.busy = False
                self.welcome.redraw()

        self.welcome.busy = True
        self.deck.say(f"Getting {preset} ready…")
        self.attempt(start)

    def _started(self, runs: list[Run], watch: bool) -> None:
        self.app.clear_notifications()
        self.live_on |= watch
        self.runs.select(runs[0].name)
        self.look_now()
        self.lay_out()

    async def _edit(self, title: str, source: str | None, texts: dict[str, str]) -> None:
        from gymdeck.tui.draft import Draft
        from gymdeck.tui.screens.form import SettingsForm

        draft = Draft(self.deck.home, source, texts)
        await SettingsForm(title, draft).ask(lambda runs: self._started(runs, draft.watches))

    async def _clone(self, status: Status, texts: dict[str, str]) -> None:
        name = unused(self.deck.home.path, f"{status.name[:80]}-{'branch' if texts else 'clone'}").name
        await self._edit(
            f"New run · like {status.name}", shortest(self.folder_of(status).config_file), {"name": name, **texts}
        )

    async def _use_checkpoint(self, status: Status, answer: tuple[str, str]) -> None:
        match answer:
            case "play", checkpoint:
                self.live_on, self.zoomed, self.chosen = True, None, {status.name: checkpoint}
                self.lay_out()
            case "evaluate", checkpoint:
                await self.evaluate_as_asked(status, checkpoint)
            case "video", checkpoint:
                self.record(status, checkpoint)
            case "export", checkpoint:
                await self.export(status, checkpoint)
            case "branch", checkpoint:
                await self._clone(status, {"run.start_from": f"{status.name}:{checkpoint}"})

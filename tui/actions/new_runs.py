"""Starting runs: from a preset, from the settings form, or as a clone of another run."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from gymdeck.engine.runs.folder import Run
from gymdeck.tui.jobs import in_thread
from gymdeck.tui.paths import display_path, unused_path
from gymdeck.tui.screens.base import BaseScreen

if TYPE_CHECKING:
    from gymdeck.tui.screens.presets import Choice


class NewRunActions:
    def __init__(
        self, screen: BaseScreen, on_starting: Callable[[bool], None], on_started: Callable[[str, bool], None]
    ) -> None:
        """`on_starting` is told whether a preset is being prepared.

        `on_started` gets the first new run's name, and whether to show it in the live view.
        """
        self._screen, self._home = screen, screen.base_app.home
        self._on_starting, self._on_started = on_starting, on_started

    async def choose_preset(self) -> None:
        from gymdeck.tui.screens.presets import PresetBrowser

        await PresetBrowser().ask(self._use_preset)

    def start_preset(self, preset: str, watch: bool = False) -> None:
        def create() -> list[Run]:
            from gymdeck.tui.draft import Draft

            return Draft(self._home, preset).start()

        async def start() -> None:
            try:
                self._started(await in_thread(create, finish=True), watch)
            finally:
                self._on_starting(False)

        self._on_starting(True)
        self._screen.base_app.show_message(f"Getting {preset} ready…")
        self._screen.in_background(start)

    async def clone(self, run: Run, changes: dict[str, str] | None = None, suffix: str = "clone") -> None:
        """Open the form with a run's settings. `changes` are values as the user would type them, by setting."""
        name = unused_path(self._home.path, f"{run.name[:80]}-{suffix}").name
        texts = {"name": name, **(changes or {})}
        await self._open_form(f"New run · like {run.name}", display_path(run.config_file), texts)

    async def branch(self, run: Run, checkpoint: str) -> None:
        """A clone that starts from a checkpoint's weights."""
        await self.clone(run, {"run.start_from": f"{run.name}:{checkpoint}"}, "branch")

    async def _use_preset(self, choice: Choice) -> None:
        if choice.edit:
            await self._open_form(f"New run · {choice.source or 'any environment'}", choice.source, {})
        elif choice.source:
            self.start_preset(choice.source)

    async def _open_form(self, title: str, source: str | None, texts: dict[str, str]) -> None:
        from gymdeck.tui.draft import Draft
        from gymdeck.tui.screens.form import SettingsForm

        draft = Draft(self._home, source, texts)
        await SettingsForm(title, draft).ask(lambda runs: self._started(runs, draft.watches))

    def _started(self, runs: list[Run], watch: bool) -> None:
        self._screen.app.clear_notifications()
        self._on_started(runs[0].name, watch)

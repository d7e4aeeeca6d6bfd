"""The settings of a new run. One field moves over the list, so the form opens at once however many there are."""

import asyncio
import json
from collections.abc import Iterable
from functools import partial

from textual.widget import Widget

from gymdeck.engine.config.agents import AGENTS
from gymdeck.engine.config.schema import SETTINGS
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import check_name
from gymdeck.tui.draft import DECIDING, Draft
from gymdeck.tui.jobs import in_process, in_thread
from gymdeck.tui.keys import LIST_KEYS, bindings
from gymdeck.tui.screens.dialogs import ListDialog, Option, Picker, Prompt
from gymdeck.tui.widgets.controls import Note
from gymdeck.tui.widgets.settings_list import KEY_WIDTH, Entry, SettingsList, value_width

_TYPING_PAUSE = 0.4


class SettingsForm(ListDialog[list[Run], Entry]):
    """Answers with the runs that it queued."""

    KEYS = "Settings"
    BINDINGS = bindings("Settings", extra=LIST_KEYS)
    DEFAULT_CLASSES = "large"

    def __init__(self, title: str, draft: Draft) -> None:
        self.list = SettingsList(draft)
        super().__init__(title, self.list)
        self.draft = draft
        # What is wrong with the settings as a whole.
        self.problem = ""
        self.checking = self._starting = False
        # The field's setting, its text when last looked at, and whether the user has typed in it since coming.
        self._key, self._shown, self._typed = "", "", False
        self._spaces: EnvironmentSpec | None = None
        self._note = Note(self._explain, "below")

    def contents(self) -> Iterable[Widget]:
        return self.list, self._note, self.field

    def on_mount(self) -> None:
        self.list.fill("name" if self.draft.source else "env.id")
        self._follow_cursor()
        self._check_soon(0)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action == "dismiss" or not self._starting

    def on_resize(self) -> None:
        self.call_after_refresh(self._follow_cursor)

    def on_rows_moved(self) -> None:
        self._follow_cursor()

    def action_move(self, rows: int) -> None:
        super().action_move(rows)
        self._follow_cursor()

    async def action_accept(self) -> None:
        key, choices = self._key, Entry(self._key).choices
        if choices == ("false", "true") and not self._typed:
            self._put(key, "false" if self.field.value == "true" else "true")
        elif choices and not self._typed:
            await self._pick(key, [Option(choice, choice) for choice in choices])
        elif key == "agent.name" and not self._typed:
            await self._pick(key, self._fitting_agents())
        elif key == "env.id" and not self._typed:
            self.in_background(self._pick_environment, only_newest="environments")
        else:
            self.action_move(1)

    async def action_find(self) -> None:
        options = [Option(entry.key, entry.key, entry.help) for entry in self.list.items if isinstance(entry, Entry)]
        await Picker("Find a setting", options).ask(self._go_to)

    def action_reset(self) -> None:
        self.draft.texts.pop(self._key, None)
        self._show_value()
        self._check_soon(0)

    def action_copy(self) -> None:
        if command := self._command():
            self.app.copy_to_clipboard(command)
            self.base_app.show_message("Copied the command line.")

    async def action_save(self) -> None:
        async def save(name: str) -> None:
            await in_thread(self.draft.copy().save, name, finish=True)
            self.base_app.show_message(
                f"Saved. It is under “yours” in the presets, and `gymdeck train {name}` runs it."
            )

        prompt = Prompt("Save as a preset", "A name for these settings:", "", check_name)
        await prompt.ask(lambda name: self.in_background(partial(save, name)))

    def action_start(self) -> None:
        if wrong := next(filter(self.draft.problem_with, self.draft.texts), None):
            self._go_to(wrong)
        else:
            self._starting = True
            self._note.redraw()
            self.in_background(self._start)

    async def _start(self) -> None:
        try:
            runs = await in_thread(self.draft.copy().start, finish=True)
            if self.is_active:
                await self.answer(runs)
        except InputError as error:
            self.problem = str(error)
        finally:
            self._starting = False
            self._note.redraw()

    def _go_to(self, key: str) -> None:
        self.list.fill(key)
        self._follow_cursor()

    def _follow_cursor(self) -> None:
        if (entry := self.list.current) and entry.key != self._key:
            left, self._key = self._key, entry.key
            self._show_value()
            if left == "env.id":
                self._check_soon(0)
        self.field.styles.offset = KEY_WIDTH + 1, self.list.cursor_line()
        self.field.styles.width = max(1, value_width(self.list.size.width - 1))
        self._note.redraw()

    def _show_value(self) -> None:
        """Selected, so that typing replaces it."""
        self._shown = self.field.value = self.list.text_of(self._key)
        self._typed = False
        self.field.placeholder = self.list.defaults.get(self._key, "")
        self.field.select_all()

    def text_changed(self) -> None:
        if self._key and self.field.value != self._shown:
            self._shown, self._typed = self.field.value, True
            self._record(self._key, self.field.value.strip())
            # An environment is not tried until its name is complete.
            if self._key != "env.id":
                self._check_soon(_TYPING_PAUSE)

    def _record(self, key: str, text: str) -> None:
        # The defaults follow from some fields, so for those an equal text is still a choice.
        if text and (text != self.list.defaults.get(key) or key in DECIDING):
            self.draft.texts[key] = text
        else:
            self.draft.texts.pop(key, None)
        self.problem = ""
        self.list.redraw()
        self._note.redraw()

    def _put(self, key: str, text: str) -> None:
        self._record(key, text)
        self._show_value()
        self._check_soon(0)

    async def _pick(self, key: str, options: list[Option]) -> None:
        await Picker(key, options, self.list.text_of(key)).ask(partial(self._put, key))

    async def _pick_environment(self) -> None:
        self.base_app.show_message("Listing the environments…")
        ids = json.loads(await in_process("gymdeck.engine.view.environments"))
        self.app.clear_notifications()
        if self.is_active:
            await self._pick("env.id", [Option(each, each) for each in ids])

    def _fitting_agents(self) -> list[Option]:
        unfit = self._spaces and ("continuous" if self._spaces.actions.discrete else "discrete")
        return [Option(name, name, info.summary) for name, info in AGENTS.items() if info.actions != unfit]

    def _check_soon(self, delay: float) -> None:
        self.checking = True
        self.in_background(partial(self._check, delay), only_newest="check")

    async def _check(self, delay: float) -> None:
        await asyncio.sleep(delay)
        # The threads get a copy, since typing goes on meanwhile.
        draft = self.draft.copy()
        try:
            if draft.source or "env.id" in draft.texts:
                self.list.defaults, self._spaces = await in_thread(draft.defaults)
                self.list.fill(self._key)
                if not self._typed:
                    self._show_value()
                await in_thread(draft.check)
            self.problem = ""
        except InputError as error:
            self.problem = str(error)
        self.checking = False
        self._note.redraw()

    def _command(self) -> str:
        return "" if any(map(self.draft.problem_with, self.draft.texts)) else self.draft.command()

    def _explain(self) -> list[tuple[str, str]]:
        key = self._key
        if not key:
            return []
        own, command = self.draft.problem_with(key), self._command()
        expects = f" Takes {SETTINGS[key].expects}." if key in SETTINGS and SETTINGS[key].type is not str else ""
        runs = self.draft.runs() if command else 1
        races = runs > 1 and not self.draft.source and "agent.name" not in self.draft.texts
        starting = "Choosing the sweep's recipe, which can take a minute…" if races else "Starting…"
        return [
            (Entry(key).help + expects, "text"),
            (f"✗ {own or self.problem}" if own or self.problem else "", "bad"),
            (starting if self._starting else f"A sweep of {runs:,} runs." if runs > 1 else "", "good"),
            (f"$ {command}" if command else "", "cyan"),
        ]

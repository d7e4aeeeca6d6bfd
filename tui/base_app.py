"""What the app and `gymdeck watch` share: themes, messages, and exiting when the terminal closes."""

import asyncio
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from textual import events
from textual.app import App
from textual.notifications import SeverityLevel

from gymdeck.engine.errors import InputError, describe
from gymdeck.engine.runs.home import Home
from gymdeck.tui.theme import THEMES
from gymdeck.tui.widgets.controls import Field
from gymdeck.tui.widgets.text_widget import printable


class BaseApp(App[None], inherit_bindings=False):
    CSS_PATH = Path(__file__).with_name("app.tcss")
    TITLE = "gymdeck"
    # The main screen has its own command palette, made from the table of keys.
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, home: Home) -> None:
        super().__init__()
        self.home = home
        self._theme_file = home.path / ".light-theme"
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = "light" if os.path.exists(self._theme_file) else "dark"  # noqa: PTH110 (Path.exists can raise)

    def open(self) -> int:
        """Take over the terminal, and return the exit status."""
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise InputError("This needs a terminal. `gymdeck --help` lists the commands for scripts.")
        self.run()
        return self.return_code or 0

    def show_message(self, message: str, severity: SeverityLevel = "information") -> None:
        self.clear_notifications()
        seconds = 4 + len(message) / 25
        self.notify(printable(" ".join(message.split())), severity=severity, timeout=seconds, markup=False)

    def show_error(self, error: BaseException) -> None:
        self.show_message(describe(error), "warning" if isinstance(error, InputError) else "error")

    async def on_event(self, event: events.Event) -> None:
        """Text goes straight into the field that has the focus, so it can never act as a key."""
        typed = event.character if isinstance(event, events.Key) and event.is_printable else None
        text = event.text if isinstance(event, events.Paste) else typed
        if text and isinstance(self.focused, Field):
            self.focused.write(text)
        else:
            await super().on_event(event)

    async def run_action(self, *arguments: Any, **options: Any) -> bool:
        """An action that cannot be done raises InputError, which is shown as a message."""
        try:
            return await super().run_action(*arguments, **options)
        except (InputError, OSError) as error:
            self.show_error(error)
            return True

    def action_switch_theme(self) -> None:
        self.theme = "light" if self.current_theme.dark else "dark"
        with suppress(OSError):  # If the choice cannot be saved, it still holds until the app exits.
            if self.current_theme.dark:
                self._theme_file.unlink()
            else:
                self._theme_file.touch()

    def on_mount(self) -> None:
        if not self.is_headless:
            self.set_interval(1, _exit_if_terminal_closed)
            for number in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)


def _exit_if_terminal_closed() -> None:
    """SIGHUP does not always arrive, and Textual would then read the closed terminal for ever."""
    if not os.isatty(0):
        os._exit(128 + signal.SIGHUP)

"""The app."""

import gc

from gymdeck.tui.screens.main import MainScreen
from gymdeck.tui.terminal import TerminalApp


class GymdeckApp(TerminalApp, inherit_bindings=False):
    def get_default_screen(self) -> MainScreen:
        return MainScreen()

    def on_ready(self) -> None:
        if not self.is_headless:
            # A full collection would otherwise walk every imported module, while a key waits.
            gc.freeze()

"""The app."""

import gc
import importlib
import sys
import threading

from gymdeck.tui.screens.main import MainScreen
from gymdeck.tui.terminal import TerminalApp


class GymdeckApp(TerminalApp, inherit_bindings=False):
    def get_default_screen(self) -> MainScreen:
        return MainScreen()

    def on_ready(self) -> None:
        if not self.is_headless:
            # A key waits this long for Python's lock, each time that a thread is reading or importing.
            sys.setswitchinterval(0.001)
            self.set_timer(0.2, threading.Thread(target=_warm_up, daemon=True).start)


def _warm_up() -> None:
    """Import the other screens before a key asks for one."""
    for name in ("presets", "form", "chart", "checkpoints", "help"):
        importlib.import_module(f"gymdeck.tui.screens.{name}")
    # A full collection would otherwise walk every imported module, while a key waits.
    gc.freeze()

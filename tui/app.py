"""The app."""

import gc
import importlib
import pkgutil
import sys
import threading

from gymdeck.tui import screens
from gymdeck.tui.base_app import BaseApp
from gymdeck.tui.screens.main import MainScreen


class GymdeckApp(BaseApp, inherit_bindings=False):
    def get_default_screen(self) -> MainScreen:
        return MainScreen()

    def on_ready(self) -> None:
        if not self.is_headless:
            # While a thread reads or imports, a key waits for the GIL. This cuts each wait from 5 ms to 1 ms.
            sys.setswitchinterval(0.001)
            self.set_timer(0.2, threading.Thread(target=_preload_screens, daemon=True).start)


def _preload_screens() -> None:
    """Import the other screens before a key asks for one."""
    for module in pkgutil.iter_modules(screens.__path__, f"{screens.__name__}."):
        importlib.import_module(module.name)
    # A full garbage collection would otherwise walk every imported module, and delay a key.
    gc.freeze()

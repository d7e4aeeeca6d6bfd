"""`gymdeck watch`: the live view, alone on the screen."""

from pathlib import Path

from textual.app import ComposeResult

from gymdeck.engine.runs.home import Home
from gymdeck.tui.base_app import BaseApp
from gymdeck.tui.keys import bindings
from gymdeck.tui.widgets.key_bar import KeyBar
from gymdeck.tui.widgets.live_view import LiveView


class _ViewWithKeys(LiveView):
    BINDINGS = bindings("Live view", "Watch")


class WatchApp(BaseApp, inherit_bindings=False):
    def __init__(self, home: Home, folder: Path, checkpoint: str, code: Path | None = None) -> None:
        super().__init__(home)
        self.view = _ViewWithKeys(code)
        self._source = folder, checkpoint

    def compose(self) -> ComposeResult:
        yield self.view
        yield KeyBar("Live view", "Watch")

    def on_mount(self) -> None:
        self.view.play(*self._source)

    def on_live_view_failed(self, message: LiveView.Failed) -> None:
        self.exit(return_code=1)

"""The base of all screens and dialogs."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any, ClassVar, cast

from textual.app import ComposeResult
from textual.screen import Screen
from textual.widget import Widget

from gymdeck.tui.base_app import BaseApp
from gymdeck.tui.jobs import start_worker
from gymdeck.tui.widgets.key_bar import KeyBar


class BaseScreen(Screen[None], inherit_bindings=False):
    """Shows its `contents` above a key bar."""

    ALLOW_SELECT = False
    # The group in `keys.KEYS` that the key bar shows.
    KEYS: ClassVar[str]

    @property
    def base_app(self) -> BaseApp:
        return cast(BaseApp, self.app)

    def contents(self) -> Iterable[Widget]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield from self.contents()
        yield KeyBar(self.KEYS)

    def in_background(self, work: Callable[[], Awaitable[Any]], only_newest: str = "") -> None:
        """Await `work()` in the background until the screen closes, and show the error if it fails."""

        async def reporting() -> None:
            try:
                await work()
            except Exception as error:
                self.base_app.show_error(error)

        start_worker(self, reporting, only_newest)

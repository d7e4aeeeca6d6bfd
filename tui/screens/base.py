"""What all screens can do."""

from collections.abc import Awaitable, Callable
from typing import Any, cast

from textual.screen import Screen

from gymdeck.tui.jobs import start_worker
from gymdeck.tui.terminal import TerminalApp


class BaseScreen(Screen[None], inherit_bindings=False):
    ALLOW_SELECT = False

    @property
    def deck(self) -> TerminalApp:
        return cast(TerminalApp, self.app)

    def attempt(self, work: Callable[[], Awaitable[Any]], only_newest: str = "") -> None:
        """Do something in the background, and show the cause if it fails."""

        async def reporting() -> None:
            try:
                await work()
            except Exception as error:
                self.deck.show_error(error)

        start_worker(self, reporting, only_newest)

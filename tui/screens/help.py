"""The list of keys."""

from collections.abc import Iterable

from rich.text import Text
from textual.widget import Widget

from gymdeck.tui.formatting import cell
from gymdeck.tui.keys import KEYS, Key, bindings
from gymdeck.tui.screens.dialogs import Dialog
from gymdeck.tui.widgets.rows import Rows

_UNLISTED = ("Watch", "Search", "Dialogs", "Help")


class _Keys(Rows[Key]):
    def draw_row(self, item: Key, width: int) -> Text:
        return Text.assemble(cell(" ".join(item.shown), 8, f"bold {self.palette.accent}"), item.help)


class Help(Dialog[None]):
    KEYS = "Help"
    BINDINGS = bindings("Help")
    DEFAULT_CLASSES = "tall"

    def __init__(self, first: str) -> None:
        """`first` is the group of keys that matters most where the user is."""
        super().__init__("Keys")
        self._rows = _Keys()
        groups = sorted((group for group in KEYS if group not in _UNLISTED), key=lambda group: group != first)
        for group in groups:
            self._rows.items += [group, *KEYS[group]]
        self._rows.cursor = 1
        self.box.border_subtitle = "↓ for more"

    def contents(self) -> Iterable[Widget]:
        yield self._rows

"""The line of keys at the foot of a screen or dialog. Each can be clicked.

The keys change with the selected run's state. Textual's Footer rebuilds a widget for each key when they do, which
takes 90 ms; this takes 3 ms.
"""

from rich.style import Style
from rich.text import Text
from textual.events import Click

from gymdeck.tui.keys import Key, keys_of
from gymdeck.tui.widgets.text_widget import TextWidget

# These stay when the bar is too narrow for all its keys.
_ALWAYS = ("help", "quit", "back", "cancel")


class Clickable(TextWidget):
    """A click on text styled with `meta={"key": ...}` presses that key."""

    def on_click(self, event: Click) -> None:
        if key := event.style.meta.get("key"):
            self.app.simulate_key(key)


class KeyBar(Clickable):
    def __init__(self, *groups: str) -> None:
        super().__init__()
        self._keys = keys_of(*groups)

    def show(self, keys: list[Key]) -> None:
        if keys != self._keys:
            self._keys = keys
            self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        keys = [key for key in self._keys if key.label]
        optional = [key for key in keys if key.label not in _ALWAYS]
        while optional and sum(len(key.shown[0] + key.label) + 3 for key in keys) > width + 1:
            keys.remove(optional.pop())
        line = Text()
        for key in keys:
            hint = Text.assemble(" ", (key.shown[0], f"bold {self.palette.accent}"), " ", key.label, " ")
            hint.stylize(Style(meta={"key": key.keys.split(",")[0]}))
            line += hint
        return [line]

"""A text field and a block of wrapped text, for dialogs."""

from collections.abc import Callable
from dataclasses import replace
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.widgets import Input

from gymdeck.tui.widgets.text_widget import TextWidget


class Field(Input):
    """A line of input whose keys take effect in the order typed, and which calls `changed` at once.

    Textual passes letters, editing keys and priority keys through different queues, so a fast Enter would
    overtake the letters before it.
    """

    BINDINGS: ClassVar[list[BindingType]] = [
        replace(each, priority=True) for each in Binding.make_bindings(Input.BINDINGS) if each.key != "enter"
    ]

    def __init__(self, changed: Callable[[], None], value: str = "", placeholder: str = "") -> None:
        self._on_change = changed
        super().__init__(value, placeholder, max_length=2000, select_on_focus=False)
        # A blinking cursor would keep an idle app drawing.
        self.cursor_blink = False

    def write(self, text: str) -> None:
        self.replace("".join(filter(str.isprintable, text)), *self.selection)

    def watch_value(self) -> None:
        if self.is_mounted:
            self._on_change()


class Note(TextWidget):
    """Wrapped paragraphs. `paragraphs()` returns each as its text and the name of a colour in the palette."""

    def __init__(self, paragraphs: Callable[[], list[tuple[str, str]]], classes: str = "") -> None:
        super().__init__(classes=classes)
        self._paragraphs = paragraphs

    def draw(self, width: int, height: int) -> list[Text]:
        paragraphs = [(text, getattr(self.palette, colour)) for text, colour in self._paragraphs() if text]
        return [line for text, colour in paragraphs for line in self.wrap(text, width, colour)]

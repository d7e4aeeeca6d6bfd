"""Small parts of dialogs."""

from collections.abc import Callable

from rich.text import Text
from textual.widgets import Input

from gymdeck.tui.widgets.lines import Lines


class Field(Input):
    """A line of input. Its cursor does not blink, so an idle app draws nothing."""

    def __init__(self, value: str = "", placeholder: str = "") -> None:
        super().__init__(value, placeholder, max_length=2000)
        self.cursor_blink = False

    def insert_text_at_cursor(self, text: str) -> None:
        super().insert_text_at_cursor("".join(filter(str.isprintable, text)))


class Note(Lines):
    """Wrapped paragraphs, which `write` gives as text and the name of a colour in the palette."""

    def __init__(self, write: Callable[[], list[tuple[str, str]]], classes: str = "") -> None:
        super().__init__(classes=classes)
        self._write = write

    def draw(self, width: int, height: int) -> list[Text]:
        paragraphs = [(text, getattr(self.palette, colour)) for text, colour in self._write() if text]
        return [line for text, colour in paragraphs for line in self.wrap(text, width, colour)]

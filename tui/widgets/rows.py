"""A list with a cursor, which draws only its visible rows.

Textual's lists prepare every row before they show any. With 1,000 runs, DataTable and OptionList each take over
500 ms to appear and over 450 ms to refill after a filter or a new order; this takes 20 ms and 9 ms. Even with the
43 presets, OptionList takes 76 ms to appear and 33 ms for each letter of a filter, against 23 ms and 14 ms.
"""

from rich.style import Style
from rich.text import Text
from textual import events
from textual.message import Message

from gymdeck.tui.widgets.text_widget import ScrollingText


class Rows[Item](ScrollingText):
    """Subclasses give `draw_row`. Items that are plain strings are headings, which the cursor skips."""

    class Moved(Message):
        """The cursor has moved, or the items have changed."""

    class Chosen(Message):
        """Enter or a double click."""

    def __init__(self, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.items: list[Item | str] = []
        self.cursor = self._top = self._header_height = 0

    @property
    def current(self) -> Item | None:
        item = self.items[self.cursor] if self.items else None
        return None if isinstance(item, str) else item

    def draw_row(self, item: Item, width: int) -> Text:
        raise NotImplementedError

    def draw_header(self, width: int) -> list[Text]:
        return []

    def show(self, items: list[Item | str], cursor: int = 0) -> None:
        self.items = items
        self.go_to(cursor)

    def go_to(self, index: int, direction: int = 1) -> None:
        """From a heading, the cursor goes on in `direction` to the next item, or back if there is none."""
        index = max(0, min(index, len(self.items) - 1))
        onward, back = range(index, len(self.items)), range(len(self.items))[index::-1]
        for candidates in (onward, back)[::direction]:
            if (found := next((at for at in candidates if not isinstance(self.items[at], str)), None)) is not None:
                index = found
                break
        self.cursor = index
        self.redraw()
        self.post_message(self.Moved())

    def cursor_line(self) -> int:
        """Scroll so that the cursor and the row above it show, and return the cursor's line in the widget."""
        room = max(1, self.size.height - self._header_height)
        self._top = max(0, min(self._top, self.cursor - 1, len(self.items) - room), self.cursor - room + 1)
        return self._header_height + self.cursor - self._top

    def draw(self, width: int, height: int) -> list[Text]:
        lines, palette = self.draw_header(width - 1), self.palette
        lines = [Text.assemble(" ", line) for line in lines]
        self._header_height = len(lines)
        self.cursor_line()
        for index, item in enumerate(self.items[self._top : self._top + height - len(lines)], self._top):
            if isinstance(item, str):
                lines.append(Text.assemble((f" {item} ", f"bold {palette.muted}"), ("─" * width, palette.line)))
                continue
            line = Text.assemble(("▌" if index == self.cursor else " ", palette.accent), self.draw_row(item, width - 1))
            if index == self.cursor:
                line.pad_right(width)
                line.stylize_before(Style(bgcolor=palette.selection))
            lines.append(line)
        return lines

    def action_move(self, rows: int) -> None:
        self.go_to(self.cursor + rows, 1 if rows > 0 else -1)

    def action_choose(self) -> None:
        self.post_message(self.Chosen())

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and self._header_height <= offset.y < self._header_height + len(self.items) - self._top:
            if event.chain == 2:
                self.action_choose()
            else:
                self.go_to(self._top + offset.y - self._header_height)

"""The bases of all panes: they draw only what is visible, and only after a change."""

import re
from typing import Generic, TypeVar

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from gymdeck.tui.keys import bindings
from gymdeck.tui.theme import Palette, palette_of

Item = TypeVar("Item")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Outside text without the characters that would steer the terminal."""
    return _CONTROL.sub("\ufffd", text)


class Lines(Widget):
    """A widget that is whatever `draw` returns."""

    ALLOW_SELECT = False
    _strips: list[Strip] | None = None
    _room, _base, _titles = Size(), Style(), ("", "")

    @property
    def palette(self) -> Palette:
        return palette_of(self.app.current_theme)

    def draw(self, width: int, height: int) -> list[Text]:
        raise NotImplementedError

    def redraw(self) -> None:
        self._strips = None
        self.refresh()

    def entitle(self, title: str, subtitle: str = "") -> None:
        """Setting a border's title repaints the whole widget, so it happens only on a change."""
        if (title, subtitle) != self._titles:
            self._titles = title, subtitle
            self.border_title, self.border_subtitle = Text(printable(title)), Text(printable(subtitle))

    def wrap(self, text: str | Text, width: int, style: str = "") -> list[Text]:
        whole = Text.assemble((text, style)) if isinstance(text, str) else text
        return list(whole.wrap(self.app.console, max(width, 2)))

    def to_strip(self, text: Text, width: int) -> Strip:
        base = self._base
        segments = [Segment(printable(part.text), base + part.style) for part in text.render(self.app.console)]
        return Strip(segments).adjust_cell_length(width, base)

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual works these out afresh each time, which is too slow to do for each line.
        conditions = self.size, self.rich_style
        if conditions != (self._room, self._base):
            (self._room, self._base), self._strips = conditions, None
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        width, height = self._room
        if self._strips is None:
            self._strips = [self.to_strip(line, width) for line in self.draw(width, height)[:height]]
        return self._strips[y] if y < len(self._strips) else Strip.blank(width, self._base)


class Scrolling(Lines, can_focus=True):
    """Lines that keys and the wheel move through."""

    BINDINGS = bindings("Lists and the log")

    def action_move(self, rows: int) -> None:
        raise NotImplementedError

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max(1, self.size.height - 2))

    def action_edge(self, direction: int) -> None:
        self.action_move(direction * 10**9)

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)


class Rows(Scrolling, Generic[Item]):
    """A list with a cursor. Items that are plain strings are headings, which the cursor skips."""

    class Moved(Message):
        pass

    class Chosen(Message):
        pass

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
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

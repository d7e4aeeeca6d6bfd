"""The base of all panes: a widget that draws only its visible lines, and only after a change."""

import re

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from gymdeck.tui.keys import bindings
from gymdeck.tui.theme import Palette, palette_of

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: str) -> str:
    """Replace control characters, which the terminal would obey, in text from a user or a run."""
    return _CONTROL.sub("\ufffd", text)


class TextWidget(Widget):
    """Shows the lines that `draw` returns, and keeps them until `redraw` is called. It never parses markup."""

    ALLOW_SELECT = False
    _strips: list[Strip] | None = None
    _drawn_size, _drawn_style, _titles = Size(), Style(), ("", "")

    @property
    def palette(self) -> Palette:
        return palette_of(self.app.current_theme)

    def draw(self, width: int, height: int) -> list[Text]:
        raise NotImplementedError

    def redraw(self) -> None:
        self._strips = None
        self.refresh()

    def set_titles(self, title: str, subtitle: str = "") -> None:
        """Setting a border's title repaints the whole widget, so it happens only on a change."""
        if (title, subtitle) != self._titles:
            self._titles = title, subtitle
            self.border_title, self.border_subtitle = Text(printable(title)), Text(printable(subtitle))

    def wrap(self, text: str | Text, width: int, style: str = "") -> list[Text]:
        whole = Text.assemble((text, style)) if isinstance(text, str) else text
        return list(whole.wrap(self.app.console, max(width, 2)))

    def to_strip(self, text: Text, width: int) -> Strip:
        base = self._drawn_style
        segments = [Segment(printable(part.text), base + part.style) for part in text.render(self.app.console)]
        return Strip(segments).adjust_cell_length(width, base)

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual recomputes the size and the style at each access, which is too slow to do for every line.
        conditions = self.size, self.rich_style
        if conditions != (self._drawn_size, self._drawn_style):
            (self._drawn_size, self._drawn_style), self._strips = conditions, None
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        width, height = self._drawn_size
        if self._strips is None:
            self._strips = [self.to_strip(line, width) for line in self.draw(width, height)[:height]]
        return self._strips[y] if y < len(self._strips) else Strip.blank(width, self._drawn_style)


class ScrollingText(TextWidget, can_focus=True):
    """Text that scrolls by keys and by the mouse wheel. Subclasses give `action_move`."""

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

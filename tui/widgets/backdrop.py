"""What shows around a dialog."""

from typing import Any

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region
from textual.screen import Screen
from textual.strip import Strip

from gymdeck.tui.theme import Palette
from gymdeck.tui.widgets.text_widget import TextWidget

# The live view's block characters, which are only noise without their colours.
_WITHOUT_PICTURES = str.maketrans(dict.fromkeys("▘▝▀▖▌▞▛", " "))


def backdrop(screen: Screen[Any], palette: Palette) -> list[Strip]:
    """A faint, still copy of a screen's text. A translucent screen takes several times as long to open."""
    rows = [""] * screen.size.height
    for widget in sorted(screen.query(TextWidget), key=lambda widget: widget.region.x):
        left, top, width, height = widget.region
        for y, strip in enumerate(widget.render_lines(Region(0, 0, width, height)), top):
            if 0 <= y < len(rows):
                rows[y] = rows[y].ljust(left) + strip.text.translate(_WITHOUT_PICTURES)
    style = Style(color=palette.line, bgcolor=palette.background)
    return [Strip([Segment(row, style)]) for row in rows]

"""The selected run's log. It follows new lines until the user scrolls up.

Each move in the list of runs shows another log. That takes 3.5 ms here at any length. For 200 and 10,000 lines,
Textual's Log takes 20 and 56 ms, and RichLog 24 and 1,150 ms.
"""

import re

from rich.text import Text

from gymdeck.tui.data.run_files import LogTail
from gymdeck.tui.widgets.text_widget import ScrollingText

_ERROR = re.compile(r"Error\b|Traceback|\b[Ff]ailed\b")


class LogPane(ScrollingText):
    SEARCH_HINT = "Search the log"

    def __init__(self) -> None:
        super().__init__()
        self.search_text = ""
        self._tail: LogTail | None = None
        # Line numbers count from the start of the log, lines no longer in memory included.
        # `_last` is the bottom line shown, or None while following. `_match` is the current search result.
        self._last: int | None = None
        self._match: int | None = None

    def on_mount(self) -> None:
        self.lines_changed()

    @property
    def _content(self) -> tuple[int, list[str]]:
        return self._tail.content if self._tail else (0, [])

    def show(self, tail: LogTail | None) -> None:
        if tail is not self._tail:
            self._tail, self._last, self._match = tail, None, None
            self.lines_changed()

    def search(self, text: str) -> None:
        """Go to the newest line that holds the text."""
        self.search_text, self._last, self._match = text, None, None
        self.action_choose()

    def action_choose(self) -> None:
        if matches := self._matches():
            earlier = [number for number in matches if self._match is not None and number < self._match]
            self._match = (earlier or matches)[-1]
            self._end_at(self._match + (self.size.height - 1) // 3)
        self.lines_changed()

    def action_move(self, rows: int) -> None:
        dropped, lines = self._content
        self._end_at((dropped + len(lines) - 1 if self._last is None else self._last) + rows)
        self.lines_changed()

    def on_focus(self) -> None:
        self.redraw()

    def on_blur(self) -> None:
        self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        palette, (dropped, lines) = self.palette, self._content
        end = len(lines) if self._last is None else max(1, self._last - dropped + 1)
        start = max(0, end - height)
        rows: list[Text] = []
        for number, line in enumerate(lines[start:end], dropped + start):
            text = Text.assemble((line, palette.bad if _ERROR.search(line) else ""))
            if self.search_text:
                colour = palette.warning if number == self._match else palette.muted
                text.highlight_words([self.search_text], f"{palette.background} on {colour}", case_sensitive=False)
            # Long lines wrap while the pane has the focus, and are cut otherwise.
            rows += self.wrap(text, width) if self.has_focus else [text]
        if self._last is not None and not start and len(rows) < height:
            rows += [Text(line) for line in lines[end:height]]
            return rows
        return rows[-height:]

    def _end_at(self, number: int) -> None:
        dropped, lines = self._content
        # Wrapped lines take more rows, so the log must scroll further up to show its first line.
        wraps = any(len(line) > self.size.width for line in lines[: self.size.height])
        number = max(number, dropped if wraps else dropped + self.size.height - 1)
        self._last = None if number >= dropped + len(lines) - 1 else number

    def _matches(self) -> list[int]:
        text, (dropped, lines) = self.search_text.lower(), self._content
        return [number for number, line in enumerate(lines, dropped) if text in line.lower()] if text else []

    def lines_changed(self) -> None:
        dropped, lines = self._content
        notes = ["following" if self._last is None else f"{dropped + len(lines) - 1 - self._last:,} below · G follows"]
        if self.search_text:
            matches = self._matches()
            place = f"{matches.index(self._match) + 1} of " if self._match in matches else ""
            notes.insert(0, f"{self.search_text}: {place}{len(matches) or 'no match'}")
        self.set_titles("Log", " · ".join(notes))
        self.redraw()

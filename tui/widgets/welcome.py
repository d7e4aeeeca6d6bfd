"""The first screen, while there are no runs."""

from rich.style import Style
from rich.text import Text

from gymdeck.tui.widgets.key_bar import Clickable

_LOGO = (
    "                      ╷           ╷  ",
    "╭──╮ ╷  ╷ ╭─┬─╮    ╭──┤ ╭──╮ ╭──╴ │ ╱",
    "│  │ │  │ │ │ │    │  │ ├──╯ │    ├╴ ",
    "╰──┤ ╰──┤ ╵ ╵ ╵    ╰──╯ ╰──╴ ╰──╴ ╵ ╲",
    "╶──╯ ╶──╯                            ",
)
_SUGGESTIONS = (
    ("w", "w", "Teach a robot to walk, and watch it learn"),
    ("n", "n", "Choose another task"),
    ("question_mark", "?", "See all the keys"),
)


class Welcome(Clickable):
    def __init__(self, folder: str) -> None:
        super().__init__()
        self._folder = folder
        self.busy = False

    def set_busy(self, busy: bool) -> None:
        self.busy = busy
        self.redraw()

    def draw(self, width: int, height: int) -> list[Text]:
        palette = self.palette
        lines = [Text.assemble((row[:16], palette.accent), (row[18:], palette.violet)) for row in _LOGO]
        lines += [
            Text(),
            Text.assemble(("Reinforcement learning on an ordinary laptop", palette.muted)),
            Text(),
            Text(),
        ]
        for key, sign, words in _SUGGESTIONS:
            first = key == "w"
            suggestion = Text.assemble(
                (f" {sign} ", f"bold reverse {palette.accent if first else palette.muted}"),
                (f"  {'Getting ready…' if first and self.busy else words:<41}", "bold" if first else ""),
            )
            suggestion.stylize(Style(meta={"key": key}))
            lines += [suggestion, Text()]
        lines += [Text(), Text.assemble((f"Runs are kept in the folder {self._folder}", palette.muted))]
        for line in lines:
            line.pad_left(max(0, width - line.cell_len) // 2)
        return [Text()] * ((height - len(lines)) // 2) + lines

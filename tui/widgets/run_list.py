"""The queue pane: one row for each run."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from rich.text import Text

from gymdeck.engine.runs.status import Status
from gymdeck.engine.words import duration
from gymdeck.tui.data.runs import Overview
from gymdeck.tui.drawing.marks import bar, cell, elide, short, sparkline
from gymdeck.tui.widgets.lines import Rows

# A glyph for each state, and the name of its colour.
_STATES = {
    "queued": ("◌", "muted"),
    "starting": ("◔", "cyan"),
    "running": ("▶", "accent"),
    "paused": ("‖", "warning"),
    "stopped": ("■", "muted"),
    "finished": ("✓", "text"),
    "solved": ("★", "good"),
    "failed": ("✗", "bad"),
}


class _Column(NamedTuple):
    title: str
    width: int
    # The narrowest list that has room for it.
    needs: int
    text: Callable[[Status], str]
    right: bool = True


_COLUMNS = (
    _Column("environment", 20, 125, lambda status: status.env, right=False),
    _Column("agent", 10, 105, lambda status: status.agent, right=False),
    _Column("steps", 7, 90, lambda status: short(status.env_steps)),
    _Column("time", 8, 115, lambda status: duration(status.seconds)),
    _Column("left", 8, 0, lambda status: duration(status.seconds_left) if status.state == "running" else ""),
    _Column("best", 7, 0, lambda status: short(status.best_return)),
    _Column("target", 7, 140, lambda status: short(status.target)),
)


def state_of(status: Status) -> str:
    return "solved" if status.solved and status.state == "finished" else status.state


class RunList(Rows[Status]):
    def __init__(self) -> None:
        super().__init__()
        self.overview = Overview([])
        self.filter = ""
        self.marked: set[str] = set()
        # What has been asked of a run and is not done yet, such as "pausing".
        self.pending: dict[str, str] = {}
        self._wanted: str | None = None

    @property
    def shown(self) -> list[Status]:
        return [item for item in self.items if isinstance(item, Status)]

    def marked_runs(self) -> list[Status]:
        return [status for status in self.overview.runs if status.name in self.marked]

    def select(self, name: str) -> None:
        """Put the cursor on a run, as soon as it is listed."""
        self._wanted, self.filter = name, ""
        self.update(self.overview)

    def update(self, overview: Overview) -> None:
        """Show these runs, as far as they pass the filter. The cursor stays on its run."""
        self.overview, runs = overview, overview.runs
        if self.marked:
            self.marked &= {status.name for status in runs}
        for word in self.filter.casefold().split():
            runs = [status for status in runs if word in _searchable(status)]
        places = {status.name: place for place, status in enumerate(runs)}
        name = self.current.name if self.current else ""
        if self._wanted in places:
            name, self._wanted = self._wanted, None
        self.show(list(runs), places.get(name, self.cursor))

    def on_rows_moved(self) -> None:
        counts: Counter[str] = Counter(status.state for status in self.overview.runs)
        states = [f"{counts[state]} {state}" for state in ("running", "paused", "queued", "failed") if counts[state]]
        notes = [
            f"filter: {self.filter}" if self.filter else "",
            f"{len(self.marked)} marked" if self.marked else "",
            f"parallel: {self.overview.parallel or 'auto'}",
            f"{self.cursor + 1}/{len(self.items)}" if self.items else "",
        ]
        self.entitle(" · ".join(["Runs", *states]), " · ".join(filter(None, notes)))

    def draw_header(self, width: int) -> list[Text]:
        name, progress, trend, columns = _widths(width)
        titles = [
            cell(" run", name + 1),
            cell("state", 11),
            cell("progress", progress + 5),
            *(cell(column.title, column.width, right=column.right) for column in columns),
            cell(" return", trend + 1),
        ]
        header = Text(" ").join(titles)
        header.stylize(self.palette.muted)
        return [header] if self.items else [header, Text(" No run fits the filter. Esc clears it.")]

    def draw_row(self, item: Status, width: int) -> Text:
        palette, state = self.palette, state_of(item)
        name, progress, trend, columns = _widths(width)
        glyph, colour = _STATES[state][0], getattr(palette, _STATES[state][1])
        if doing := self.pending.get(item.name) or (item.stopping and item.live and "stopping"):
            glyph, state, colour = "◔", doing, palette.cyan
        marked = item.name in self.marked
        start = [
            Text.assemble(
                ("◆" if marked else " ", palette.violet), cell(elide(item.name, name), name, "bold" if marked else "")
            ),
            cell(f"{glyph} {state}", 11, colour),
        ]
        if state == "failed":
            return Text(" ").join([*start, cell(" ".join((item.error or "").split()), width - name - 15, palette.bad)])
        share = 1.0 if item.state == "finished" else item.progress
        rest = [
            bar(share, progress, colour, palette.line) + cell(f"{share:.0%}", 5, palette.muted, right=True),
            *(cell(column.text(item), column.width, right=column.right) for column in columns),
            Text.assemble(" ", (sparkline(item.trend, trend), palette.accent)),
        ]
        return Text(" ").join(start + rest)


def _widths(width: int) -> tuple[int, int, int, list[_Column]]:
    """Of the name, the progress bar and the sparkline, and the columns between them."""
    columns = [column for column in _COLUMNS if width >= column.needs]
    free = max(18, width - 23 - sum(column.width + 1 for column in columns))
    progress, trend = free // 5, free // 4
    return free - progress - trend, progress, trend, columns


def _searchable(status: Status) -> str:
    return (
        f"{status.name} {status.state} {state_of(status)} {status.env} {status.agent} {status.sweep or ''}".casefold()
    )

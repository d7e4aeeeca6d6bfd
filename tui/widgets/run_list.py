"""The runs pane: one row for each run. `rows.py` says why it is not a DataTable."""

from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple

from rich.text import Text

from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.status import Status
from gymdeck.engine.words import duration
from gymdeck.tui.data.runs import Overview
from gymdeck.tui.formatting import bar, cell, elide, short_number, sparkline
from gymdeck.tui.widgets.rows import Rows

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
    min_list_width: int
    text: Callable[[Status], str]
    right: bool = True


_COLUMNS = (
    _Column("environment", 20, 125, lambda status: status.env, right=False),
    _Column("agent", 10, 105, lambda status: status.agent, right=False),
    _Column("steps", 7, 90, lambda status: short_number(status.env_steps)),
    _Column("time", 8, 115, lambda status: duration(status.seconds)),
    _Column("left", 8, 0, lambda status: duration(status.seconds_left) if status.state == "running" else ""),
    _Column("best", 7, 0, lambda status: short_number(status.best_return)),
    _Column("target", 7, 140, lambda status: short_number(status.target)),
)


def state_of(status: Status) -> str:
    return "solved" if status.solved and status.state == "finished" else status.state


class RunList(Rows[Status]):
    SEARCH_HINT = "Filter by name, state, environment, agent or sweep"

    def __init__(self, pending: Mapping[str, str]) -> None:
        """`pending` has, by run name, an activity such as "pausing" to show in place of the run's state."""
        super().__init__()
        self._overview = Overview([])
        self.search_text = ""
        self.marked: set[str] = set()
        self._pending = pending
        self._to_select: str | None = None

    @property
    def shown(self) -> list[Status]:
        return [item for item in self.items if isinstance(item, Status)]

    def selected(self) -> Status:
        """The run under the cursor, for a key that min_list_width one."""
        if self.current is None:
            raise InputError("No run is selected. n starts one.")
        return self.current

    def marked_runs(self) -> list[Status]:
        return [status for status in self._overview.runs if status.name in self.marked]

    def require_marked(self) -> list[Status]:
        if not self.marked:
            raise InputError("No run is marked. Space marks one, and a marks all.")
        return self.marked_runs()

    def toggle_mark(self) -> None:
        self.marked ^= {self.selected().name}
        self.action_move(1)

    def toggle_all_marks(self) -> None:
        shown = {status.name for status in self.shown}
        self.marked = set() if shown <= self.marked else shown
        self.update(self._overview)

    def search(self, text: str) -> None:
        """List only the runs that match every word."""
        self.search_text = text
        self.update(self._overview)

    def clear_filter_or_marks(self) -> None:
        if not self.search_text:
            self.marked = set()
        self.search("")

    def select(self, name: str) -> None:
        """Put the cursor on a run, as soon as it is listed."""
        self._to_select, self.search_text = name, ""
        self.update(self._overview)

    def update(self, overview: Overview) -> None:
        """Show those of the runs that pass the filter. The cursor stays on its run."""
        self._overview, runs = overview, overview.runs
        if self.marked:
            self.marked &= {status.name for status in runs}
        for word in self.search_text.casefold().split():
            runs = [status for status in runs if word in _searchable(status)]
        places = {status.name: place for place, status in enumerate(runs)}
        name = self.current.name if self.current else ""
        if self._to_select in places:
            name, self._to_select = self._to_select, None
        self.show(list(runs), places.get(name, self.cursor))

    def on_rows_moved(self) -> None:
        counts: Counter[str] = Counter(status.state for status in self._overview.runs)
        states = [f"{counts[state]} {state}" for state in ("running", "paused", "queued", "failed") if counts[state]]
        notes = [
            f"filter: {self.search_text}" if self.search_text else "",
            f"{len(self.marked)} marked" if self.marked else "",
            f"parallel: {self._overview.parallel or 'auto'}",
            f"{self.cursor + 1}/{len(self.items)}" if self.items else "",
        ]
        self.set_titles(" · ".join(["Runs", *states]), " · ".join(filter(None, notes)))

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
        if activity := self._pending.get(item.name) or (item.stopping and item.live and "stopping"):
            glyph, state, colour = "◔", activity, palette.cyan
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
            bar(share, progress, colour, palette.line)
            + cell(f"{share:.0%}" if share else "–", 5, palette.muted, right=True),
            *(cell(column.text(item), column.width, right=column.right) for column in columns),
            Text.assemble(" ", (sparkline(item.trend, trend), palette.accent)),
        ]
        return Text(" ").join(start + rest)


def _widths(width: int) -> tuple[int, int, int, list[_Column]]:
    """The widths of the name, the progress bar and the sparkline, and the other columns that fit."""
    columns = [column for column in _COLUMNS if width >= column.min_list_width]
    free = max(18, width - 23 - sum(column.width + 1 for column in columns))
    progress, trend = free // 5, free // 4
    return free - progress - trend, progress, trend, columns


def _searchable(status: Status) -> str:
    return (
        f"{status.name} {status.state} {state_of(status)} {status.env} {status.agent} {status.sweep or ''}".casefold()
    )

"""A run's saved policies, and what to do with one."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from rich.text import Text
from textual.widget import Widget

from gymdeck.engine.runs.checkpoints import list_checkpoints
from gymdeck.engine.runs.folder import Run
from gymdeck.tui.formatting import cell
from gymdeck.tui.jobs import in_thread
from gymdeck.tui.keys import bindings
from gymdeck.tui.screens.dialogs import Dialog
from gymdeck.tui.widgets.rows import Rows


class CheckpointRow(NamedTuple):
    # What --checkpoint takes.
    name: str
    steps: str
    kind: str
    size: str
    time: str


class _CheckpointList(Rows[CheckpointRow]):
    def draw_header(self, width: int) -> list[Text]:
        header = self.draw_row(CheckpointRow("checkpoint", "steps", "", "size", "saved"), width)
        header.stylize(self.palette.muted)
        return [header] if self.items else [header, Text("Nothing is saved yet. On a live run, c saves one.")]

    def draw_row(self, item: CheckpointRow, width: int) -> Text:
        cells = [
            cell(item.name, 10, "bold"),
            cell(item.steps, 11, right=True),
            cell(item.kind, 21, self.palette.muted),
        ]
        return Text("  ").join([*cells, cell(item.size, 9, right=True), cell(item.time, 12)])


class Checkpoints(Dialog[tuple[str, str]]):
    """Answers with an action, and the checkpoint that it is for."""

    KEYS = "Checkpoints"
    BINDINGS = bindings("Checkpoints")
    DEFAULT_CLASSES = "medium"

    def __init__(self, run: Run) -> None:
        super().__init__(f"Checkpoints · {run.name}")
        self._run, self.rows = run, _CheckpointList()

    def contents(self) -> Iterable[Widget]:
        yield self.rows

    def on_mount(self) -> None:
        self.in_background(self._load)
        self.set_interval(2, lambda: self.in_background(self._load))

    async def action_use(self, action: str) -> None:
        saved = self.rows.current
        if saved and action == "branch" and saved.name == "best":
            self.base_app.show_message(
                "best holds only a policy. A new run starts from a numbered checkpoint.", "warning"
            )
        elif saved:
            await self.answer((action, saved.name))

    async def _load(self) -> None:
        found = await in_thread(_checkpoint_rows, self._run)
        names, current = [saved.name for saved in found], self.rows.current
        if found != self.rows.items:
            self.rows.show(list(found), names.index(current.name) if current and current.name in names else 0)


def _checkpoint_rows(run: Run) -> list[CheckpointRow]:
    files = [("best", "", "best in evaluation", run.best_file)] + [
        (str(each.number), f"{each.env_steps:,}", "kept" if each.kept else "automatic", each.path)
        for each in reversed(list_checkpoints(run))
    ]
    found = []
    for name, steps, kind, path in files:
        with suppress(FileNotFoundError):  # Not evaluated yet, or pruned just now.
            stat = path.stat()
            time = f"{datetime.fromtimestamp(stat.st_mtime):%b %d %H:%M}"
            size = f"{stat.st_size / 1e6:,.1f} MB" if stat.st_size >= 1e6 else f"{stat.st_size / 1e3:.0f} kB"
            found.append(CheckpointRow(name, steps, kind, size, time))
    return found

"""What the panes show of one run beyond its status: its tables, and the end of its log."""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from gymdeck.engine.runs.contents import Table
from gymdeck.engine.runs.folder import Run
from gymdeck.tui.data.series import Series

if TYPE_CHECKING:
    from gymdeck.engine.config.settings import RaceCost

MAX_LOG_BYTES = 1_000_000
_LONGEST_LINE = 2000
_TABLES: tuple[Table, ...] = ("metrics", "evaluations")
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")


class LogTail:
    def __init__(self, path: Path) -> None:
        self._path, self._read_to, self._size = path, 0, 0
        # How many lines have been dropped from the front, and those that are kept.
        self.content: tuple[int, list[str]] = (0, [])

    def refresh(self) -> bool:
        try:
            if (size := self._path.stat().st_size) == self._size:
                return False
            start = max(self._read_to if size > self._size else 0, size - MAX_LOG_BYTES)
            with self._path.open("rb") as file:
                file.seek(start)
                data = file.read(size - start)
        except OSError:
            return False
        dropped, lines = self.content
        if start != self._read_to:
            dropped, lines = dropped + len(lines), []
        data = data[: data.rfind(b"\n") + 1]
        self._read_to, self._size = start + len(data), size
        fresh = _ESCAPES.sub("", data.decode(errors="replace")).split("\n")[:-1]
        # A progress bar redraws its line after each carriage return.
        lines = lines + [line.rstrip().rpartition("\r")[2][:_LONGEST_LINE].expandtabs(4) for line in fresh]
        excess = max(0, len(lines) - MAX_LOG_BYTES // 100)
        self.content = dropped + excess, lines[excess:]
        return True


class RunFiles:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.tables = {table: Series(run.table_file(table)) for table in _TABLES}
        self.log = LogTail(run.log_file)
        self.race: RaceCost | None = None

    def refresh_tables(self) -> bool:
        changed = sum(series.refresh() for series in self.tables.values()) > 0
        if changed and not self.race:
            self.race = self.run.race_cost()
        return changed

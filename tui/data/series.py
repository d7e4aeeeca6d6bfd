"""A run's CSV table, followed as it grows. A long one is sampled evenly, so reading it stays fast."""

import math
from pathlib import Path
from typing import BinaryIO

from gymdeck.engine.runs.headers import split_cells

MAX_ROWS = 1200
_LONGEST_ROW = 16384
Points = list[tuple[float, float]]


class Series:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._stamp: tuple[int, int] | None = None
        # The header and the rows, replaced as one so that another thread can read them at any time.
        self._table: tuple[list[str], list[list[float]]] = ([], [])
        self._reset()

    @property
    def columns(self) -> list[str]:
        return self._table[0]

    def points(self, x: str, y: str) -> Points:
        """The rows in which both columns hold a finite number."""
        header, rows = self._table
        if x not in header or y not in header:
            return []
        across, up = header.index(x), header.index(y)
        return [(row[across], row[up]) for row in rows if math.isfinite(row[across] + row[up])]

    def diverged(self, column: str) -> bool:
        """Whether the newest row holds a NaN or an infinity there."""
        header, rows = self._table
        return bool(rows) and column in header and rows[-1][header.index(column)] == math.inf

    def refresh(self) -> bool:
        """Read new rows. Returns whether the file changed."""
        try:
            found = self._path.stat()
            if (stamp := (found.st_size, found.st_mtime_ns)) == self._stamp:
                return False
            with self._path.open("rb") as file:
                self._read(file, found.st_size)
        except OSError:
            return False
        self._stamp = stamp
        return True

    def _reset(self) -> None:
        self._rows: list[list[float]] = []
        # The last sampled row, its offset in the file, and how many bytes to skip between samples.
        self._last, self._last_at, self._gap = b"", 0, 0

    def _read(self, file: BinaryIO, size: int) -> None:
        first = file.readline(_LONGEST_ROW)
        header = split_cells(first.decode("utf-8-sig", "replace"))
        file.seek(self._last_at)
        if file.read(len(self._last)) != self._last:
            self._reset()  # A resume cut the table back.
        if not self._rows:
            file.seek(len(first))
            typical = len(file.readline(_LONGEST_ROW))
            self._gap = max(0, size // (MAX_ROWS * 3 // 4) - typical)
            file.seek(len(first))
        while line := self._next_line(file):
            self._last, self._last_at = line, file.tell() - len(line)
            self._rows.append(_parse(line, len(header)))
            if len(self._rows) > MAX_ROWS:
                self._rows, self._gap = self._rows[::2], 2 * self._gap + len(line) // 2
        file.seek(max(self._last_at + len(self._last), len(first), size - _LONGEST_ROW))
        newest = file.read(_LONGEST_ROW).split(b"\n")[-2:-1]
        self._table = header, self._rows + [_parse(line, len(header)) for line in newest]

    def _next_line(self, file: BinaryIO) -> bytes:
        if self._rows and self._gap:
            file.seek(self._gap, 1)
            if not file.readline(_LONGEST_ROW).endswith(b"\n"):
                return b""
        line = file.readline(_LONGEST_ROW)
        return line if line.endswith(b"\n") else b""


def smoothed(points: Points, weight: float) -> Points:
    """An exponential moving average, with the same bias correction as TensorBoard's."""
    result, total, mass = [], 0.0, 0.0
    for x, y in points:
        total, mass = weight * total + (1 - weight) * y, weight * mass + (1 - weight)
        result.append((x, total / mass))
    return result


def _parse(line: bytes, width: int) -> list[float]:
    """An empty cell becomes NaN, and one that holds no finite number becomes infinity."""
    cells = line.rstrip().replace(b'"', b"").split(b",")
    # The cells of a garbled row may lie in other columns than their own.
    return [_number(cell) if cell else math.nan for cell in cells] if len(cells) == width else [math.nan] * width


def _number(cell: bytes) -> float:
    try:
        value = float(cell)
    except ValueError:
        return math.nan
    # The limit leaves room for sums and differences.
    return value if abs(value) < 1e300 else math.inf

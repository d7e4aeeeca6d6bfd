"""Line charts in Braille dots, 2 × 4 to a cell."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.text import Text
from textual.color import Color

from gymdeck.tui.data.series import Points
from gymdeck.tui.drawing.marks import short
from gymdeck.tui.theme import Palette

_DOTS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
_AXIS_WIDTH = 8


class Curve(NamedTuple):
    points: Points
    colour: str
    # The lower and upper edge of a shaded band.
    band: tuple[Points, Points] | None = None


class Plot:
    """Curves on `width` × `height` cells, scaled to fit. Later curves lie on top."""

    def __init__(
        self, curves: Sequence[Curve], width: int, height: int, palette: Palette, target: float | None = None
    ) -> None:
        self._width, self._height, self._palette = max(1, width), max(1, height), palette
        xs = [x for curve in curves for x, _ in curve.points]
        self.x_range = _range(xs)
        lines = [self._columns(curve.points) for curve in curves]
        bands = [(self._columns(band[0]), self._columns(band[1]), colour) for _, colour, band in curves if band]
        heights = [y for line in lines for y in line.values()]
        # The wide band of a few seeds would squeeze the curves, so it may add only half their span on each side.
        least, most = _range(heights)
        floor, ceiling = least - (most - least) / 2, most + (most - least) / 2
        for edge in (edge for low, high, _ in bands for edge in (low, high)):
            edge.update({column: min(ceiling, max(floor, y)) for column, y in edge.items()})
            heights += edge.values()
        self.y_range = _range(heights + ([] if target is None else [target]))
        self._glyphs = [[" "] * self._width for _ in range(self._height)]
        self._inks = [[""] * self._width for _ in range(self._height)]
        self._shades = [[""] * self._width for _ in range(self._height)]
        if target is not None:
            self._glyphs[self.row_of(target)] = ["╌"] * self._width
            self._inks[self.row_of(target)] = [palette.muted] * self._width
        for low, high, colour in bands:
            self._shade(low, high, faded(colour, palette, 0.8))
        for line, curve in zip(lines, curves, strict=True):
            self._trace(line, curve.colour)

    def row_of(self, y: float) -> int:
        return self._dot_row(y) // 4

    def lines(self) -> list[Text]:
        lines = []
        for glyphs, inks, shades in zip(self._glyphs, self._inks, self._shades, strict=True):
            line = Text()
            for (ink, shade), run in itertools.groupby(zip(glyphs, inks, shades, strict=True), lambda each: each[1:]):
                line.append("".join(each[0] for each in run), f"{ink} on {shade}" if shade else ink)
            lines.append(line)
        return lines

    def _columns(self, points: Points) -> dict[int, float]:
        """The mean height in each column of dots, with straight lines across those that have no point."""
        low, high = self.x_range
        scale = (2 * self._width - 1) / (high - low)
        groups: dict[int, list[float]] = {}
        for x, y in points:
            groups.setdefault(round((x - low) * scale), []).append(y)
        heights = {column: sum(ys) / len(ys) for column, ys in sorted(groups.items())}
        for (left, first), (right, second) in itertools.pairwise(list(heights.items())):
            for column in range(left + 1, right):
                heights[column] = first + (second - first) * (column - left) / (right - left)
        return heights

    def _dot_row(self, y: float) -> int:
        low, high = self.y_range
        return round((high - y) / (high - low) * (4 * self._height - 1))

    def _trace(self, heights: dict[int, float], colour: str) -> None:
        rows = {column: self._dot_row(y) for column, y in heights.items()}
        for column, row in rows.items():
            # Reach halfway to each neighbour, so that steep parts stay joined.
            reach = [row, *(row + int((rows.get(column + side, row) - row) / 2) for side in (-1, 1))]
            for dot in range(min(reach), max(reach) + 1):
                y, x = dot // 4, column // 2
                before = ord(self._glyphs[y][x]) if self._inks[y][x] == colour and self._glyphs[y][x] != "╌" else 0x2800
                self._glyphs[y][x], self._inks[y][x] = chr(before | _DOTS[column % 2][dot % 4]), colour

    def _shade(self, low: dict[int, float], high: dict[int, float], colour: str) -> None:
        for column in low.keys() & high.keys():
            for row in range(self.row_of(high[column]), self.row_of(low[column]) + 1):
                self._shades[row][column // 2] = colour


def chart(
    curves: Sequence[Curve],
    width: int,
    height: int,
    palette: Palette,
    target: float | None = None,
    x_label: Callable[[float], str] = short,
) -> list[Text]:
    """A plot with both axes."""
    inner, rows = max(2, width - _AXIS_WIDTH - 1), max(1, height - 2)
    plot = Plot(curves, inner, rows, palette, target)
    labels = {plot.row_of(y): short(y) for y in ticks(*plot.y_range, max(2, rows // 3))}
    if target is not None:
        labels[plot.row_of(target)] = short(target)
    lines = [
        Text.assemble(
            (labels.get(row, "").rjust(_AXIS_WIDTH - 1), palette.muted),
            (" ┤" if row in labels else " │", palette.line),
            line,
        )
        for row, line in enumerate(plot.lines())
    ]
    rule, words = ["─"] * inner, ""
    low, high = plot.x_range
    for x in ticks(low, high, max(2, inner // 12)):
        column, label = round((x - low) / (high - low) * (inner - 1)), x_label(x)
        start = min(_AXIS_WIDTH + 1 + column - len(label) // 2, width - len(label))
        if start > len(words):
            rule[column], words = "┬", words.ljust(start) + label
    axis = Text.assemble((" " * _AXIS_WIDTH + "└" + "".join(rule), palette.line))
    return [*lines, axis, Text.assemble((words, palette.muted))]


def ticks(low: float, high: float, most: int) -> list[float]:
    """Round numbers between the two."""
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if (high - low) / (power * factor) <= most)
    steps = range(math.ceil(low / step), math.floor(high / step) + 1)
    return [min(high, max(low, index * step)) for index in steps]


def smoothed(points: Points, weight: float) -> Points:
    """An exponential moving average, corrected for its start as TensorBoard's is."""
    result, total, mass = [], 0.0, 0.0
    for x, y in points:
        total, mass = weight * total + (1 - weight) * y, weight * mass + (1 - weight)
        result.append((x, total / mass))
    return result


def faded(colour: str, palette: Palette, amount: float) -> str:
    return Color.parse(colour).blend(Color.parse(palette.background), amount).hex6


def _range(values: list[float]) -> tuple[float, float]:
    low, high = min(values, default=0.0), max(values, default=0.0)
    if high - low > 1e-9 * max(abs(high), 1e-20):
        return low, high
    margin = max(abs(high) / 10, 1e-9) if high else 1.0
    return low - margin, high + margin

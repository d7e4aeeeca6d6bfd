"""Line charts in Braille characters, which have 2 × 4 dots each. Both the app and `compare` draw with these.

textual-plot is too slow for the app: it takes 90 ms to redraw a full-screen chart that takes 20 ms here, and its
import, with NumPy, adds 80 ms to the start. It is also a widget, which `compare` could not print.
"""

import itertools
import math
import string
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from rich.text import Text

from gymdeck.engine.words import number

if TYPE_CHECKING:
    from gymdeck.engine.analysis.curves import Curve
    from gymdeck.engine.analysis.history import Axis

Points = Sequence[tuple[float, float]]

_EMPTY_BRAILLE = 0x2800
# The bit of each dot, by column and then by row.
_DOTS = ((0x01, 0x02, 0x04, 0x40), (0x08, 0x10, 0x20, 0x80))
_TERMINAL_COLOURS = ("blue", "red", "green", "magenta", "yellow", "cyan")


class Band(NamedTuple):
    """A shaded area around a line."""

    low: Points
    high: Points
    colour: str


class Line(NamedTuple):
    points: Points
    colour: str
    band: Band | None = None
    # Drawn at the line's end, to tell lines apart without colour.
    letter: str = ""


class Axes(NamedTuple):
    """How a chart's axes are labelled and coloured."""

    format_x: Callable[[float], str] = number
    format_y: Callable[[float], str] = number
    label_width: int = 9
    label_colour: str = ""
    line_colour: str = ""
    x_from_zero: bool = False


class Plot:
    """Lines scaled to fit `width` × `height` cells, without axes. Later lines cover earlier ones."""

    def __init__(
        self,
        lines: Sequence[Line],
        width: int,
        height: int,
        target: float | None = None,
        target_colour: str = "",
        x_from_zero: bool = False,
    ) -> None:
        self._width, self._height = max(1, width), max(1, height)
        self.x_range = _range([x for line in lines for x, _ in line.points] + ([0.0] if x_from_zero else []))
        traces = [self._y_by_column(line.points) for line in lines]
        bands = [
            (self._y_by_column(line.band.low), self._y_by_column(line.band.high), line.band.colour)
            for line in lines
            if line.band
        ]
        ys = [y for trace in traces for y in trace.values()]
        # A few seeds give a wide band, which would flatten the lines. So it is clipped half their span beyond them.
        least, most = _range(ys)
        floor, ceiling = least - (most - least) / 2, most + (most - least) / 2
        for edge in (edge for low, high, _ in bands for edge in (low, high)):
            edge.update({column: min(ceiling, max(floor, y)) for column, y in edge.items()})
            ys += edge.values()
        self.y_range = _range(ys + ([] if target is None else [target]))
        self._glyphs = [[" "] * self._width for _ in range(self._height)]
        self._colours = [[""] * self._width for _ in range(self._height)]
        self._backgrounds = [[""] * self._width for _ in range(self._height)]
        if target is not None:
            self._glyphs[self.row_of(target)] = ["╌"] * self._width
            self._colours[self.row_of(target)] = [target_colour] * self._width
        for low, high, colour in bands:
            self._draw_band(low, high, colour)
        for trace, line in zip(traces, lines, strict=True):
            self._draw_line(trace, line.colour)
        for trace, line in zip(traces, lines, strict=True):
            if line.letter and trace:
                self._draw_letter(trace, line)

    def row_of(self, y: float) -> int:
        return self._dot_row(y) // 4

    def rows(self) -> list[Text]:
        rows = []
        for cells in map(zip, self._glyphs, self._colours, self._backgrounds, strict=True):
            row = Text()
            for (colour, background), same in itertools.groupby(cells, lambda cell: cell[1:]):
                row.append("".join(cell[0] for cell in same), f"{colour} on {background}" if background else colour)
            rows.append(row)
        return rows

    def _y_by_column(self, points: Points) -> dict[int, float]:
        """The mean y in each column of dots. Columns between two points are interpolated."""
        low, high = self.x_range
        scale = (2 * self._width - 1) / (high - low)
        groups: dict[int, list[float]] = {}
        for x, y in points:
            groups.setdefault(round((x - low) * scale), []).append(y)
        trace = {column: sum(ys) / len(ys) for column, ys in sorted(groups.items())}
        for (left, first), (right, second) in itertools.pairwise(list(trace.items())):
            for column in range(left + 1, right):
                trace[column] = first + (second - first) * (column - left) / (right - left)
        return trace

    def _dot_row(self, y: float) -> int:
        low, high = self.y_range
        return round((high - y) / (high - low) * (4 * self._height - 1))

    def _draw_line(self, trace: dict[int, float], colour: str) -> None:
        rows = {column: self._dot_row(y) for column, y in trace.items()}
        for column, row in rows.items():
            # Reach halfway to each neighbour, so that steep parts stay joined.
            reach = [row, *(row + int((rows.get(column + side, row) - row) / 2) for side in (-1, 1))]
            for dot in range(min(reach), max(reach) + 1):
                y, x = dot // 4, column // 2
                before = max(_EMPTY_BRAILLE, ord(self._glyphs[y][x]) if self._colours[y][x] == colour else 0)
                self._glyphs[y][x], self._colours[y][x] = chr(before | _DOTS[column % 2][dot % 4]), colour

    def _draw_band(self, low: dict[int, float], high: dict[int, float], colour: str) -> None:
        for column in low.keys() & high.keys():
            for row in range(self.row_of(high[column]), self.row_of(low[column]) + 1):
                self._backgrounds[row][column // 2] = colour

    def _draw_letter(self, trace: dict[int, float], line: Line) -> None:
        y, x = self.row_of(trace[max(trace)]), max(trace) // 2
        while x and self._glyphs[y][x].isalpha():  # Another line ends in the same cell.
            x -= 1
        self._glyphs[y][x], self._colours[y][x] = line.letter, line.colour


def draw_chart(lines: Sequence[Line], width: int, height: int, axes: Axes, target: float | None = None) -> list[Text]:
    """The rows of a plot with both axes."""
    margin = axes.label_width + 2
    plot_width, plot_height = max(2, width - margin), max(1, height - 2)
    plot = Plot(lines, plot_width, plot_height, target, axes.label_colour, axes.x_from_zero)
    labels = {plot.row_of(y): axes.format_y(y) for y in ticks(*plot.y_range, max(5, plot_height // 3))}
    if target is not None:
        labels[plot.row_of(target)] = axes.format_y(target)
    rows = [
        Text.assemble(
            (labels.get(index, "").rjust(axes.label_width), axes.label_colour),
            (" ┤" if index in labels else " │", axes.line_colour),
            row,
        )
        for index, row in enumerate(plot.rows())
    ]
    x_axis, x_labels = ["─"] * plot_width, ""
    low, high = plot.x_range
    for x in ticks(low, high, max(2, plot_width // 12)):
        column, label = round((x - low) / (high - low) * (plot_width - 1)), axes.format_x(x)
        start = min(margin + column - len(label) // 2, width - len(label))
        if start > len(x_labels):
            x_axis[column], x_labels = "┬", x_labels.ljust(start) + label
    rows.append(Text.assemble(("└".rjust(margin) + "".join(x_axis), axes.line_colour)))
    return [*rows, Text.assemble((x_labels, axes.label_colour))]


def text_chart(curves: Sequence[Curve], axis: Axis, width: int, metric: str = "return", height: int = 14) -> Text:
    """The mean learning curves of a comparison, with a title and a legend."""
    # Imported here because it loads NumPy, which the app starts without.
    from gymdeck.engine.analysis.curves import AXIS_NAMES

    lines = [
        Line(list(zip(curve.x.tolist(), curve.mean.tolist(), strict=True)), colour, letter=letter)
        for curve, colour, letter in zip(
            curves, itertools.cycle(_TERMINAL_COLOURS), itertools.cycle(string.ascii_letters)
        )
    ]
    axes, width = Axes(x_from_zero=True), max(30, width - 1)
    indent = " " * (axes.label_width + 2)
    legend = [
        Text.assemble(indent, (f"{line.letter} ", line.colour), curve.summary.label)
        for line, curve in zip(lines, curves, strict=True)
    ]
    title = Text(f"{indent}Mean {curves[0].summary.returns} {metric}")
    x_title = Text(indent + AXIS_NAMES[axis].center(width - len(indent)).rstrip())
    return Text("\n").join([title, *draw_chart(lines, width, height, axes), x_title, *legend])


def ticks(low: float, high: float, most: int) -> list[float]:
    """Round numbers from `low` to `high`, with at most `most` steps between them."""
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if (high - low) / (power * factor) <= most)
    steps = range(math.ceil(low / step), math.floor(high / step) + 1)
    return [min(high, max(low, index * step)) for index in steps]


def _range(values: list[float]) -> tuple[float, float]:
    """The lowest and highest value, moved apart if they are equal."""
    low, high = min(values, default=0.0), max(values, default=0.0)
    if high - low > 1e-9 * max(abs(high), 1e-20):
        return low, high
    margin = max(abs(high) / 10, 1e-9) if high else 1.0
    return low - margin, high + margin

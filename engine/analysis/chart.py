"""Learning curves as text, for the terminal."""

import string
from collections.abc import Sequence

import numpy as np
from rich.text import Text

from gymdeck.engine.analysis.curves import AXIS_NAMES, Curve
from gymdeck.engine.analysis.history import Axis
from gymdeck.engine.words import number

_COLOURS = ("blue", "red", "green", "magenta", "yellow", "cyan")
# The bit of each of a Braille character's 4 × 2 dots.
_DOTS = ((0x01, 0x08), (0x02, 0x10), (0x04, 0x20), (0x40, 0x80))
_MARGIN = 9


def text_chart(curves: Sequence[Curve], axis: Axis, width: int, height: int = 12) -> Text:
    """Mean curves in Braille dots. A letter at each one's end tells them apart without colour."""
    width = max(20, width - _MARGIN - 2)
    right = max(float(curve.x[-1]) for curve in curves) or 1.0
    bottom, top = min(curve.mean.min() for curve in curves), max(curve.mean.max() for curve in curves)
    bottom, top = (bottom - 1, top + 1) if bottom == top else (bottom, top)
    dots = np.zeros((height, width), int)
    colours: dict[tuple[int, int], str] = {}
    letters: dict[tuple[int, int], str] = {}
    legend = Text()
    for index, curve in enumerate(curves):
        colour, letter = _COLOURS[index % len(_COLOURS)], string.ascii_letters[index % 52]
        x = np.linspace(curve.x[0], curve.x[-1], 16 * width)
        columns = np.rint(x / right * (2 * width - 1)).astype(int)
        rows = np.rint((top - np.interp(x, curve.x, curve.mean)) / (top - bottom) * (4 * height - 1)).astype(int)
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            cell = row // 4, column // 2
            dots[cell] |= _DOTS[row % 4][column % 2]
            if cell not in letters:
                colours[cell] = colour
        while cell in letters and cell[1]:
            cell = cell[0], cell[1] - 1
        letters[cell], colours[cell] = letter, colour
        legend.append(f"\n{'':{_MARGIN}} {letter} ", colour).append(curve.summary.label)

    chart = Text(f"{'':{_MARGIN}} Mean {curves[0].summary.returns} return\n")
    ticks = {0: top, height - 1: bottom}
    for row in range(height):
        chart.append(f"{number(ticks[row]):>{_MARGIN}}┤" if row in ticks else f"{'':{_MARGIN}}│")
        for column, bits in enumerate(dots[row]):
            chart.append(letters.get((row, column), chr(0x2800 + bits) if bits else " "), colours.get((row, column)))
        chart.append("\n")
    end = number(right)
    chart.append(f"{'':{_MARGIN}}└{'─' * width}\n{'0':>{_MARGIN + 1}}{AXIS_NAMES[axis]:^{width - len(end)}}{end}")
    return chart + legend

"""A comparison as a table of cells, for the terminal, the app and the documents of `documents.py`."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from gymdeck.engine.analysis.compare import Comparison, Measure, Summary
from gymdeck.engine.analysis.metrics import RETURN
from gymdeck.engine.analysis.samples import Difference
from gymdeck.engine.words import duration

_MOST_DIGITS, _USUAL_DIGITS = 6, 3
Format = Callable[[float], str]


class Cell(NamedTuple):
    text: str = ""
    interval: str = ""
    # That of a difference.
    verdict: str = ""

    @property
    def is_clear(self) -> bool:
        return self.verdict not in ("", "unclear")

    def __str__(self) -> str:
        return " ".join(filter(None, self))


class Grid(NamedTuple):
    header: list[str]
    rows: list[list[Cell]]
    # A row for each group that is set against another.
    differences: list[list[Cell]]


def grid(comparison: Comparison, names: Mapping[str, str], *, full: bool) -> Grid:
    """`names` head the columns of the metrics. A `full` table has the interquartile mean and the time too."""
    summaries, keys = comparison.summaries, comparison.keys
    formats = {key: number_format([summary.measure(key) for summary in summaries]) for key in keys}
    header = ["Setting", "Seeds", *(names[key] for key in keys)]
    rows = [
        [Cell(each.label), Cell(_seeds(each)), *(_cell(formats[key], each.measure(key)) for key in keys)]
        for each in summaries
    ]
    differences = [
        [
            Cell(f"{each.label} − {each.difference.against}"),
            Cell("paired" * each.difference.paired),
            *(_cell(formats[key], each.measure(key).difference) for key in keys),
        ]
        for each in summaries
        if each.difference
    ]
    if full:
        header.insert(3, "IQM [95%]")
        for row, each in zip(rows, summaries, strict=True):
            row.insert(3, _cell(formats[RETURN], Measure(each.iqm_return, each.iqm_low, each.iqm_high, {}, None)))
        for row in differences:
            row.insert(3, Cell())
    if any(each.target is not None for each in summaries):
        header += ["Reached", "Steps", "Time"][: 2 + full]
        for row, each in zip(rows, summaries, strict=True):
            row += map(Cell, _to_target(each)[: 2 + full])
    return Grid(header, rows, [row + [Cell()] * (len(header) - len(row)) for row in differences])


def text_rows(comparison: Comparison) -> tuple[list[tuple[str, ...]], list[tuple[str, ...]]]:
    """For a terminal: the header with the groups' rows, and the rows of differences."""
    header, rows, differences = grid(comparison, {key: key for key in comparison.keys}, full=True)
    metrics = range(4, 3 + len(comparison.keys))
    header = [f"{name} [95%]" if place in metrics else name.upper() for place, name in enumerate(header)]
    header[2] = "RETURN [95%]"
    return [tuple(header), *(tuple(map(str, row)) for row in rows)], [tuple(map(str, row)) for row in differences]


def number_format(measures: Sequence[Measure]) -> Format:
    """One for a whole column: with two digits of its usual margin, or else three of its usual value."""
    sizes = [abs(each.mean) for each in measures if each.mean and math.isfinite(each.mean)]
    if not sizes or not 1e-9 < max(sizes) < 1e15:
        return lambda value: f"{value:.{_USUAL_DIGITS}g}"
    found = (each for measure in measures for each in (measure, measure.difference) if each)
    margins = [each.high - each.mean for each in found if each.high is not None and each.mean is not None]
    margins = [margin for margin in margins if max(sizes) / 10**_MOST_DIGITS < margin < math.inf]
    decimals = _decimals(statistics.median_low(sizes), _USUAL_DIGITS)
    decimals = max(decimals, _decimals(statistics.median_low(margins), 2)) if margins else decimals
    decimals = max(0, min(decimals, _decimals(max(sizes), _MOST_DIGITS)))
    return lambda value: f"{value:z,.{decimals}f}"


def _decimals(size: float, digits: int) -> int:
    return digits - 1 - math.floor(math.log10(size))


def _cell(write: Format, figure: Measure | Difference | None) -> Cell:
    if figure is None or figure.mean is None:
        return Cell("–")
    interval = "" if figure.low is None or figure.high is None else f"[{write(figure.low)}, {write(figure.high)}]"
    if isinstance(figure, Measure):
        return Cell(write(figure.mean), interval)
    return Cell("+" * (figure.mean > 0) + write(figure.mean), interval, figure.verdict)


def _seeds(summary: Summary) -> str:
    reasons = Counter("left out" if " " in reason else reason for reason in summary.left_out.values())
    others = ", ".join(f"+{count} {reason}" for reason, count in reasons.items())
    return f"{summary.seeds} ({others})" if others else "–" if summary.baseline else str(summary.seeds)


def _to_target(summary: Summary) -> list[str]:
    return [
        "–" if summary.target is None or not summary.seeds else f"{summary.reached}/{summary.seeds}",
        "–" if summary.steps_to_target is None else f"{summary.steps_to_target:,.0f}",
        duration(summary.seconds_to_target),
    ]

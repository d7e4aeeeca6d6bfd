"""Fitting values into a few cells: sparklines, bars, short numbers and cut text."""

import itertools
import math
from collections.abc import Sequence

from rich.text import Text

from gymdeck.engine.words import number

# Without the full block, so that sparklines on neighbouring rows do not run together.
_BLOCKS = "▁▂▃▄▅▆▇"


def resample(values: Sequence[float], count: int) -> list[float]:
    """Split the values into `count` equal parts, and take the mean of each. A maximum would hide a collapse."""
    edges = [index * len(values) // count for index in range(count + 1)]
    parts = (values[start : max(stop, start + 1)] for start, stop in itertools.pairwise(edges))
    return [sum(part) / len(part) for part in parts]


def sparkline(values: Sequence[float], width: int) -> str:
    finite = [value for value in values if math.isfinite(value)]
    if not finite or width < 1:
        return " " * width
    means = resample(finite, width)
    low, span = min(means), max(means) - min(means)
    return "".join(_BLOCKS[round(6 * ((mean - low) / span)) if 0 < span < math.inf else 0] for mean in means)


def bar(share: float, width: int, colour: str, track: str) -> Text:
    halves = round(2 * width * min(1, max(0, share)))
    filled = "━" * (halves // 2) + "╸" * (halves % 2)
    return Text.assemble((filled, colour), ("─" * (width - len(filled)), track))


def short_number(value: float | None) -> str:
    """A number in about seven characters."""
    if value is None or abs(value) < 10_000:
        return (
            f"{value:.1e}".replace("e-0", "e-")
            if value and abs(value) < 0.01 and len(number(value)) > 7
            else number(value).removesuffix(".0")
        )
    for limit, suffix in ((1e3, "k"), (1e6, "M"), (1e9, "G")):
        if abs(value) < 999.5 * limit:
            return f"{value / limit:.3g}{suffix}"
    return f"{value:.0e}"


def elide(text: str, width: int) -> str:
    """Cut in the middle, since the names of a sweep's runs and settings differ at their ends."""
    start = (width - 1) // 3
    return text if len(text) <= width or width < 4 else f"{text[:start]}…{text[start + 1 - width :]}"


def cell(text: str | Text, width: int, style: str = "", *, right: bool = False) -> Text:
    """The text, cut or padded to exactly that width."""
    fitted = Text.assemble((text, style) if isinstance(text, str) else text)
    fitted.truncate(max(width, 1), overflow="ellipsis")
    fitted.align("right" if right else "left", max(width, 0))
    return fitted

"""Learning curves: the mean over seeds, with a band."""

from typing import NamedTuple

import numpy as np

from gymdeck.engine.analysis.compare import Comparison, Summary
from gymdeck.engine.analysis.groups import Member
from gymdeck.engine.analysis.history import Axis, History
from gymdeck.engine.analysis.statistics import MEAN, interval

AXIS_NAMES: dict[Axis, str] = {
    "env_steps": "Environment steps",
    "episodes": "Training episodes",
    "seconds": "Seconds",
}
_POINTS = 200


class Curve(NamedTuple):
    summary: Summary
    x: np.ndarray
    mean: np.ndarray
    # The 95% interval of the mean. With one seed, both equal the mean.
    low: np.ndarray
    high: np.ndarray
    # Past this x, some seed has finished, and counts with its last value.
    complete_until: float


def learning_curves(comparison: Comparison, axis: Axis = "env_steps") -> list[Curve]:
    """A curve for each setting that has data."""
    curves = []
    for summary, results in zip(comparison.summaries, comparison.counted, strict=True):
        histories = [(result.member, result.history) for result in results]
        if histories and all(len(history.returns) for _, history in histories):
            curves.append(_curve(summary, histories, axis))
    return curves


def _curve(summary: Summary, histories: list[tuple[Member, History]], axis: Axis) -> Curve:
    lines = [_thinned(getattr(history, axis), history.returns) for _, history in histories]
    ends = [float(x[-1]) for x, _ in lines]
    # Dropping a seed that was solved early would bend the mean towards the slow ones, so it keeps its last
    # value. What an unfinished seed will do is unknown, so the curve ends with it.
    open_ends = [end for end, (member, _) in zip(ends, histories, strict=True) if member.status.state != "finished"]
    start = max(x[0] for x, _ in lines)
    stop = max(start, min(open_ends, default=max(ends)))
    grid = np.unique(np.concatenate([x for x, _ in lines]).clip(start, stop))
    if len(grid) > _POINTS:
        grid = np.linspace(start, stop, _POINTS)
    values = np.stack([np.interp(grid, x, y) for x, y in lines], -1)
    mean, low, high = interval(values, MEAN) if len(lines) > 1 else (values[:, 0],) * 3
    # Seeds with one budget overshoot it by a few steps each, which is no early end.
    return Curve(summary, grid, mean, low, high, min(ends) if min(ends) < 0.98 * stop else stop)


def _thinned(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Means of neighbouring points. Picking every nth would show noise as trend."""
    if len(x) <= _POINTS:
        return x, y
    starts = np.linspace(0, len(x), _POINTS + 1).astype(int)
    return x[starts[1:] - 1], np.add.reduceat(y, starts[:-1]) / np.diff(starts)

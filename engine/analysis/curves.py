"""Learning curves: the mean over seeds, with a band. A baseline is a level line."""

from typing import NamedTuple

import numpy as np

from gymdeck.engine.analysis.compare import Comparison, Summary
from gymdeck.engine.analysis.groups import Group, disputed_files, task_settings
from gymdeck.engine.analysis.history import Axis, History
from gymdeck.engine.analysis.members import Member
from gymdeck.engine.analysis.metrics import RETURN, by_episode
from gymdeck.engine.analysis.samples import Sample
from gymdeck.engine.analysis.statistics import MEAN, interval
from gymdeck.engine.evaluation.results import Evaluation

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


def learning_curves(comparison: Comparison, axis: Axis = "env_steps", metric: str = RETURN) -> list[Curve]:
    """A curve for each setting that has data, and then a line for each baseline on the environment of one."""
    curves, rows = [], list(zip(comparison.summaries, comparison.groups, strict=True))
    for summary, group in rows:
        histories = [(member, member.record.history(metric)) for member in group.counted if member.record]
        if histories and all(len(history.values) for _, history in histories):
            curves.append(_curve(summary, histories, axis))
    for summary, group in rows:
        ends = [curve.x[-1] for curve in curves if curve.summary.scored_on["env.id"] == group.env]
        result = _beside_curves(comparison, group) if ends and group.is_baseline and group.counted else None
        is_rate = bool(result) and metric in group.first.flags
        values = by_episode(result).get(metric, np.zeros(len(result.returns) * is_rate)) if result else np.zeros(0)
        if len(finite := values[np.isfinite(values)]):
            found = Sample([float(finite.mean())], True, None, [values], is_rate).estimate()
            mean, low, high = (np.full(2, found.value if each is None else each) for each in found)
            curves.append(Curve(summary, np.array([0, max(ends)]), mean, low, high, max(ends)))
    return curves


def _beside_curves(comparison: Comparison, baseline: Group) -> Evaluation | None:
    """The result of a baseline that goes with the curves.

    Labels say what the table's scores are on. If that is a saved evaluation, the curves may be on another task, and a
    baseline has a line only if it was scored on theirs.
    """
    member = baseline.first
    if comparison.on is None:
        return member.own
    tasks = [each.own_task for group in comparison.groups for each in group.counted if each.record and each.own_task]
    for result in filter(None, (member.own, member.result)):
        for task in tasks:
            disputed = disputed_files([task, result.task])
            if task_settings(task, disputed) == task_settings(result.task, disputed):
                return result
    return None


def _curve(summary: Summary, histories: list[tuple[Member, History]], axis: Axis) -> Curve:
    lines = [_thinned(getattr(history, axis), history.values) for _, history in histories]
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

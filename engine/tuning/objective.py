"""A trial's score: its evaluation return, or another metric, averaged over the whole budget.

That is the area under the learning curve. It prefers settings that learn soon and stay good, and is far
less noisy than any single evaluation.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from gymdeck.engine.analysis.history import Axis, Record
from gymdeck.engine.analysis.metrics import RETURN, find_metric
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.folder import Run

STAGES = 20
_FEWEST_EVALUATIONS = 10


class Objective(NamedTuple):
    metric: str = RETURN
    minimize: bool = False

    def merit(self, score: float | None) -> float:
        """Higher for a better score."""
        return (score or 0.0) * (-1 if self.minimize else 1)


def budget(config: Config) -> tuple[Axis, float]:
    run = config.run
    budgets: dict[Axis, float] = {"env_steps": run.steps, "episodes": run.episodes, "seconds": 60 * run.minutes}
    for axis, total in budgets.items():
        if total:
            return axis, total
    raise InputError("Trials need a budget. Give --steps, --episodes or --minutes.")


def trial_config(config: Config) -> Config:
    """With enough evaluations for a curve, and without checks of the target unless they can end the run."""
    config = with_values(config, {"race": None})
    if not config.run.stop_when_solved:
        config = with_values(config, {"eval.target": None})
    if config.run.steps:
        longest = max(1, config.run.steps // _FEWEST_EVALUATIONS)
        return with_values(config, {"eval.every": min(config.eval.every or longest, longest), "eval.spacing": 0.0})
    if not config.eval.every:
        raise InputError("Trials are ranked by their evaluations. Set eval.every, or give --steps.")
    return config


def running_scores(
    run: Run, config: Config, finished: bool, metric: str = RETURN, flags: Iterable[str] = ()
) -> list[float]:
    """The score so far at each stage that the run has passed. One that finished early keeps its last value.

    Raises InputError if it has finished, and its evaluations never had the metric. `flags` are those of other runs.
    """
    axis, total = budget(config)
    record = Record(run, config, "evaluation")
    if status := run.written_status():
        record.fill_in({*flags, *status.flags}, status.info_from)
    try:
        history = record.history(find_metric(metric, record.metrics))
    except InputError:
        if finished:
            raise
        return []
    if not len(history.values):
        return []
    x, stages = getattr(history, axis), np.linspace(0, total, STAGES + 1)[1:]
    returns = np.interp(stages if finished else stages[stages <= x[-1]], x, history.values)
    return list(map(float, np.cumsum(returns) / np.arange(1, len(returns) + 1)))

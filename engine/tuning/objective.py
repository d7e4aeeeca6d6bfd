"""A trial's score: its evaluation return, averaged over the whole budget.

That is the area under the learning curve. It prefers settings that learn soon and stay good, and is far
less noisy than any single evaluation.
"""

import numpy as np

from gymdeck.engine.analysis.history import Axis, read_history
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.folder import Run

STAGES = 20
_FEWEST_EVALUATIONS = 10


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


def running_scores(run: Run, config: Config, finished: bool) -> list[float]:
    """The score so far at each stage that the run has passed. One that finished early keeps its last return."""
    axis, total = budget(config)
    history = read_history(run, "evaluation")
    if not len(history.returns):
        return []
    x, stages = getattr(history, axis), np.linspace(0, total, STAGES + 1)[1:]
    returns = np.interp(stages if finished else stages[stages <= x[-1]], x, history.returns)
    return list(map(float, np.cumsum(returns) / np.arange(1, len(returns) + 1)))

"""The metrics that runs are compared and tuned by. Each has one name, in the tables and in saved evaluations alike."""

from collections.abc import Collection

import numpy as np

from gymdeck.engine.envs.figures import is_flag
from gymdeck.engine.errors import InputError, suggest
from gymdeck.engine.evaluation.results import Evaluation
from gymdeck.engine.host.info import SUCCESS
from gymdeck.engine.runs.headers import INFO

RETURN, LENGTH, SUCCESS_RATE = "return", "episode_length", "success_rate"
_MOST_LISTED = 12


def find_metric(key: str, known: Collection[str]) -> str:
    """The metric that a user means by `key`. Apart from the return, a name in `info` comes before gymdeck's own."""
    if key == RETURN:
        return key
    for metric in (INFO + key, key):
        if metric in known:
            return metric
    names = list(dict.fromkeys(metric.removeprefix(INFO) for metric in (RETURN, *known)))
    listed = ", ".join(names[:_MOST_LISTED]) + " and more" * (len(names) > _MOST_LISTED)
    raise InputError(f"There is no metric {key!r}.{suggest(key, names)} There are: {listed}.")


def by_episode(result: Evaluation) -> dict[str, np.ndarray]:
    """Each metric's value in each episode, with NaN where there is none."""
    values = {RETURN: result.returns, LENGTH: result.lengths, **{INFO + key: each for key, each in result.info.items()}}
    arrays = {metric: np.array(each, float) for metric, each in values.items()}
    if result.figures.get(SUCCESS_RATE) is not None:
        arrays[SUCCESS_RATE] = np.max([arrays[INFO + key] == 1 for key in SUCCESS if key in result.info], 0) * 1.0
    return arrays


def flag_metrics(result: Evaluation) -> list[str]:
    flags = [INFO + key for key, column in result.info.items() if is_flag(column)]
    return flags + [SUCCESS_RATE] * (result.figures.get(SUCCESS_RATE) is not None)

"""Summaries over seeds, with bootstrap intervals (Agarwal et al., 2021)."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

CONFIDENCE = 0.95
# With fewer seeds than this, a bootstrap interval is clearly narrower than the real uncertainty.
FEW_SEEDS = 5


class Estimate(NamedTuple):
    value: float | None = None
    low: float | None = None
    high: float | None = None


def interquartile_mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The mean without the lowest and the highest quarter, rounded down to whole seeds."""
    return np.asarray(stats.trim_mean(values, 0.25, axis=axis))


def estimate(scores: Sequence[float], statistic: Callable[..., np.ndarray]) -> Estimate:
    """One seed has no interval, and none has no value."""
    if not scores:
        return Estimate()
    values = np.sort(scores)
    bounds = map(float, interval(values, statistic, 10_000)) if len(scores) > 1 else ()
    return Estimate(float(statistic(values)), *bounds)


def interval(values: np.ndarray, statistic: Callable[..., np.ndarray], resamples: int) -> tuple[np.ndarray, np.ndarray]:
    """The percentile interval over the last axis. The same values always give the same interval."""
    low, high = stats.bootstrap(
        (values,),
        statistic,
        n_resamples=resamples,
        batch=max(1, 2_000_000 // values.size),
        axis=-1,
        confidence_level=CONFIDENCE,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return low, high


def median_to_target(values: Sequence[float | None]) -> float | None:
    """The median, where None is a seed that never got there and so counts as the slowest of all."""
    median = float(np.median([math.inf if value is None else value for value in values] or [math.inf]))
    return median if math.isfinite(median) else None

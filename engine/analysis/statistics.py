"""Summaries over seeds, with intervals that allow for few seeds and for skewed scores.

An interval is the estimate plus or minus a multiple of its standard error, as Student's is. His multiple holds only
for normal scores, so ours is the largest that normal, uniform or exponential scores need, found by a seeded simulation.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

CONFIDENCE = 0.95
# The share of the seeds that each statistic drops at either end, rounded down to whole seeds.
MEAN, IQM = 0.0, 0.25
_SIMULATED_SCORES, _FEWEST_SAMPLES = 600_000, 10_000


class Estimate(NamedTuple):
    value: float | None = None
    low: float | None = None
    high: float | None = None


def estimate(scores: Sequence[float], trim: float) -> Estimate:
    """One seed has no interval, and none has no value."""
    if len(scores) < 2:
        return Estimate(*scores)
    return Estimate(*map(float, interval(np.array(scores, float), trim)))


def interval(values: np.ndarray, trim: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The trimmed mean over the last axis, which has two or more seeds, and the low and high end of its interval."""
    centre, error = _centre_and_error(values, trim)
    reach = _multiple(values.shape[-1], trim) * error
    return centre, centre - reach, centre + reach


def median_to_target(values: Sequence[float | None]) -> float | None:
    """The median, where None is a seed that never got there and so counts as the slowest of all."""
    median = float(np.median([math.inf if value is None else value for value in values] or [math.inf]))
    return median if math.isfinite(median) else None


def _centre_and_error(values: np.ndarray, trim: float) -> tuple[np.ndarray, np.ndarray]:
    """The error is that of a trimmed mean, but at least the plain mean's: a few middle seeds often agree by chance."""
    ordered, seeds = np.sort(values), values.shape[-1]
    dropped = int(trim * seeds)
    winsorized = ordered.clip(ordered[..., [dropped]], ordered[..., [-1 - dropped]])
    deviation = np.maximum(ordered.std(-1, ddof=1), winsorized.std(-1, ddof=1) * seeds / (seeds - 2 * dropped))
    return stats.trim_mean(ordered, trim, axis=-1), deviation / math.sqrt(seeds)


@functools.cache
def _multiple(seeds: int, trim: float) -> float:
    random, shape = np.random.default_rng(0), (max(_FEWEST_SAMPLES, _SIMULATED_SCORES // seeds), seeds)
    needed = []
    for samples in (random.standard_normal(shape), random.random(shape), random.standard_exponential(shape)):
        centre, error = _centre_and_error(samples, trim)
        needed.append(np.quantile(abs(centre - stats.trim_mean(samples.ravel(), trim)) / error, CONFIDENCE))
    return float(max(needed))

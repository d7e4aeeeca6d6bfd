"""Summaries over seeds and episodes, with intervals that allow for few seeds and for skewed scores.

An interval is the estimate plus or minus a multiple of its standard error, as Student's is. His multiple holds only
for normal scores, so ours is the largest that normal, uniform or exponential scores need, found by a seeded simulation.
"""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

CONFIDENCE = 0.95
# The share of the seeds that each statistic drops at either end, rounded down to whole seeds.
MEAN, IQM = 0.0, 0.25
_SIMULATED_SCORES, _FEWEST_SAMPLES = 600_000, 10_000
# Larger samples take the multiple of one this large, which is a little wider than theirs and quick to simulate.
_LARGEST_SIMULATED = 60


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
    reach = _multiple(min(values.shape[-1], _LARGEST_SIMULATED), trim) * error
    return centre, centre - reach, centre + reach


def margin(values: Sequence[float] | np.ndarray, trim: float = MEAN) -> float | None:
    """Half the width of the interval, over those values that are numbers. It takes two."""
    found = estimate([value for value in values if math.isfinite(value)], trim)
    return None if found.high is None or found.value is None else found.high - found.value


def median_to_target(values: Sequence[float | None]) -> float | None:
    """The median, where None is a seed that never got there and so counts as the slowest of all."""
    median = float(np.median([math.inf if value is None else value for value in values] or [math.inf]))
    return median if math.isfinite(median) else None


def _centre_and_error(values: np.ndarray, trim: float) -> tuple[np.ndarray, np.ndarray]:
    """The error is that of a trimmed mean, but at least the plain mean's: a few middle seeds often agree by chance."""
    seeds, deviation = values.shape[-1], values.std(-1, ddof=1)
    if dropped := int(trim * seeds):
        ordered = np.sort(values)
        winsorized = ordered.clip(ordered[..., [dropped]], ordered[..., [-1 - dropped]])
        deviation = np.maximum(deviation, winsorized.std(-1, ddof=1) * seeds / (seeds - 2 * dropped))
        values = ordered[..., dropped:-dropped]
    return values.mean(-1), deviation / math.sqrt(seeds)


@functools.cache
def _multiple(seeds: int, trim: float) -> float:
    random, shape = np.random.default_rng(0), (max(_FEWEST_SAMPLES, _SIMULATED_SCORES // seeds), seeds)
    needed = []
    for samples in (random.standard_normal(shape), random.random(shape), random.standard_exponential(shape)):
        centre, error = _centre_and_error(samples, trim)
        needed.append(np.quantile(abs(centre - _centre_and_error(samples.ravel(), trim)[0]) / error, CONFIDENCE))
    return float(max(needed))

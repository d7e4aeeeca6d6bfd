"""A group's scores in one metric, their interval, and their difference from another group's.

Scores vary with the seed of training and with the episodes that were played. A run's own evaluations have episodes
that go with its seed, so the spread over seeds covers both. In a saved evaluation all runs play the same episodes.
That spread cannot show their luck, which gets a margin of its own. The squares of independent margins add up.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from gymdeck.engine.analysis.statistics import MEAN, Estimate, estimate, margin

Verdict = Literal["better", "worse", "higher", "lower", "unclear"]
# The tables keep nine digits, so rounding alone can part two means of equal scores by this share.
_ROUNDING = 1e-8


class Difference(Struct):
    """A group's mean minus that of the group that it is set against, with its 95% interval."""

    against: str
    mean: float
    low: float | None
    high: float | None
    # Whether the two played the same episodes, and were compared on each.
    paired: bool
    # Whether either has a single seed. The interval then holds for that policy, and not for training anew.
    one_policy: bool
    # "better" and "worse" are for returns on the same task. "unclear" means that the interval is missing or holds 0.
    verdict: Verdict


class Sample(NamedTuple):
    # One for each seed that has the metric.
    scores: list[float]
    is_baseline: bool
    # Equal for two samples whose episodes are the same. None if the seeds of this one played different ones.
    played: object
    # For saved evaluations: each seed's value in each episode, with NaN where there is none.
    episodes: Sequence[np.ndarray] = ()
    is_rate: bool = False

    def estimate(self, trim: float = MEAN) -> Estimate:
        value, seeds = estimate(self.scores, trim).value, 0.0 if self.is_baseline else margin(self.scores, trim)
        luck = self.episode_margin() if self.is_baseline else self.episode_margin() or 0.0
        if value is None:
            return Estimate()
        low, high = _around(value, [seeds, luck])
        if self.is_rate and low is not None and high is not None:
            low, high = max(low, 0.0), min(high, 1.0)
        return Estimate(value, low, high)

    def margin_over(self, episodes: np.ndarray) -> float | None:
        """A flag that n episodes all agree on may still differ in three of n more."""
        found = margin(episodes)
        return max(found, 3 / len(episodes)) if self.is_rate and found is not None else found

    def episode_margin(self) -> float | None:
        if not self.episodes:
            return 0.0
        if (means := self.episode_means()) is not None:
            return self.margin_over(means)
        margins = [each for each in map(self.margin_over, self.episodes) if each is not None]
        return max(margins) if len(margins) == len(self.episodes) else None

    def episode_means(self) -> np.ndarray | None:
        """Over the seeds, if every one has a value for the same episodes."""
        whole = self.played is not None and self.episodes and np.isfinite(self.episodes).all()
        return np.mean(self.episodes, 0) if whole else None


def difference(own: Sample, other: Sample, against: str, *, ranks: bool) -> Difference | None:
    """`ranks` says whether more is better."""
    if not (own.scores and other.scores):
        return None
    mean, both = float(np.mean(own.scores) - np.mean(other.scores)), (own, other)
    paired = own.played is not None and own.played == other.played
    lone = [each for each in both if len(each.scores) == 1 and not each.is_baseline]
    margins: list[float | None] = [margin(each.scores) for each in both if len(each.scores) > 1]
    if own.episodes and other.episodes:
        first, second = own.episode_means(), other.episode_means()
        if paired := paired and first is not None and second is not None:
            margins.append(own.margin_over(np.subtract(first, second)))
        else:
            margins += [each.episode_margin() for each in both]
    elif paired := paired and not lone:
        margins = [margin(np.subtract(own.scores, other.scores))]
    else:
        margins += [None] if lone else [each.episode_margin() for each in both]
    low, high = _around(mean, margins)
    verdict: Verdict = "unclear"
    if low is not None and high is not None and (low > 0 or high < 0) and abs(mean) > _ROUNDING * abs(other.scores[0]):
        verdict = ("better" if mean > 0 else "worse") if ranks else "higher" if mean > 0 else "lower"
    return Difference(against, mean, low, high, paired, bool(lone), verdict)


def _around(centre: float, margins: Sequence[float | None]) -> tuple[float | None, float | None]:
    if None in margins:
        return None, None
    reach = math.hypot(*filter(None, margins))
    return centre - reach, centre + reach

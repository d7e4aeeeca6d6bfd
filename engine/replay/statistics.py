"""Running statistics of a run's rewards, by which they are normalised."""

import math

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.replay.buffer import Replay
from gymdeck.engine.replay.shaping import Shaping

# The root mean square that returns are scaled to. The critics' Huber limit and the temperature suit this size.
_SIZE = 5
# Rare rewards have a tiny deviation, so the largest return so far is kept within this many times that size.
_LARGEST_RETURN = 5
# A mean reward within this many standard deviations of zero needs no baseline.
_NEAR_ZERO = 2
# Differences below this share of the mean reward are float32's rounding.
_ROUNDING = 1e-5


class RewardStatistics:
    """Rewards that lie far from zero, such as 1,000 ± 10, are moved towards it by a baseline.

    That is a constant taken from every state's value, so it changes no policy's rank, even where episodes can end.
    """

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        # The discounted sum of each copy's centred rewards so far.
        self._returns = np.zeros(replay.count)
        self._rows = self._decisions = self._endings = 0
        self._sum = self._reward_squares = self._squares = self._largest = 0.0
        self._range: list[float] = []

    @property
    def informative(self) -> bool:
        """Whether any policy is known to differ from another: rewards have varied, or paid steps have ended."""
        return bool(self._range) and (self._range[0] < self._range[1] or bool(self._endings and self._sum))

    def update(self, shaping: Shaping) -> None:
        """Take in the rows that were added since the last call."""
        replay = self._replay
        rows, self._rows = np.arange(max(self._rows, replay.start), replay.end), replay.end
        cells = rows[:, None] * replay.count + np.arange(replay.count)
        going, ended = replay.take("age", cells) > 0, replay.take("terminal", cells)
        if not going.any():
            return
        rewards = shaping._replace(scale=1.0).apply(replay.take("reward", cells), replay, cells).astype(float)
        paid = rewards[going]
        self._decisions, self._endings = self._decisions + paid.size, self._endings + int(ended[going].sum())
        self._sum += float(paid.sum())
        self._reward_squares += float(paid @ paid)
        self._range = [min([float(paid.min()), *self._range]), max([float(paid.max()), *self._range])]
        returns = rewards - self._baseline(shaping.gamma) * (1 - shaping.gamma * ~ended)
        for row, continues in zip(returns, going, strict=True):
            self._returns = row[:] = continues * (row + shaping.gamma * self._returns)
        self._squares += float(np.square(returns).sum())
        self._largest = max(self._largest, float(np.abs(returns).max()))

    def normalized(self, shaping: Shaping) -> Shaping:
        if not self._decisions:
            return shaping
        deviation, mean = math.sqrt(self._squares / self._decisions), self._sum / self._decisions
        unit = max(deviation, self._largest / _LARGEST_RETURN, _ROUNDING * abs(mean)) or 1.0
        return shaping._replace(scale=shaping.scale * _SIZE / unit, baseline=self._baseline(shaping.gamma))

    def state(self) -> Tree:
        return {
            "returns": self._returns.copy(),
            "counts": [self._rows, self._decisions, self._endings],
            "sums": [self._sum, self._reward_squares, self._squares, self._largest],
            "range": self._range,
        }

    def restore(self, state: Tree) -> None:
        self._returns, self._range = state["returns"], state["range"]
        self._rows, self._decisions, self._endings = state["counts"]
        self._sum, self._reward_squares, self._squares, self._largest = state["sums"]

    def inherit(self, state: Tree) -> None:
        """Take another run's statistics, in whose units its values were learned."""
        self.restore({**state, "returns": self._returns, "counts": [0, *state["counts"][1:]]})

    def _baseline(self, gamma: float) -> float:
        """The value of a state, if every step paid the offset and ended its episode at the mean rate."""
        mean = self._sum / self._decisions
        deviation = math.sqrt(max(0.0, self._reward_squares / self._decisions - mean**2))
        offset = math.copysign(max(0.0, abs(mean) - _NEAR_ZERO * deviation), mean)
        fading = 1 - gamma * (1 - self._endings / self._decisions)
        return offset / fading if fading else 0.0

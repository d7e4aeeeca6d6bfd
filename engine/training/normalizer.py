"""The running mean and deviation of an observation's box values."""

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.host.goals import goal_leaves
from gymdeck.engine.policy.inputs import Inputs, Scaling


class Normalizer:
    """With `ties_goals`, the achieved and the desired goal share their statistics, as hindsight swaps them."""

    def __init__(self, inputs: Inputs, *, ties_goals: bool = False) -> None:
        seen = inputs.observations
        size = seen.numbers if inputs.form == "normalized" else 0
        self._columns = slice(seen.pixels, seen.pixels + size)
        self.active = size > 0
        goals = goal_leaves(seen) if ties_goals and size else []
        self._tied = np.array(
            [np.arange(span.start, span.stop) - seen.pixels for leaf, span in goals if leaf.kind == "box"], int
        )
        self.restore({"count": 0, "mean": np.zeros(size), "variance": np.ones(size)})

    def update(self, views: np.ndarray) -> None:
        values = views[..., self._columns].reshape(-1, len(self._mean)).astype(np.float64)
        count = self._count + len(values)
        share, shift = len(values) / count, values.mean(0) - self._mean
        variance = (1 - share) * self._variance + share * values.var(0) + share * (1 - share) * shift**2
        self.restore({"count": count, "mean": self._mean + share * shift, "variance": variance})

    def state(self) -> Tree:
        return {"count": self._count, "mean": self._mean, "variance": self._variance}

    def restore(self, state: Tree) -> None:
        self._count, self._mean, self._variance = state["count"], state["mean"], state["variance"]
        mean, variance = self._mean.copy(), self._variance.copy()
        if self._tied.size:
            variance[self._tied] = variance[self._tied].mean(0) + mean[self._tied].var(0)
            mean[self._tied] = mean[self._tied].mean(0)
        # The last term keeps float32's rounding of a constant from being blown up into a signal.
        deviation = np.sqrt(variance) + 1e-8 + 1e-6 * np.abs(mean)
        self.scaling = Scaling(mean.astype(np.float32), (1 / deviation).astype(np.float32))

"""The running mean and deviation of an observation's box values."""

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.settings import Config
from gymdeck.engine.host.goals import goal_leaves
from gymdeck.engine.host.specs import ObservationSpec
from gymdeck.engine.policy.grid import find_grid
from gymdeck.engine.policy.inputs import Inputs, Scaling


class Normalizer:
    def __init__(self, config: Config, inputs: Inputs) -> None:
        seen = inputs.observations
        size = seen.numbers if inputs.form == "normalized" else 0
        self._columns = slice(seen.pixels, seen.pixels + size)
        self.active, self._floor = size > 0, config.env.normalize_floor
        self._tied = _tied_columns(config, seen) if self.active else []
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
        for columns in self._tied:
            variance[columns] = variance[columns].mean(0) + mean[columns].var(0)
            mean[columns] = mean[columns].mean(0)
        # The last term keeps float32's rounding of a constant from being blown up into a signal.
        deviation = np.sqrt(variance) + self._floor + 1e-6 * np.abs(mean)
        self.scaling = Scaling(mean.astype(np.float32), (1 / deviation).astype(np.float32))


def _tied_columns(config: Config, seen: ObservationSpec) -> list[np.ndarray]:
    """Arrays of columns, which share their statistics along the first axis."""
    tied = []
    # A convolution applies the same weights at every cell.
    if config.agent.grid_convolutions and (grid := find_grid(seen)) and grid.is_box:
        tied.append(grid.channel_columns())
    # Hindsight puts achieved goals in the place of desired ones.
    if config.replay.hindsight and (goals := goal_leaves(seen)) and goals[0][0].kind == "box":
        tied.append(np.array([np.arange(span.start, span.stop) for _, span in goals]) - seen.pixels)
    return tied

"""Tabular Q-learning (Watkins, 1989), without TensorFlow."""

from collections.abc import Iterable
from itertools import compress, repeat

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import RunError
from gymdeck.engine.learning.learner import Learner, Report
from gymdeck.engine.planning.table import table_axes
from gymdeck.engine.policy.layers import Lookup
from gymdeck.engine.policy.network import Network
from gymdeck.engine.policy.ops import NUMPY
from gymdeck.engine.replay.experience import NEXT_MASK, Experience
from gymdeck.engine.runs.folder import Run

# The row, action, reward and discount (0 at a terminal state), and then the next row and any action mask of it.
Step = tuple[int, int, float, float, int, list[bool] | None]


def update(table: list[list[float]], steps: Iterable[Step], rate: float) -> float:
    """Learn from each step in turn, in place. Returns the sum of the squared TD errors."""
    total = 0.0
    for row, action, reward, discount, next_row, legal in steps:
        values, later = table[row], table[next_row]
        error = reward + discount * max(compress(later, legal) if legal else later) - values[action]
        values[action] += rate * error
        total += error * error
    return total


class TableLearner:
    def __init__(self, config: Config, env_spec: EnvironmentSpec) -> None:
        low, high, buckets = zip(*table_axes(config, env_spec), strict=True)
        self._lookup = Lookup(low, high, buckets, env_spec.actions.count)
        self.network = Network((self._lookup,), "values")
        self._gamma = config.agent.gamma
        self._table = np.full(self._lookup.shapes()[0], config.table.initial_value)

    def learn(self, experience: Experience, learning_rate: float) -> Report:
        valid = experience.valid
        rows = self._lookup.row(NUMPY, np.stack([experience.observation[valid], experience.next_observation[valid]]))
        # Python's lists are several times faster than an array for single values, so the rows in use go into some.
        used, places = np.unique(rows, return_inverse=True)
        values = self._table[used].tolist()
        discounts = experience.discount[valid].astype(float) * self._gamma
        columns = (places[0], experience.action[valid], experience.reward[valid], discounts, places[1])
        masks = experience.extras[NEXT_MASK][valid].tolist() if NEXT_MASK in experience.extras else repeat(None)
        total = update(values, zip(*(column.tolist() for column in columns), masks, strict=False), learning_rate)
        if not values:
            return self.report()
        self._table[used] = values
        return self.report()._replace(updates=len(discounts), metrics={"loss": total / len(discounts)})

    def report(self) -> Report:
        weights = self._table.astype(np.float32).ravel()
        return Report(0, {}, weights, weights, {}, {})

    def state(self) -> Tree:
        return {"table": self._table.copy()}

    def restore(self, state: Tree, *, weights_only: bool = False) -> None:
        if np.shape(state.get("table", ())) != self._table.shape:
            raise RunError("The saved weights do not fit this table. Its buckets have changed.")
        self._table[:] = state["table"]


def make_learner(config: Config, env_spec: EnvironmentSpec, run: Run) -> Learner:
    return TableLearner(config, env_spec)

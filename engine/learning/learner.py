"""All that the loop knows of an algorithm."""

from typing import NamedTuple, Protocol

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.policy.network import Network
from gymdeck.engine.replay.experience import Experience


class Report(NamedTuple):
    """A learner's news after a round. It shares no memory with the learner."""

    updates: int
    # Means over the updates, by column of the metrics table. A new name makes a new column.
    metrics: dict[str, float]
    # Weights of `Learner.network`: those to explore with, and those to evaluate and keep.
    weights: np.ndarray
    evaluated: np.ndarray
    # Values for TensorBoard's histograms, by tag.
    histograms: dict[str, np.ndarray]
    # Weights of other networks that acting needs, by name.
    companions: dict[str, np.ndarray]


class Learner(Protocol):
    """Each module in `agents` has a `make_learner(config, env_spec, run)` that returns one."""

    network: Network

    def learn(self, experience: Experience, learning_rate: float) -> Report:
        """One round of updates. Observations come as the network takes them."""

    def report(self) -> Report:
        """The weights as they are, with no updates."""

    def state(self) -> Tree: ...

    def restore(self, state: Tree, *, weights_only: bool = False) -> None:
        """With `weights_only`, this is a new run that keeps its own random streams."""

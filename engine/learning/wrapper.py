"""A wrapper around any off-policy learner, which fits a network of its own beside the agent's."""

from collections.abc import Callable

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import RunError
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.learning.learner import Learner, Report
from gymdeck.engine.learning.tensor_learner import Assembly, TensorLearner
from gymdeck.engine.policy.ops import NUMPY
from gymdeck.engine.policy.pairs import evaluate


class LearnerWrapper:
    """Its state lies beside the agent's, so a run can start from one that had other options."""

    name: str

    def __init__(
        self, agent: Learner, config: Config, env_spec: EnvironmentSpec, assemble: Callable[[Kit], Assembly]
    ) -> None:
        self.agent, self.network = agent, agent.network
        self._config, self._actions = config, env_spec.actions
        plain = with_values(config, {"agent.average": 0.0, "agent.gradient_clip": 0.0, "log.summaries": ()})
        self.fitter = TensorLearner(plain, env_spec, assemble)

    def report(self) -> Report:
        return self.agent.report()

    def state(self) -> Tree:
        return {**self.agent.state(), self.name: self.fitter.state()}

    def restore(self, state: Tree, *, weights_only: bool = False) -> None:
        self.agent.restore(state, weights_only=weights_only)
        if self.name in state:
            self.fitter.restore(state[self.name], weights_only=weights_only)
        elif not weights_only:
            raise RunError(f"The checkpoint was saved without {self.name}. To turn it on, start a run with --from.")

    def _greedy(self, weights: np.ndarray, observations: np.ndarray, masks: np.ndarray | None = None) -> np.ndarray:
        return np.asarray(self.network.greedy(NUMPY, evaluate(self.network, weights, observations), masks))


def rows(batches: np.ndarray) -> np.ndarray:
    """[update, batch, ...] as one list."""
    return batches.reshape(-1, *batches.shape[2:])

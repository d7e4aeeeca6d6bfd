"""The baseline that learns nothing."""

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning.learner import Learner, Report
from gymdeck.engine.policy.network import Network
from gymdeck.engine.replay.experience import Experience
from gymdeck.engine.runs.folder import Run


class RandomLearner:
    network = Network((), "random")

    def learn(self, experience: Experience, learning_rate: float) -> Report:
        return self.report()

    def report(self) -> Report:
        nothing = np.zeros(0, np.float32)
        return Report(0, {}, nothing, nothing, {}, {})

    def state(self) -> Tree:
        return {}

    def restore(self, state: Tree, *, weights_only: bool = False) -> None:
        pass


def make_learner(config: Config, env_spec: EnvironmentSpec, run: Run) -> Learner:
    return RandomLearner()

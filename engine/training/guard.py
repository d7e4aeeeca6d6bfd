"""Safe exploration (García and Shafie, 2020): where an action looks likely to end in a fall, a safe policy acts."""

import numpy as np

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import EnvBatch
from gymdeck.engine.envs.layout import Layout
from gymdeck.engine.policy.inputs import Inputs, Preprocessor, Scaling
from gymdeck.engine.policy.network import Network
from gymdeck.engine.policy.ops import NUMPY
from gymdeck.engine.policy.pairs import chance, evaluate, pair, pair_network
from gymdeck.engine.policy.store import read_policy
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.training.learner import Report

# The risk network's name among a report's companions.
RISK = "risk"


def risk_network(config: Config, layout: Layout) -> Network:
    """Gives the logit of the discounted chance of a fall."""
    return pair_network(config, layout, config.safety.layers, 1)


class Guard:
    def __init__(self, config: Config, layout: Layout, run: Run) -> None:
        self._safe = read_policy(run.safe_file)
        self._network, self._threshold = risk_network(config, layout), config.safety.threshold
        self._actions, self._preprocess = layout.actions, Preprocessor(Inputs.of(config, layout))
        # Decisions that the safe policy made.
        self.takeovers = 0

    def screen(self, actions: np.ndarray, envs: EnvBatch, scaling: Scaling, report: Report) -> np.ndarray:
        """`actions`, with the safe policy's in place of the risky ones."""
        features = envs.senses.features
        proposals = pair(NUMPY, self._actions, self._preprocess(NUMPY, features, scaling), actions)
        risks = chance(evaluate(self._network, report.companions[RISK], proposals)[:, 0])
        risky = (risks >= self._threshold) & [not slot.over for slot in envs.slots]
        if risky.any():
            actions[risky] = self._safe.decide(features[risky])
            self.takeovers += int(risky.sum())
        return actions

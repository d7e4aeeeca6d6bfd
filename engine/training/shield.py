"""Safe exploration (García and Shafie, 2020): where an action looks likely to end in a fall, a safe policy acts."""

import math

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import EnvBatch
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning.learner import Report
from gymdeck.engine.policy.inputs import Inputs, Preprocessor, Scaling
from gymdeck.engine.policy.ops import NUMPY
from gymdeck.engine.policy.pairs import RISK, chance, evaluate, pair, risk_network
from gymdeck.engine.policy.store import read_policy
from gymdeck.engine.runs.folder import Run

# With safety.share: the most that the threshold's logarithm moves in a tick, and the threshold's floor.
_STRIDE, _LOWEST_THRESHOLD = 0.1, 1e-6


class Shield:
    def __init__(self, config: Config, env_spec: EnvironmentSpec, run: Run) -> None:
        self._safe = read_policy(run.safe_file)
        self._network, self._threshold = risk_network(config, env_spec), config.safety.threshold
        self._share, self._horizon = config.safety.share, config.safety.share_horizon
        self._actions, self._preprocess = env_spec.actions, Preprocessor(Inputs.of(config, env_spec))
        # Decisions that the safe policy made.
        self.takeovers = 0

    def screen(self, actions: np.ndarray, envs: EnvBatch, scaling: Scaling, report: Report, done: int) -> np.ndarray:
        """`actions`, with the safe policy's in place of the risky ones. `done` counts the decisions so far."""
        left = 1 - done / self._horizon if self._share and self._horizon else 1
        if left <= 0:
            return actions
        features = envs.stack.features
        proposals = pair(NUMPY, self._actions, self._preprocess(NUMPY, features, scaling), actions)
        risks = chance(evaluate(self._network, report.companions[RISK], proposals)[:, 0])
        high = risks >= self._threshold
        if self._share:
            moved = self._threshold * math.exp(_STRIDE * (float(high.mean()) - left * self._share))
            self._threshold = max(moved, _LOWEST_THRESHOLD)
        risky = high & ~np.array(envs.over)
        if risky.any():
            masks = None if envs.masks is None else envs.masks[risky]
            actions[risky] = self._safe.decide(features[risky], masks)[0]
            self.takeovers += int(risky.sum())
        return actions

    def state(self) -> Tree:
        return {"takeovers": self.takeovers, **({"risk_threshold": self._threshold} if self._share else {})}

    def restore(self, state: Tree) -> None:
        self.takeovers = state["takeovers"]
        if self._share:
            self._threshold = state["risk_threshold"]

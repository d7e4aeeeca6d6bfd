"""Choosing training actions: the policy's own randomness, and the configured exploration on top."""

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.sections.agent import ExploreSettings
from gymdeck.engine.config.settings import Config
from gymdeck.engine.host.adapter import random_actions
from gymdeck.engine.host.specs import ActionSpec
from gymdeck.engine.policy.network import LOG_DEVIATION_RANGE
from gymdeck.engine.policy.ops import NUMPY, Ops
from gymdeck.engine.policy.policy import Policy


class Explorer:
    def __init__(self, config: Config, env_spec: ActionSpec, random: np.random.Generator) -> None:
        self._env_spec, self._random, self._count = env_spec, random, config.env.count
        # On-policy agents need each action as it was drawn; the adapter clips it for the environment.
        self._clips = agent_info(config.agent.name).experience == "replay"
        self._ops = Ops()
        self._ops.random = random
        self._drift: np.ndarray = np.zeros((self._count, env_spec.size), np.float32)

    def random(self) -> np.ndarray:
        return random_actions(self._env_spec, self._random, self._count)

    def act(self, policy: Policy, features: np.ndarray, settings: ExploreSettings, epsilon: float) -> np.ndarray:
        if epsilon >= 1 or policy.spec.network.head == "random":
            return self.random()
        actions = self._sample(policy, policy.outputs(features, self._ops))
        if not self._env_spec.discrete:
            actions = self._with_noise(actions, settings)
        if epsilon:
            chosen = self._random.random(self._count) < epsilon
            if chosen.any():
                actions[chosen] = self.random()[chosen]
        return actions

    def state(self) -> Tree:
        return {"drift": self._drift}

    def restore(self, state: Tree) -> None:
        self._drift = state["drift"]

    def _sample(self, policy: Policy, outputs: np.ndarray) -> np.ndarray:
        network = policy.spec.network
        if network.head == "logits":
            return np.asarray((outputs + self._random.gumbel(size=outputs.shape)).argmax(-1))
        if network.head not in ("squashed", "normal"):
            return np.array(network.greedy(NUMPY, outputs))
        size = self._env_spec.size
        deviations = np.exp(NUMPY.clip(outputs[:, size:], *LOG_DEVIATION_RANGE))
        drawn: np.ndarray = outputs[:, :size] + deviations * self._normal()
        return np.tanh(drawn) if network.head == "squashed" else drawn

    def _with_noise(self, actions: np.ndarray, settings: ExploreSettings) -> np.ndarray:
        if settings.gaussian:
            actions += settings.gaussian * self._normal()
        if settings.uniform:
            actions += settings.uniform * self.random()
        if settings.ou_deviation:
            self._drift = (1 - settings.ou_damping) * self._drift + settings.ou_deviation * self._normal()
            actions += self._drift
        return NUMPY.clip(actions, -1, 1) if self._clips else actions

    def _normal(self) -> np.ndarray:
        return self._random.standard_normal(self._drift.shape, np.float32)

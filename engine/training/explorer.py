"""Choosing training actions: the policy's own randomness, and the configured exploration on top."""

import numpy as np

from gymdeck.engine.archive import Tree
from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.sections.agent import ExploreSettings
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.random_actions import random_actions
from gymdeck.engine.host.specs import ActionSpec
from gymdeck.engine.policy.network import LOG_DEVIATION_RANGE, Network
from gymdeck.engine.policy.ops import NUMPY, Ops
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.training.holding import Holding


class Explorer:
    def __init__(self, config: Config, spec: ActionSpec, random: np.random.Generator) -> None:
        self._spec, self._random, self._count = spec, random, config.env.count
        # On-policy agents need each action as it was drawn; the host clips it for the environment.
        self._clips = agent_info(config.agent.name).experience == "replay"
        self._ops = Ops()
        self._ops.random = random
        self._drift: np.ndarray = np.zeros((self._count, spec.size), np.float32)
        self._holding = None
        if config.explore.hold > 1 and not spec.masked:
            self._holding = Holding(config.explore.hold, self._drawn(), random)

    def random(self, masks: np.ndarray | None = None) -> np.ndarray:
        actions = self._drawn(masks)
        return self._holding.mix(actions, actions, 1.0) if self._holding else actions

    def _drawn(self, masks: np.ndarray | None = None) -> np.ndarray:
        return random_actions(self._spec, self._random, self._count, masks)

    def act(
        self,
        policy: Policy,
        features: np.ndarray,
        masks: np.ndarray | None,
        state: np.ndarray | None,
        settings: ExploreSettings,
        epsilon: float,
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The actions, and the next state of the policy's memory."""
        if (epsilon >= 1 and state is None) or policy.spec.network.head == "random":
            return self.random(masks), None
        outputs, state = policy.outputs(features, state, self._ops)
        actions = self._sample(policy.spec.network, outputs, masks)
        if self._spec.continuous:
            actions = self._with_noise(actions, settings)
        if epsilon and self._holding:
            actions = self._holding.mix(actions, self._drawn(), epsilon)
        elif epsilon:
            chosen = self._random.random(self._count) < epsilon
            if chosen.any():
                actions[chosen] = self._drawn(masks)[chosen]
        return actions, policy.remember(state, actions)

    def state(self) -> Tree:
        return {"drift": self._drift, **({"holding": self._holding.state()} if self._holding else {})}

    def restore(self, state: Tree) -> None:
        self._drift = state["drift"]
        if self._holding:
            self._holding.restore(state["holding"])

    def _sample(self, network: Network, outputs: np.ndarray, masks: np.ndarray | None) -> np.ndarray:
        """A draw from the policy's distribution is its greedy action after noise on the logits and the means."""
        if network.head in ("values", "action"):
            return np.array(network.greedy(NUMPY, outputs, masks))
        options, size = sum(self._spec.choices), self._spec.size
        parts = [outputs[:, :options] + self._random.gumbel(size=(self._count, options))] if options else []
        if size:
            log_deviations = outputs[:, -size:]
            noise = np.exp(NUMPY.clip(log_deviations, *LOG_DEVIATION_RANGE)) * self._normal()
            parts += [outputs[:, options:-size] + noise, log_deviations]
        actions = network.greedy(NUMPY, NUMPY.concat(parts), masks)
        return np.asarray(actions, int if self._spec.discrete else np.float32)

    def _with_noise(self, actions: np.ndarray, settings: ExploreSettings) -> np.ndarray:
        if settings.gaussian:
            actions += settings.gaussian * self._normal()
        if settings.uniform:
            actions += settings.uniform * self._drawn()
        if settings.ou_deviation:
            self._drift = (1 - settings.ou_damping) * self._drift + settings.ou_deviation * self._normal()
            actions += self._drift
        return NUMPY.clip(actions, -1, 1) if self._clips else actions

    def _normal(self) -> np.ndarray:
        return self._random.standard_normal(self._drift.shape, np.float32)

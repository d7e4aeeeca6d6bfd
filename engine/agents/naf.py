"""Normalised advantage functions (Gu et al., 2016), as a TFAgent.

Q(x, u) = V(x) − ½ (u − μ(x))ᵀ L(x) L(x)ᵀ (u − μ(x)), so the best action is μ(x) and is worth V(x).
"""

from typing import Any

import numpy as np
import tensorflow as tf
from tf_agents.agents import data_converter, tf_agent
from tf_agents.policies import (
    actor_policy,
    epsilon_greedy_policy,
    gaussian_policy,
    greedy_policy,
    ou_noise_policy,
    tf_policy,
)
from tf_agents.utils import common

from gymdeck.engine.config.sections.agent import ExploreSettings
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.learning.learner import Learner
from gymdeck.engine.learning.naf_networks import NafNetwork, Part
from gymdeck.engine.learning.tensor_learner import Assembly, TensorLearner, transition
from gymdeck.engine.learning.variables import name_of
from gymdeck.engine.replay.shaping import charge_squared_actions
from gymdeck.engine.runs.folder import Run


def advantage(entries: tf.Tensor, offsets: tf.Tensor) -> tf.Tensor:
    """−½ |Lᵀ d|² for each offset d = u − μ. `entries` are L's lower triangle row by row, its diagonal as logarithms."""
    size = offsets.shape[-1]
    rows, columns = np.tril_indices(size)
    diagonal = (rows == columns).astype(np.float32)
    factor = diagonal * tf.exp(diagonal * entries) + (1 - diagonal) * entries
    # Products with constant 0-1 matrices pick and sum faster than a batch of tiny matrices multiplies.
    unit = np.eye(size, dtype=np.float32)
    projected = (factor * (offsets @ unit[:, rows])) @ unit[columns]
    return -0.5 * tf.reduce_sum(projected**2, -1)


class NafAgent(tf_agent.TFAgent):
    """Also trains under TF-Agents' own drivers and replay buffers, exploring as the config says."""

    def __init__(self, kit: Kit) -> None:
        self._kit, settings = kit, kit.config.agent
        network = self.network = NafNetwork(kit)
        self._followed = [network.trunk, network.value]
        self._targets = [Part(f"target_{name_of(part.flat)}", kit, part.chain.layers) for part in self._followed]
        parts = (network.trunk, network.value, network.matrix, network.policy)
        self._trained = [part.flat for part in parts if part.chain.layers]
        self._optimizer = kit.optimizer("naf", self._trained)
        self._follow = common.Periodically(lambda: self._move_targets(settings.tau), settings.target_period)
        policy = actor_policy.ActorPolicy(kit.time_step_spec, kit.action_spec, network)
        super().__init__(
            kit.time_step_spec,
            kit.action_spec,
            greedy_policy.GreedyPolicy(policy),
            _exploring(policy, kit.config.explore),
            train_sequence_length=2,
            train_step_counter=kit.counter(),
        )
        self._as_transition = data_converter.AsTransition(self.data_context, squeeze_time_dim=True)

    def q_values(self, observations: tf.Tensor, actions: tf.Tensor, training: bool = False) -> tf.Tensor:
        values, entries, best = self.network.heads(observations, training)
        return values + advantage(entries, actions - best)

    def _initialize(self) -> None:
        self._move_targets(1.0)

    def _loss(self, experience: Any, weights: Any = None, training: bool = False) -> tf_agent.LossInfo:
        now, step, later = self._as_transition(experience)
        trunk, value = self._targets
        next_values = tf.stop_gradient(value(trunk(later.observation))[:, 0])
        config = self._kit.config
        rewards = charge_squared_actions(self._kit.ops, config, later.reward, step.action, self.train_step_counter + 1)
        targets = rewards + config.agent.gamma * later.discount * next_values
        losses = self._kit.td_loss(targets, self.q_values(now.observation, step.action, training))
        # TF-Agents' buffers also hold the step from an episode's end to the next one's start.
        losses = tf.where(now.is_last(), 0.0, losses)
        return tf_agent.LossInfo(tf.reduce_mean(losses if weights is None else weights * losses), ())

    def _train(self, experience: Any, weights: Any = None) -> tf_agent.LossInfo:
        with tf.GradientTape() as tape:
            result = self._loss(experience, weights, training=True)
        self._optimizer.minimize(result.loss, self._trained, tape)
        self.train_step_counter.assign_add(1)
        self._follow()
        return result

    def _move_targets(self, share: float) -> tf.Operation:
        return common.soft_variables_update(
            [part.flat for part in self._followed], [part.flat for part in self._targets], share
        )


class _EpsilonRandom(epsilon_greedy_policy.EpsilonGreedyPolicy):
    """TF-Agents' ε-greedy policy, but around a noisy one, whose noise it would otherwise strip."""

    def __init__(self, policy: tf_policy.TFPolicy, epsilon: float) -> None:
        super().__init__(policy, epsilon)
        self._greedy_policy = policy


def _exploring(policy: tf_policy.TFPolicy, settings: ExploreSettings) -> tf_policy.TFPolicy:
    """The collect policy, for TF-Agents' drivers. gymdeck's own loop explores in NumPy."""
    if settings.gaussian:
        policy = gaussian_policy.GaussianPolicy(policy, settings.gaussian)
    if settings.ou_deviation:
        policy = ou_noise_policy.OUNoisePolicy(policy, settings.ou_deviation, settings.ou_damping)
    return _EpsilonRandom(policy, settings.epsilon) if settings.epsilon else policy


def assemble(kit: Kit) -> Assembly:
    agent = NafAgent(kit)
    return Assembly(agent, *agent.network.acting(), lambda batch: {"loss": agent.train(transition(batch)).loss})


def make_learner(config: Config, env_spec: EnvironmentSpec, run: Run) -> Learner:
    return TensorLearner(config, env_spec, assemble)

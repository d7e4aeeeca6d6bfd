"""Proximal policy optimisation (Schulman et al., 2017), on the losses of TF-Agents' agent.

Advantages are worked out here: TF-Agents takes a time-out for a terminal state, and has no minibatches.
"""

import logging
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf
import tensorflow_probability as tfp
from tf_agents.agents.ppo import ppo_clip_agent
from tf_agents.trajectories import time_step

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.learning.learner import Learner
from gymdeck.engine.learning.networks import FlatNetwork
from gymdeck.engine.learning.tensor_learner import Assembly, Losses, TensorLearner
from gymdeck.engine.policy.layers import Spread
from gymdeck.engine.policy.network import LOG_DEVIATION_RANGE
from gymdeck.engine.replay.buffer import Experience
from gymdeck.engine.runs.folder import Run

# TF-Agents warns of any optimizer but Keras', though only the `train` that goes unused here would need one.
logging.getLogger("absl").addFilter(lambda record: "non-TF2 optimizer" not in str(record.msg))


class Samples(NamedTuple):
    observation: tf.Tensor
    action: tf.Tensor
    # Of the action, under the policy that chose it.
    log_probability: tf.Tensor
    value_target: tf.Tensor
    advantage: tf.Tensor
    # 0 where a reset took the decision's place.
    weight: tf.Tensor


def discounted_sums(terms: tf.Tensor, valid: tf.Tensor, factors: tf.Tensor) -> tf.Tensor:
    """Each of [tick, environment] plus the discounted ones after it.

    An invalid tick parts two episodes, and a factor of 0 ends a sum within one, as at a lost life.
    """

    def earlier(later: tf.Tensor, tick: tuple[tf.Tensor, ...]) -> tf.Tensor:
        term, counts, factor = tick
        return counts * (term + factor * later)

    return tf.scan(earlier, (terms, valid, factors), tf.zeros_like(terms[0]), reverse=True)


def standardized(values: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    """With mean 0 and deviation 1 over the entries of weight 1."""
    count = tf.maximum(tf.reduce_sum(weights), 1)
    centred = weights * (values - tf.reduce_sum(weights * values) / count)
    return centred * tf.math.rsqrt(tf.reduce_sum(centred**2) / count + 1e-12)


class Actor(FlatNetwork):
    def call(self, inputs: Any, step_type: Any = None, network_state: Any = (), training: bool = False) -> Any:
        outputs = self.forward(inputs)
        if self.chain.head == "logits":
            return tfp.distributions.Categorical(outputs), network_state
        means, log_deviations = tf.split(outputs, 2, -1)
        deviations = tf.exp(tf.clip_by_value(log_deviations, *LOG_DEVIATION_RANGE))
        return tfp.distributions.MultivariateNormalDiag(means, deviations), network_state


class Value(FlatNetwork):
    def forward(self, inputs: tf.Tensor) -> tf.Tensor:
        return super().forward(inputs)[:, 0]


class PpoAgent(ppo_clip_agent.PPOClipAgent):
    def __init__(self, kit: Kit) -> None:
        self._kit = kit
        agent, settings, actions = kit.config.agent, kit.config.ppo, kit.actions
        if actions.discrete:
            chain = kit.chain(actions.count, "logits", gain=0.01)
        else:
            chain = kit.chain(actions.size, "normal", Spread(actions.size, math.log(settings.deviation)), gain=0.01)
        self.actor = kit.network(Actor, chain)
        self._value = kit.network(Value, kit.chain(1, "values", widths=agent.critic_layers or agent.layers))
        # Apart, so that a large error in the values does not clip the actor's gradient.
        self._optimizers = [kit.optimizer("actor", [self.actor.flat]), kit.optimizer("critic", [self._value.flat])]
        self._returns_seen, self._mean_square_return = (tf.Variable(0.0, trainable=False) for _ in range(2))
        super().__init__(
            kit.time_step_spec,
            kit.action_spec,
            actor_net=self.actor,
            value_net=self._value,
            importance_ratio_clipping=settings.clip,
            entropy_regularization=settings.entropy,
            normalize_rewards=False,
            normalize_observations=False,
            train_step_counter=tf.Variable(0, dtype=tf.int64),
        )

    def samples(self, rollout: Experience) -> Samples:
        """A [tick, environment] rollout as a flat list, with its generalised advantage estimates."""
        config, valid = self._kit.config, tf.cast(rollout.valid, tf.float32)
        rewards, discounts = rollout.reward, config.agent.gamma * rollout.discount
        if config.ppo.normalize_rewards:
            rewards /= self._return_size(discounted_sums(rewards, valid, discounts), valid)
        observations, actions = _flat(rollout.observation), _flat(rollout.action)
        values, next_values = (
            tf.reshape(self._value.forward(seen), valid.shape)
            for seen in (observations, _flat(rollout.next_observation))
        )
        errors = rewards + discounts * next_values - values
        self._kit.note_td_errors(tf.gather(_flat(errors), tf.range(config.agent.batch_size) % tf.size(errors)))
        advantages = discounted_sums(errors, valid, discounts * config.ppo.gae_lambda)
        return Samples(
            observations,
            actions,
            self.actor(observations)[0].log_prob(actions),
            *map(_flat, (values + advantages, standardized(advantages, valid), valid)),
        )

    def update(self, batch: Samples) -> Losses:
        variables = [self.actor.flat, self._value.flat]
        with tf.GradientTape() as tape:
            total, parts = self.get_loss(
                time_step.transition(batch.observation, tf.zeros_like(batch.weight)),
                batch.action,
                batch.log_probability,
                batch.value_target,
                batch.advantage,
                action_distribution_parameters=None,
                weights=batch.weight,
                train_step=self.train_step_counter,
                debug_summaries=False,
            )
        for optimizer, gradient, variable in zip(
            self._optimizers, tape.gradient(total, variables), variables, strict=True
        ):
            optimizer.apply_gradients([(gradient, variable)])
        self.train_step_counter.assign_add(1)
        return {"loss": parts.value_estimation_loss, "actor_loss": parts.policy_gradient_loss}

    def _return_size(self, returns: tf.Tensor, valid: tf.Tensor) -> tf.Tensor:
        """The root mean square of these returns and all earlier ones."""
        seen = self._returns_seen.assign_add(tf.reduce_sum(valid))
        change = tf.reduce_sum(valid * (returns**2 - self._mean_square_return)) / tf.maximum(seen, 1)
        return tf.sqrt(self._mean_square_return.assign_add(change)) + 1e-8


class PpoLearner(TensorLearner):
    """Its experience is one rollout, which it shuffles into batches anew for each epoch."""

    def _shape(self) -> tuple[int, int]:
        return self._config.train.collect_steps, self._config.env.count

    def _count(self, experience: Experience) -> int:
        return self._config.ppo.epochs * self._batches_per_epoch()

    def _batches(self, experience: Experience) -> Callable[[tf.Tensor], Any]:
        assert self.assembly.agent
        samples, size = self.assembly.agent.samples(experience), math.prod(self._shape())
        # Not argsort, which leaves the order of equal draws open.
        orders = tf.math.top_k(self.kit.noise.uniform((self._config.ppo.epochs, size)), size).indices
        whole = size - size % self._batches_per_epoch()
        rows = tf.reshape(orders[:, :whole], (self._count(experience), -1))
        return lambda index: Samples(*(tf.gather(part, rows[index]) for part in samples))

    def _batches_per_epoch(self) -> int:
        return max(1, math.prod(self._shape()) // self._config.agent.batch_size)


def _flat(ticks: tf.Tensor) -> tf.Tensor:
    return tf.reshape(ticks, (-1, *ticks.shape[2:]))


def assemble(kit: Kit) -> Assembly:
    agent = PpoAgent(kit)
    return Assembly(agent, agent.actor.chain, [agent.actor.flat], agent.update)


def make_learner(config: Config, env_spec: EnvironmentSpec, run: Run) -> Learner:
    return PpoLearner(config, env_spec, assemble)

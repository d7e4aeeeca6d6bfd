"""Proximal policy optimisation (Schulman et al., 2017), on the losses of TF-Agents' agent.

Advantages are worked out here: TF-Agents takes a time-out for a terminal state, and has no minibatches.
"""

import logging
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
import tensorflow_probability as tfp
from msgspec.structs import replace
from tf_agents.agents.ppo import ppo_clip_agent
from tf_agents.specs import BoundedTensorSpec
from tf_agents.trajectories import time_step

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.host.specs import ActionSpec
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.learning.learner import Learner
from gymdeck.engine.learning.networks import FlatNetwork
from gymdeck.engine.learning.tensor_learner import Assembly, Metrics, TensorLearner
from gymdeck.engine.policy.choices import blocks, by_block, masked
from gymdeck.engine.policy.layers import Spread
from gymdeck.engine.policy.network import LOG_DEVIATION_RANGE, Head
from gymdeck.engine.replay.experience import MASK, Experience, Sequences
from gymdeck.engine.replay.reader import by_tick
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
    # Each is () in a run without masks, or without memory.
    mask: Any = ()
    sequences: Any = ()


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
    """Gives a distribution for each block of choices and one for the continuous values, which are independent."""

    # The legal options for the batch that is being trained on.
    masks: tf.Tensor | None = None

    def call(self, inputs: Any, step_type: Any = None, network_state: Any = (), training: bool = False) -> Any:
        outputs, choices = self.forward(inputs), self.chain.choices
        if self.chain.head == "logits":
            return (tfp.distributions.Categorical(masked(self.ops, outputs, self.masks)),), network_state
        parts, options = [], sum(choices)
        if choices:
            logits = by_block(self.ops, masked(self.ops, outputs[:, :options], self.masks), choices)
            parts = [tfp.distributions.Independent(tfp.distributions.Categorical(block), 1) for block in logits]
        if outputs.shape[1] > options:
            means, log_deviations = tf.split(outputs[:, options:], 2, -1)
            deviations = tf.exp(tf.clip_by_value(log_deviations, *LOG_DEVIATION_RANGE))
            parts.append(tfp.distributions.MultivariateNormalDiag(means, deviations))
        return tuple(parts), network_state


class Value(FlatNetwork):
    def forward(self, inputs: tf.Tensor) -> tf.Tensor:
        return super().forward(inputs)[:, 0]


class PpoAgent(ppo_clip_agent.PPOClipAgent):
    def __init__(self, kit: Kit) -> None:
        self._kit = kit
        agent, settings, actions = kit.config.agent, kit.config.ppo, kit.actions
        spread = [Spread(actions.size, math.log(settings.deviation))] if actions.size else []
        head: Head = "logits" if actions.discrete else "normal" if actions.continuous else "parts"
        chain = kit.chain(actions.width, head, *spread, gain=0.01)
        self.actor = kit.network("actor", Actor, replace(chain, choices=actions.choices if head == "parts" else ()))
        self._value = kit.network("critic_1", Value, kit.chain(1, "values", widths=agent.critic_layers or agent.layers))
        # Apart, so that a large error in the values does not clip the actor's gradient.
        self._optimizers = [kit.optimizer("actor", [self.actor.flat]), kit.optimizer("critic", [self._value.flat])]
        self._returns_seen, self._mean_square_return = (
            tf.Variable(0.0, trainable=False, name=name) for name in ("returns_seen", "mean_square_return")
        )
        super().__init__(
            kit.time_step_spec,
            (kit.action_spec,) if actions.discrete else _part_specs(actions),
            actor_net=self.actor,
            value_net=self._value,
            importance_ratio_clipping=settings.clip,
            entropy_regularization=settings.entropy,
            normalize_rewards=False,
            normalize_observations=False,
            train_step_counter=kit.counter(),
        )

    def samples(self, rollout: Experience) -> Samples:
        """A [tick, environment] rollout as a flat list, with its generalised advantage estimates."""
        config, valid = self._kit.config, tf.cast(rollout.valid, tf.float32)
        rewards, discounts = rollout.reward, config.agent.gamma * rollout.discount
        if config.ppo.normalize_rewards:
            rewards /= self._return_size(discounted_sums(rewards, valid, discounts), valid)
        observations, actions, later = map(_flat, (rollout.observation, rollout.action, rollout.next_observation))
        if self._kit.memory and rollout.sequences:
            outputs = self._kit.memory(rollout.sequences)
            observations, later = tf.gather(outputs, observations), tf.gather(outputs, later)
        values, next_values = (tf.reshape(self._value.forward(seen), valid.shape) for seen in (observations, later))
        errors = rewards + discounts * next_values - values
        self._kit.note_td_errors(tf.gather(_flat(errors), tf.range(config.agent.batch_size) % tf.size(errors)))
        advantages = discounted_sums(errors, valid, discounts * config.ppo.gae_lambda)
        masks = self.actor.masks = _flat(rollout.extras[MASK]) if MASK in rollout.extras else None
        parts = zip(self.actor(observations)[0], self._split(actions), strict=True)
        return Samples(
            observations,
            actions,
            tf.add_n([distribution.log_prob(part) for distribution, part in parts]),
            *map(_flat, (values + advantages, standardized(advantages, valid), valid)),
        )._replace(mask=() if masks is None else masks)

    def update(self, batch: Samples) -> Metrics:
        variables = [self.actor.flat, self._value.flat]
        self.actor.masks = batch.mask if self._kit.actions.masked else None
        with tf.GradientTape() as tape:
            total, parts = self.get_loss(
                time_step.transition(batch.observation, tf.zeros_like(batch.weight)),
                self._split(batch.action),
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

    def _split(self, actions: tf.Tensor) -> tuple[tf.Tensor, ...]:
        """Actions in the parts that the actor has distributions for."""
        if len(self.action_spec) == 1:
            return (tf.cast(actions, self.action_spec[0].dtype),)
        parts = tf.split(actions, [spec.shape[0] for spec in self.action_spec], -1)
        return tuple(tf.cast(part, spec.dtype) for part, spec in zip(parts, self.action_spec, strict=True))

    def _return_size(self, returns: tf.Tensor, valid: tf.Tensor) -> tf.Tensor:
        """The root mean square of these returns and all earlier ones."""
        seen = self._returns_seen.assign_add(tf.reduce_sum(valid))
        change = tf.reduce_sum(valid * (returns**2 - self._mean_square_return)) / tf.maximum(seen, 1)
        return tf.sqrt(self._mean_square_return.assign_add(change)) + 1e-8


class PpoLearner(TensorLearner):
    """Its experience is one rollout, which it shuffles into batches anew for each epoch: with memory, by sequence."""

    def _shape(self) -> tuple[int, int]:
        return self._config.train.collect_steps, self._config.env.count

    def _count(self, experience: Experience) -> int:
        return self._config.ppo.epochs * self._batches_per_epoch()

    def _batches(self, experience: Experience) -> Callable[[tf.Tensor], Any]:
        assert self.assembly.agent
        samples, config = self.assembly.agent.samples(experience), self._config
        size = math.prod(self._shape()) // self._length()
        # Not argsort, which leaves the order of equal draws open.
        orders = tf.math.top_k(self.kit.noise.uniform((config.ppo.epochs, size)), size).indices
        picks = tf.reshape(orders[:, : size - size % self._batches_per_epoch()], (self._count(experience), -1))
        if not experience.sequences:
            return lambda index: tf.nest.map_structure(lambda part: tf.gather(part, picks[index]), samples)
        # For each [time, sequence], its place among the samples.
        places = np.argsort(by_tick(np.arange(size * self._length()).reshape(-1, size), config.env.count).ravel())
        *steps, state = experience.sequences

        def batch(index: tf.Tensor) -> Samples:
            pick = picks[index]
            rows = tf.reshape(tf.gather(places.reshape(-1, size), pick, axis=1), [-1])
            # The last step of a sequence serves only as a next observation.
            chosen = Sequences._make([*(tf.gather(part[:-1], pick, axis=1) for part in steps), tf.gather(state, pick)])
            picked: Samples = tf.nest.map_structure(
                lambda part: tf.gather(part, rows), samples._replace(observation=())
            )
            return picked._replace(sequences=chosen)

        return batch

    def _with_outputs(self, batch: Samples, outputs: tf.Tensor) -> Samples:
        return batch._replace(observation=outputs)

    def _sequence_shape(self) -> tuple[int, ...]:
        return self._length() + 1, math.prod(self._shape()) // self._length()

    def _length(self) -> int:
        """Of what is shuffled as one."""
        return self._config.agent.sequence_length if self._config.agent.memory else 1

    def _batches_per_epoch(self) -> int:
        return max(1, math.prod(self._shape()) // max(self._config.agent.batch_size, self._length()))


def _part_specs(actions: ActionSpec) -> tuple[BoundedTensorSpec, ...]:
    choices = [BoundedTensorSpec([count], tf.int32, 0, options - 1) for count, options in blocks(actions.choices)]
    return (*choices, *([BoundedTensorSpec([actions.size], tf.float32, -1, 1)] if actions.size else ()))


def _flat(ticks: tf.Tensor) -> tf.Tensor:
    return tf.reshape(ticks, (-1, *ticks.shape[2:]))


def assemble(kit: Kit) -> Assembly:
    agent = PpoAgent(kit)
    return Assembly(agent, agent.actor.chain, [agent.actor.flat], agent.update, ("loss", "actor_loss"))


def make_learner(config: Config, env_spec: EnvironmentSpec, run: Run) -> Learner:
    return PpoLearner(config, env_spec, assemble)

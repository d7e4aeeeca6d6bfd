"""Truncated quantile critics (Kuznetsov et al., 2020), as a TFAgent."""

import math
from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tf_agents.agents import data_converter, tf_agent
from tf_agents.policies import actor_policy, greedy_policy

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.learning.learner import Learner
from gymdeck.engine.learning.networks import Critic, SquashedActor
from gymdeck.engine.learning.tensor_learner import Assembly, Metrics, TensorLearner, refuse_weights, transition
from gymdeck.engine.replay.experience import Experience
from gymdeck.engine.runs.folder import Run

# Beyond this, compiling takes longer than it saves.
_MOST_UNROLLED = 32


def truncated_targets(
    next_quantiles: tf.Tensor, entropy_bonus: tf.Tensor, reward: tf.Tensor, discount: tf.Tensor, dropped: int
) -> tf.Tensor:
    """[batch, kept]: all the critics' [batch, atoms] but the `dropped` highest, in any order, backed up one step."""
    atoms = next_quantiles.shape[-1]
    ascending = -tf.math.top_k(-next_quantiles, atoms - dropped).values
    return reward[:, None] + discount[:, None] * (ascending + entropy_bonus[:, None])


def quantile_loss(quantiles: tf.Tensor, targets: tf.Tensor, limit: float = 1.0) -> tf.Tensor:
    """The mean quantile Huber loss of [batch, critics, quantiles] against [batch, kept].

    Its errors turn linear at `limit`. Where that is beyond most of them, it fits expectiles, which feel the tails.
    """
    fixed = tf.stop_gradient(quantiles)
    loss, slope = _over_pairs(fixed, tf.stop_gradient(targets), limit)
    # The second term is zero, and carries the gradient, which is known without going back through the pairs.
    return (loss + tf.reduce_mean(slope * (fixed - quantiles))) / (targets.shape[-1] * limit)


@tf.function(jit_compile=True, autograph=False)
def _over_pairs(quantiles: tf.Tensor, targets: tf.Tensor, limit: float) -> tuple[tf.Tensor, tf.Tensor]:
    """Summed over the targets: the mean loss, and how steeply it falls with each quantile."""
    count, kept = quantiles.shape[-1], targets.shape[-1]
    levels = (tf.range(count, dtype=tf.float32)[:, None] + 0.5) / count
    # Batch last and targets first: the compiler then works on long vectors, which is several times faster.
    predicted = tf.transpose(quantiles, (1, 2, 0))
    loss = slope = 0.0
    # Targets that come one by one are fused into a single pass, which stores no pairs.
    for part in tf.split(tf.transpose(targets)[:, None, None, :], kept if kept <= _MOST_UNROLLED else 1):
        errors = part - predicted
        clipped = tf.clip_by_value(errors, -limit, limit)
        slopes = tf.where(errors < 0, 1 - levels, levels) * clipped
        loss += tf.reduce_sum(slopes * (errors - 0.5 * clipped), 0)
        slope += tf.reduce_sum(slopes, 0)
    return tf.reduce_mean(loss), tf.transpose(slope, (2, 0, 1))


class TqcAgent(tf_agent.TFAgent):
    def __init__(self, kit: Kit) -> None:
        self._kit = kit
        settings = self._settings = kit.config.agent
        self.actor = kit.network("actor", SquashedActor, kit.chain(2 * kit.actions.size, "squashed"))
        names = [f"critic_{number + 1}" for number in range(settings.critics)]
        self._critics = [kit.critic(name, settings.quantiles) for name in names]
        self._targets = [kit.critic(f"target_{name}", settings.quantiles) for name in names]
        self._log_temperature = tf.Variable(math.log(settings.temperature), name="log_temperature")
        self._actor_loss = tf.Variable(0.0, trainable=False, name="actor_loss")
        self._actor_optimizer = kit.optimizer("actor", [self.actor.flat])
        self._critic_optimizer = kit.optimizer("critic", _flats(self._critics), settings.critic_rate_factor)
        self._temperature_optimizer = kit.optimizer(
            "temperature", [self._log_temperature], settings.temperature_rate_factor
        )
        policy = actor_policy.ActorPolicy(kit.time_step_spec, kit.action_spec, self.actor)
        super().__init__(
            kit.time_step_spec,
            kit.action_spec,
            greedy_policy.GreedyPolicy(policy),
            policy,
            train_sequence_length=2,
            train_step_counter=kit.counter(),
        )
        self._as_transition = data_converter.AsTransition(self.data_context, squeeze_time_dim=True)

    def update(self, batch: Experience) -> Metrics:
        losses: Metrics = self.train(transition(batch)).extra
        return losses

    def _initialize(self) -> None:
        self._move_targets(1.0)

    def _train(self, experience: Any, weights: Any = None) -> tf_agent.LossInfo:
        refuse_weights(weights)
        now, step, later = self._as_transition(experience)
        settings, temperature = self._settings, tf.exp(self._log_temperature)
        next_actions, log_densities = self.actor.sample(later.observation, self._kit.noise)
        targets = truncated_targets(
            tf.concat([target.forward(later.observation, next_actions) for target in self._targets], -1),
            -temperature * log_densities,
            later.reward,
            settings.gamma * later.discount,
            settings.dropped_quantiles * settings.critics,
        )
        with tf.GradientTape() as tape:
            quantiles = tf.stack([critic.forward(now.observation, step.action) for critic in self._critics], 1)
            loss = quantile_loss(quantiles, targets, settings.huber_limit)
        self._kit.note_td_errors(tf.reduce_mean(targets, 1) - tf.reduce_mean(quantiles, (1, 2)))

        self.train_step_counter.assign_add(1)
        # Before the critics move, so that the two gradients can be worked out side by side.
        self._every(settings.actor_period, lambda: self._train_actor(now.observation))
        self._critic_optimizer.minimize(loss, _flats(self._critics), tape)
        self._every(settings.target_period, lambda: self._move_targets(settings.tau))
        return tf_agent.LossInfo(
            loss, {"loss": loss, "actor_loss": self._actor_loss.read_value(), "temperature": temperature}
        )

    def _train_actor(self, observations: tf.Tensor) -> None:
        temperature = tf.exp(self._log_temperature)
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(self.actor.flat)
            actions, log_densities = self.actor.sample(observations, self._kit.noise)
            values = tf.reduce_mean([critic.forward(observations, actions) for critic in self._critics])
            loss = temperature * tf.reduce_mean(log_densities) - values
        self._actor_optimizer.minimize(loss, [self.actor.flat], tape)
        self._actor_loss.assign(loss)
        surplus = -tf.reduce_mean(log_densities) - self._settings.target_entropy * self._kit.actions.size
        self._temperature_optimizer.apply_gradients([(surplus, self._log_temperature)])

    def _move_targets(self, share: float) -> None:
        for critic, target in zip(self._critics, self._targets, strict=True):
            target.flat.assign((1 - share) * target.flat + share * critic.flat)

    def _every(self, period: int, work: Callable[[], None]) -> None:
        if period == 1:
            work()
        else:
            tf.cond(self.train_step_counter % period == 0, work, lambda: None)


def _flats(critics: list[Critic]) -> list[tf.Variable]:
    return [critic.flat for critic in critics]


def assemble(kit: Kit) -> Assembly:
    agent = TqcAgent(kit)
    return Assembly(agent, agent.actor.chain, [agent.actor.flat], agent.update)


def make_learner(config: Config, env_spec: EnvironmentSpec, run: Run) -> Learner:
    return TensorLearner(config, env_spec, assemble)

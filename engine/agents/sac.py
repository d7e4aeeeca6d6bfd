"""Soft actor-critic (Haarnoja et al., 2018): TF-Agents' own, with noise that can be saved."""

import math
from typing import Any

import tensorflow as tf
from tf_agents.agents import tf_agent
from tf_agents.agents.sac import sac_agent
from tf_agents.trajectories import TimeStep

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.learning.learner import Learner
from gymdeck.engine.learning.networks import SquashedActor
from gymdeck.engine.learning.tensor_learner import Assembly, Metrics, TensorLearner, refuse_weights, transition
from gymdeck.engine.replay.experience import Experience
from gymdeck.engine.runs.folder import Run


class RepeatableSacAgent(sac_agent.SacAgent):
    def __init__(self, kit: Kit) -> None:
        settings = kit.config.agent
        self._noise = kit.noise
        self.actor = kit.network("actor", SquashedActor, kit.chain(2 * kit.actions.size, "squashed"))
        critics = [kit.critic(name) for name in ("critic_1", "critic_2", "target_critic_1", "target_critic_2")]
        super().__init__(
            kit.time_step_spec,
            kit.action_spec,
            actor_network=self.actor,
            critic_network=critics[0],
            critic_network_2=critics[1],
            target_critic_network=critics[2],
            target_critic_network_2=critics[3],
            actor_optimizer=kit.optimizer("actor", [self.actor.flat]),
            critic_optimizer=kit.optimizer("critic", [each.flat for each in critics[:2]], settings.critic_rate_factor),
            alpha_optimizer=None,
            target_update_tau=settings.tau,
            target_update_period=settings.target_period,
            td_errors_loss_fn=kit.td_loss,
            gamma=settings.gamma,
            initial_log_alpha=math.log(settings.temperature),
            target_entropy=settings.target_entropy * kit.actions.size,
            train_step_counter=kit.counter(),
        )
        # Its variable exists only now.
        self._alpha_optimizer = kit.optimizer("temperature", [self._log_alpha], settings.temperature_rate_factor)

    def update(self, batch: Experience) -> Metrics:
        losses = self.train(transition(batch)).extra
        return {"loss": losses.critic_loss, "actor_loss": losses.actor_loss, "temperature": tf.exp(self._log_alpha)}

    def _train(self, experience: Any, weights: Any = None) -> tf_agent.LossInfo:
        """TF-Agents' losses, but all at the same weights, so that their gradients can be worked out side by side."""
        refuse_weights(weights)
        now, step, later = self._as_transition(experience)
        with tf.GradientTape(persistent=True) as tape:
            critic_loss = self.critic_loss(now, step.action, later, self._td_errors_loss_fn, self._gamma)
            actor_loss = self.actor_loss(now)
            # The actor's draw serves the temperature too.
            surplus = tf.stop_gradient(-self._log_densities - self._target_entropy)
            alpha_loss = tf.reduce_mean(self._log_alpha * surplus)
            losses = sac_agent.SacLossInfo(self._critic_loss_weight * critic_loss, actor_loss, alpha_loss)
        trained = ([self._critic_network_1.flat, self._critic_network_2.flat], [self.actor.flat], [self._log_alpha])
        optimizers = (self._critic_optimizer, self._actor_optimizer, self._alpha_optimizer)
        for optimizer, loss, variables in zip(optimizers, losses, trained, strict=True):
            optimizer.minimize(loss, variables, tape)
        self.train_step_counter.assign_add(1)
        self._update_target()
        return tf_agent.LossInfo(sum(losses), losses)

    def _actions_and_log_probs(self, time_steps: TimeStep, training: bool = False) -> Any:
        actions, self._log_densities = self.actor.sample(time_steps.observation, self._noise)
        return actions, self._log_densities


def assemble(kit: Kit) -> Assembly:
    agent = RepeatableSacAgent(kit)
    return Assembly(agent, agent.actor.chain, [agent.actor.flat], agent.update)


def make_learner(config: Config, env_spec: EnvironmentSpec, run: Run) -> Learner:
    return TensorLearner(config, env_spec, assemble)

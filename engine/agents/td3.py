"""Twin delayed DDPG (Fujimoto et al., 2018): TF-Agents' own, with delayed targets and noise that is saved."""

from collections.abc import Callable

import tensorflow as tf
from tf_agents.agents.td3 import td3_agent

from gymdeck.engine.agents.ddpg import assemble_around, deterministic_actor
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.learning.learner import Learner
from gymdeck.engine.learning.networks import FlatNetwork
from gymdeck.engine.learning.tensor_learner import Assembly, TensorLearner
from gymdeck.engine.policy.network import Network
from gymdeck.engine.runs.folder import Run

# In deviations: the paper clips noise of 0.2 at 0.5.
_NOISE_LIMIT = 2.5


def smoothed(actions: tf.Tensor, noise: tf.Tensor, deviation: float) -> tf.Tensor:
    """Actions moved by clipped standard normal noise, and kept within their bounds."""
    return tf.clip_by_value(actions + deviation * tf.clip_by_value(noise, -_NOISE_LIMIT, _NOISE_LIMIT), -1, 1)


class SmoothedActor(FlatNetwork):
    """A target actor that adds its own noise. TF-Agents' noise is not repeatable, and leaves the action's bounds."""

    def __init__(self, kit: Kit, chain: Network) -> None:
        super().__init__("target_actor", kit.observation_spec, chain, kit.ops, kit.random)
        self._draw, self._deviation = kit.noise.normal, kit.config.agent.target_noise

    def forward(self, inputs: tf.Tensor) -> tf.Tensor:
        actions = super().forward(inputs)
        return smoothed(actions, self._draw(tf.shape(actions)), self._deviation)


class Td3Agent(td3_agent.Td3Agent):
    def _get_target_updater(self, tau: float = 1.0, period: int = 1) -> Callable[[], None]:
        """As in the paper, only an update of the actor counts towards a move of the targets."""
        move = super()._get_target_updater(tau, period)

        def after_update() -> None:
            # The counter already includes this update.
            tf.cond(tf.equal((self.train_step_counter - 1) % self._actor_update_period, 0), move, tf.no_op)

        return after_update


def assemble(kit: Kit) -> Assembly:
    actor, critics = deterministic_actor(kit), [kit.critic("critic_1"), kit.critic("critic_2")]
    return assemble_around(
        Td3Agent,
        kit,
        actor,
        critics,
        critic_network_2=critics[1],
        target_critic_network_2=kit.critic("target_critic_2"),
        target_actor_network=SmoothedActor(kit, actor.chain),
        target_policy_noise=0.0,
        actor_update_period=kit.config.agent.actor_period,
    )


def make_learner(config: Config, env_spec: EnvironmentSpec, run: Run) -> Learner:
    return TensorLearner(config, env_spec, assemble)

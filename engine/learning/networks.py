"""Our networks as TF-Agents networks, each with all its weights in one variable."""

import math
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_probability as tfp
from tf_agents.distributions.utils import scale_distribution_to_spec
from tf_agents.networks import network
from tf_agents.specs import BoundedTensorSpec

from gymdeck.engine.policy.network import LOG_DEVIATION_RANGE, Network
from gymdeck.engine.policy.ops import Ops


class FlatNetwork(network.Network):
    """Observations to the outputs of a `Network`."""

    def __init__(self, input_spec: Any, chain: Network, ops: Ops, random: np.random.Generator) -> None:
        super().__init__(input_spec, state_spec=())
        self.chain, self.ops = chain, ops
        self.flat = tf.Variable(chain.initial(random))

    def forward(self, inputs: tf.Tensor) -> tf.Tensor:
        return self.chain(self.ops, inputs, self.chain.unpack(self.ops, self.flat))

    def call(self, inputs: Any, step_type: Any = None, network_state: Any = (), training: bool = False) -> Any:
        return self.forward(inputs), network_state


class SquashedActor(FlatNetwork):
    """A Normal distribution followed by tanh."""

    def sample(self, observations: tf.Tensor, noise: tf.random.Generator) -> tuple[tf.Tensor, tf.Tensor]:
        """Actions, and their log densities."""
        means, log_deviations = self._parameters(observations)
        return squash(means, log_deviations, noise.normal(tf.shape(means)))

    def call(self, inputs: Any, step_type: Any = None, network_state: Any = (), training: bool = False) -> Any:
        means, log_deviations = self._parameters(inputs)
        normal = tfp.distributions.MultivariateNormalDiag(means, tf.exp(log_deviations))
        spec = BoundedTensorSpec(means.shape[-1:], tf.float32, -1, 1)
        return scale_distribution_to_spec(normal, spec), network_state

    def _parameters(self, observations: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        means, log_deviations = tf.split(self.forward(observations), 2, -1)
        return means, tf.clip_by_value(log_deviations, *LOG_DEVIATION_RANGE)


class Critic(network.Network):
    """(observation, action) to values. Each passes through its own chain, and both through the joint one."""

    def __init__(self, input_spec: Any, chains: tuple[Network, ...], ops: Ops, random: np.random.Generator) -> None:
        super().__init__(input_spec, state_spec=())
        self._whole = Network(tuple(layer for chain in chains for layer in chain.layers))
        self._chains, self.ops = chains, ops
        self.flat = tf.Variable(self._whole.initial(random))

    def forward(self, observations: tf.Tensor, actions: tf.Tensor) -> tf.Tensor:
        """[batch, outputs]"""
        weights = iter(self._whole.unpack(self.ops, self.flat))

        def through(chain: Network, inputs: tf.Tensor) -> tf.Tensor:
            return chain(self.ops, inputs, [next(weights) for _ in chain.layers])

        seeing, acting, joint = self._chains
        return through(joint, tf.concat([through(seeing, observations), through(acting, actions)], -1))

    def call(self, inputs: Any, step_type: Any = None, network_state: Any = (), training: bool = False) -> Any:
        return self.forward(*inputs)[:, 0], network_state


def squash(means: tf.Tensor, log_deviations: tf.Tensor, noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """tanh(mean + deviation × noise), and its log density, for standard normal noise."""
    drawn = means + tf.exp(log_deviations) * noise
    normal = -0.5 * noise**2 - log_deviations - 0.5 * math.log(2 * math.pi)
    # log(1 − tanh²), in a form that stays finite.
    stretch = 2 * (math.log(2) - drawn - tf.nn.softplus(-2 * drawn))
    return tf.tanh(drawn), tf.reduce_sum(normal - stretch, -1)

"""Our networks as TF-Agents networks, each with all its weights in one variable."""

import math
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_probability as tfp
from tf_agents.distributions.utils import scale_distribution_to_spec
from tf_agents.networks import network
from tf_agents.specs import BoundedTensorSpec

from gymdeck.engine.host.specs import ActionSpec
from gymdeck.engine.policy.choices import encode_actions
from gymdeck.engine.policy.network import LOG_DEVIATION_RANGE, Network
from gymdeck.engine.policy.ops import Ops
from gymdeck.engine.policy.recurrent import Recurrent
from gymdeck.engine.replay.experience import Sequences


class FlatNetwork(network.Network):
    """Observations to the outputs of a `Network`."""

    def __init__(self, name: str, input_spec: Any, chain: Network, ops: Ops, random: np.random.Generator) -> None:
        super().__init__(input_spec, state_spec=())
        self.chain, self.ops = chain, ops
        self.flat = tf.Variable(chain.initial(random), name=name)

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

    def __init__(
        self, name: str, input_spec: Any, chains: tuple[Network, ...], ops: Ops, random: np.random.Generator
    ) -> None:
        super().__init__(input_spec, state_spec=())
        self._whole = Network(tuple(layer for chain in chains for layer in chain.layers))
        self._chains, self.ops = chains, ops
        self.flat = tf.Variable(self._whole.initial(random), name=name)

    def forward(self, observations: tf.Tensor, actions: tf.Tensor) -> tf.Tensor:
        """[batch, outputs]"""
        weights = iter(self._whole.unpack(self.ops, self.flat))

        def through(chain: Network, inputs: tf.Tensor) -> tf.Tensor:
            return chain(self.ops, inputs, [next(weights) for _ in chain.layers])

        seeing, acting, joint = self._chains
        return through(joint, tf.concat([through(seeing, observations), through(acting, actions)], -1))

    def call(self, inputs: Any, step_type: Any = None, network_state: Any = (), training: bool = False) -> Any:
        return self.forward(*inputs)[:, 0], network_state


class Memory(tf.Module):
    """The recurrent layer, which all of an agent's networks share. They take its outputs as their observations."""

    def __init__(self, layer: Recurrent, actions: ActionSpec, ops: Ops, random: np.random.Generator) -> None:
        super().__init__()
        self.chain, self._layer, self._actions, self._ops = Network((layer,)), layer, actions, ops
        self.flat = tf.Variable(self.chain.initial(random), name="memory")

    def __call__(self, sequences: Sequences) -> tf.Tensor:
        """[time × sequence, outputs]"""
        seen, actions, going = (tf.reshape(part, (-1, *part.shape[2:])) for part in sequences[:3])
        actions, weights = encode_actions(self._ops, self._actions, actions), self.chain.unpack(self._ops, self.flat)[0]
        return self._layer.unroll(self._ops, seen, actions, going[:, None], sequences.state, weights)


def squash(means: tf.Tensor, log_deviations: tf.Tensor, noise: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """tanh(mean + deviation × noise), and its log density, for standard normal noise."""
    drawn = means + tf.exp(log_deviations) * noise
    normal = -0.5 * noise**2 - log_deviations - 0.5 * math.log(2 * math.pi)
    # log(1 − tanh²), in a form that stays finite.
    stretch = 2 * (math.log(2) - drawn - tf.nn.softplus(-2 * drawn))
    return tf.tanh(drawn), tf.reduce_sum(normal - stretch, -1)

"""NAF's networks: a shared trunk, and the heads for V, L and μ."""

import math
from collections.abc import Sequence
from typing import Any

import tensorflow as tf
import tensorflow_probability as tfp
from tf_agents.networks import network

from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.policy.layers import AnyLayer, Convolutions, Dense, Spread
from gymdeck.engine.policy.network import LOG_DEVIATION_RANGE, Network
from gymdeck.engine.policy.recurrent import Recurrent

_FIRST_DEVIATION = 0.35


class Part(tf.Module):
    """A chain of layers with its weights. In training, dropout follows each dense layer but the last."""

    def __init__(self, name: str, kit: Kit, layers: Sequence[AnyLayer | Recurrent], dropout: float = 0.0) -> None:
        super().__init__()
        self.chain = Network(tuple(layers))
        self._ops, self._uniform, self._dropout = kit.ops, kit.noise.uniform, dropout
        self.flat = tf.Variable(self.chain.initial(kit.random), name=name)

    def __call__(self, x: tf.Tensor, training: bool = False) -> tf.Tensor:
        hidden = [place for place, layer in enumerate(self.chain.layers) if isinstance(layer, Dense)][:-1]
        for place, weights in enumerate(self.chain.unpack(self._ops, self.flat)):
            x = self.chain.layers[place](self._ops, x, weights)
            if training and self._dropout and place in hidden:
                x = tf.where(self._uniform(tf.shape(x)) < self._dropout, 0.0, x / (1 - self._dropout))
        return x


class NafNetwork(network.Network):
    """Called as a TF-Agents network, it is the policy."""

    def __init__(self, kit: Kit) -> None:
        super().__init__(kit.observation_spec, state_spec=())
        agent, settings, actions = kit.config.agent, kit.config.naf, kit.actions.size
        self._on_trunk, self._normal, self._draw = (
            settings.policy_on_trunk,
            settings.policy == "normal",
            kit.noise.normal,
        )

        def head(size: int, widths: Sequence[int], units: int, activation: str = "linear") -> list[AnyLayer]:
            hidden, size = kit.hidden(size, widths, layer_norm=agent.layer_norm)
            return [*hidden, kit.output(size, units, activation, gain=0.1)]

        first, size = _convolutions(kit)
        dense, size = kit.hidden(size, agent.layers, layer_norm=agent.layer_norm)
        self.trunk = Part("trunk", kit, [*first, *dense])
        self.value = Part("value", kit, head(size, settings.value_layers, 1), settings.value_dropout)
        entries = actions * (actions + 1) // 2
        self.matrix = Part("matrix", kit, head(size, settings.matrix_layers, entries), settings.matrix_dropout)
        own, size = ([], size) if self._on_trunk else kit.encoder()
        spread = [Spread(actions, math.log(_FIRST_DEVIATION))] if self._normal else []
        layers = [*own, *head(size, settings.policy_layers, actions, "tanh"), *spread]
        self.policy = Part("policy", kit, layers, settings.policy_dropout)

    def acting(self) -> tuple[Network, list[tf.Variable]]:
        """The chain from observation to action, and its weights."""
        parts = [self.trunk, self.policy] if self._on_trunk else [self.policy]
        layers = tuple(layer for part in parts for layer in part.chain.layers)
        return Network(layers, "normal" if self._normal else "action"), [part.flat for part in parts]

    def heads(self, observations: tf.Tensor, training: bool = False) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """V, the entries of L, and μ."""
        features = self.trunk(observations)
        best = self.policy(features if self._on_trunk else observations, training)
        if self._normal:
            best, deviations = _normal(best)
            if training:
                best += deviations * self._draw(tf.shape(best))
        return self.value(features, training)[:, 0], self.matrix(features, training), best

    def call(self, inputs: Any, step_type: Any = None, network_state: Any = (), training: bool = False) -> Any:
        outputs = self.policy(self.trunk(inputs) if self._on_trunk else inputs)
        return tfp.distributions.MultivariateNormalDiag(*_normal(outputs)) if self._normal else outputs, network_state


def _normal(outputs: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    means, log_deviations = tf.split(outputs, 2, -1)
    return means, tf.exp(tf.clip_by_value(log_deviations, *LOG_DEVIATION_RANGE))


def _convolutions(kit: Kit) -> tuple[list[AnyLayer], int]:
    """The trunk's first layers, and the size of what they give. A line is an image that is one value wide."""
    agent, stages, inputs = kit.config.agent, kit.config.naf.convolutions, kit.inputs
    if not stages:
        return kit.encoder()
    line = (inputs.slots, 1, inputs.width) if inputs.slots > 1 else (inputs.width, 1, 1)
    layer = Convolutions(1, line, 0, stages, agent.activation, agent.initializer, pixels=False)
    return [layer], layer.units

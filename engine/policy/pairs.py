"""Networks that read an observation together with an action, to predict what follows."""

import itertools
from collections.abc import Sequence

import numpy as np

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.layout import Layout
from gymdeck.engine.host.layout import ActionLayout
from gymdeck.engine.policy.inputs import Inputs
from gymdeck.engine.policy.layers import Dense
from gymdeck.engine.policy.network import Network
from gymdeck.engine.policy.ops import NUMPY, Array, Ops


def pair_network(config: Config, layout: Layout, widths: Sequence[int], outputs: int) -> Network:
    sizes = (Inputs.of(config, layout).size + (layout.actions.count or layout.actions.size), *widths)
    hidden = [Dense(inputs, units, "relu") for inputs, units in itertools.pairwise(sizes)]
    return Network((*hidden, Dense(sizes[-1], outputs)))


def pair(ops: Ops, layout: ActionLayout, observations: Array, actions: Array) -> Array:
    return ops.concat([observations, ops.one_hot(actions, layout.count) if layout.discrete else actions])


def evaluate(network: Network, weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    return np.asarray(network(NUMPY, inputs, network.unpack(NUMPY, weights)))


def chance(logits: np.ndarray) -> np.ndarray:
    """The logistic function, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)

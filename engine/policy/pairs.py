"""Networks that read an observation together with an action, to predict what follows."""

import itertools
from collections.abc import Sequence

import numpy as np

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.host.specs import ActionSpec
from gymdeck.engine.policy.inputs import Inputs
from gymdeck.engine.policy.layers import Dense
from gymdeck.engine.policy.network import Network
from gymdeck.engine.policy.ops import NUMPY, Array, Ops

# The risk network's name among a report's companions.
RISK = "risk"


def pair_network(config: Config, env_spec: EnvironmentSpec, widths: Sequence[int], outputs: int) -> Network:
    sizes = (Inputs.of(config, env_spec).size + env_spec.actions.width, *widths)
    hidden = [Dense(inputs, units, "relu") for inputs, units in itertools.pairwise(sizes)]
    return Network((*hidden, Dense(sizes[-1], outputs)))


def risk_network(config: Config, env_spec: EnvironmentSpec) -> Network:
    """Gives the logit of the discounted chance of a fall."""
    return pair_network(config, env_spec, config.safety.layers, 1)


def pair(ops: Ops, spec: ActionSpec, observations: Array, actions: Array) -> Array:
    return ops.concat([observations, ops.one_hot(actions, spec.count) if spec.discrete else actions])


def evaluate(network: Network, weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    return np.asarray(network(NUMPY, inputs, network.unpack(NUMPY, weights)))


def chance(logits: np.ndarray) -> np.ndarray:
    return np.asarray(NUMPY.activate(logits, "sigmoid"))

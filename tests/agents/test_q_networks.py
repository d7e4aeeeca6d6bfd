"""DQN's and C51's targets and layers, on values worked by hand."""

import math

import numpy as np
import pytest
import tensorflow as tf
from gymnasium import spaces

from gymdeck.engine.agents import c51, dqn
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.host.spaces import read_actions, read_observations
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.policy.layers import Convolutions, Dueling, Expectation
from gymdeck.engine.policy.ops import NUMPY
from gymdeck.engine.policy.tensor_ops import TensorOps
from gymdeck.engine.replay.experience import MASK, NEXT_MASK, Experience


def first_loss(module, values, online, target, action, reward, discount, next_mask=None):
    """The loss of one transition, for networks that give the outputs `online` and `target` in every state."""
    name = module.__name__.rpartition(".")[2]
    config = with_values(Config(), {"agent.name": name, "agent.layers": [], "agent.gamma": 0.5, **values})
    seen = read_observations(spaces.Box(0, 1, (1,)))
    assembly = module.assemble(Kit(config, EnvironmentSpec(seen, read_actions(spaces.Discrete(2)), 10)))
    for network, outputs in ((assembly.agent._q_network, online), (assembly.agent._target_q_network, target)):
        network.flat.assign(np.float32([*np.zeros(len(outputs)), *outputs]))
    state, extras = tf.zeros((1, 1)), {}
    if next_mask:
        # The mask of the first observation is a decoy.
        extras = {MASK: ~tf.constant([next_mask]), NEXT_MASK: tf.constant([next_mask])}
    numbers = tf.constant([action]), tf.constant([reward], tf.float32), tf.constant([discount], tf.float32)
    return float(assembly.update(Experience(state, *numbers, state, tf.constant([True]), extras))["loss"])


@pytest.mark.parametrize(
    ("double", "discount", "target"), [(False, 1, 6), (True, 1, 3), (False, 0.5, 3.5), (True, 0, 1)]
)
def test_dqn_loss(double, discount, target):
    # The target network prefers action 0, worth 10; the online one prefers action 1, which the target puts at 4.
    assert first_loss(dqn, {"agent.double": double}, [2, 7], [10, 4], 0, 1, discount) == (target - 2) ** 2


@pytest.mark.parametrize(
    ("reward", "discount", "wanted"),
    # The best next action pays 2 for certain, so the return is 1.5, 1, 0.5, and 10 clipped to 2.
    [(0.5, 1, [0, 0.5, 0.5]), (0.5, 0.5, [0, 1, 0]), (0.5, 0, [0.5, 0.5, 0]), (9, 1, [0, 0, 1])],
)
def test_c51_loss(reward, discount, wanted):
    chances = [0.1, 0.3, 0.6]
    online, target = [9, 0, 0, *np.log(chances)], [0, 0, 50, 0, 50, 0]
    values = {"agent.atoms": 3, "agent.min_value": 0, "agent.max_value": 2}
    expected = -np.dot(wanted, np.log(chances))
    assert first_loss(c51, values, online, target, 1, reward, discount) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("double", [False, True])
@pytest.mark.parametrize(("next_mask", "target"), [([False, True], -1), ([True, False], 50.5)])
def test_dqn_bootstraps_from_legal_actions_only(double, next_mask, target):
    # Both networks prefer action 0. The other's value is negative, so that a score of 0 does not pass for a mask.
    loss = first_loss(dqn, {"agent.double": double}, [2, -7], [99, -4], 0, 1, 1, next_mask)
    assert loss == (target - 2) ** 2


def test_c51_bootstraps_from_legal_actions_only():
    # The illegal action pays 2 for certain and the legal one 0, so the return is the reward alone.
    online, target = [9, 0, 0, *np.log([0.1, 0.3, 0.6])], [0, 0, 50, 50, 0, 0]
    values = {"agent.atoms": 3, "agent.min_value": 0, "agent.max_value": 2}
    assert first_loss(c51, values, online, target, 1, 1, 1, [False, True]) == pytest.approx(-math.log(0.3), rel=1e-5)


@pytest.mark.parametrize("ops", [NUMPY, TensorOps()], ids=["numpy", "tensorflow"])
class TestLayers:
    def test_dueling(self, ops):
        assert np.array_equal(Dueling()(ops, np.float32([[10, 1, 2, 6]]), []), [[8, 9, 13]])

    def test_expectation(self, ops):
        logits = np.float32([[0, 0, 0, math.log(3)]])
        assert np.allclose(Expectation(2, 2, -4, 8)(ops, logits, []), [[2, 5]])

    @pytest.mark.parametrize(("motion", "expected"), [(0, [1, 1, -1]), (3, [0, 6, -1])])
    def test_a_stack_becomes_channels(self, ops, motion, expected):
        layer = Convolutions(3, (1, 1, 1), 0, ((3, 1, 1),), "linear", motion=motion)
        unchanged = [np.eye(3, dtype=np.float32)[None, None], np.zeros(3, np.float32)]
        assert np.allclose(layer(ops, np.uint8([[255, 255, 0]]), unchanged), [expected])

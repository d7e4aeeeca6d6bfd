"""C51 on returns that lie beyond the atoms it starts with."""

import numpy as np
import pytest
from gymnasium import spaces

from gymdeck.engine.agents import c51
from gymdeck.engine.config.presets import default_values
from gymdeck.engine.learning.support import Support
from gymdeck.engine.policy.pairs import evaluate
from tests.agents.building import experience, setting

SMALL = {"agent.name": "c51", "agent.layers": (), "agent.gamma": 0.9, "agent.tau": 0.2, "agent.batch_size": 8}
ATOMS = Support(-100, 100)


def learner_for(**values):
    values = default_values("c51") | SMALL | {"run.mode": "xla", "agent.average": 0.5} | values
    return c51.make_learner(*setting(values, 1, spaces.Discrete(2)), None)


def train(learner, rewards, discount, rounds):
    """In a task of one state, where each action has its own reward. Returns the actions' values."""
    actions = np.resize([0, 1], learner._shape())
    seen = np.ones((*actions.shape, 1))
    batches = experience(seen, 0, np.take(rewards, actions), seen, discount)._replace(action=np.int32(actions))
    for _ in range(rounds):
        weights = learner.learn(batches, 0.05).evaluated
    return ATOMS.convert(evaluate(learner.network, weights, np.ones((1, 1), np.float32))[0], learner.support)


@pytest.mark.parametrize(
    ("rewards", "discount", "values"),
    [([500, 900], 0, [500, 900]), ([20, 50], 1, [470, 500]), ([-60, -30], 1, [-330, -300]), ([5, 10], 1, [95, 100])],
)
def test_values_beyond_the_default_atoms_are_learned(rewards, discount, values):
    learner = learner_for()
    assert train(learner, rewards, discount, 120) == pytest.approx(values, rel=0.02)
    assert (learner.support == ATOMS) == (max(np.abs(values)) <= 100)


def test_without_widening_returns_are_clipped_as_in_the_paper():
    assert train(learner_for(**{"agent.widen_support": False}), [500, 900], 0, 40) == pytest.approx([100] * 2, rel=0.02)


def test_a_widened_range_resumes_exactly():
    first, second = learner_for(), learner_for()
    train(first, [500, 900], 0, 3)
    second.restore(first.state())
    assert second.support == first.support == (-100, 1000)
    np.testing.assert_array_equal(train(second, [500, 900], 0, 2), train(first, [500, 900], 0, 2))


def test_widening_keeps_what_the_network_predicts():
    kernel, bias = np.float32([[1, 2, 3, 4, 5]]), np.float32([10, 20, 30, 40, 50])
    Support(0, 4).move_atoms(kernel, bias, 5, Support(-2, 6))
    assert (kernel.tolist(), bias.tolist()) == ([[1, 1, 3, 5, 5]], [8, 10, 30, 50, 48])

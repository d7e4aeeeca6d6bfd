import math

import numpy as np
import pytest
import tensorflow as tf

from gymdeck.engine.agents.sac import RepeatableSacAgent
from gymdeck.engine.agents.tqc import quantile_loss, truncated_targets
from gymdeck.engine.config.request import Request
from gymdeck.engine.learning.adam import Adam
from gymdeck.engine.learning.kit import Kit, huber
from gymdeck.engine.learning.networks import squash
from gymdeck.engine.learning.tensor_learner import transition
from gymdeck.engine.planning.resolve import resolve_with_spec
from gymdeck.engine.replay.experience import Experience


def test_targets_drop_the_top_atoms_and_stop_at_a_terminal_state():
    atoms = tf.constant([[3.0, 99.0, 1.0, 2.0], [5.0, 6.0, 7.0, 8.0]])
    bonus, reward, discount = tf.constant([1.0, 50.0]), tf.constant([10.0, -5.0]), tf.constant([0.5, 0.0])
    targets = truncated_targets(atoms, bonus, reward, discount, dropped=1)
    assert np.sort(targets).tolist() == [[11, 11.5, 12], [-5, -5, -5]]


@pytest.mark.parametrize("copies", [1, 20])
def test_quantile_loss_and_its_gradient(copies):
    # Levels 1/4 and 3/4. The errors are 0.5 and 3 for the first quantile, -1.5 and 1 for the second.
    quantiles = tf.Variable([[[0.0, 2.0]]])
    with tf.GradientTape() as tape:
        loss = quantile_loss(quantiles, tf.constant([[0.5, 3.0] * copies]))
    assert float(loss) == pytest.approx((0.25 * 0.125 + 0.25 * 2.5 + 0.25 * 1.0 + 0.75 * 0.5) / 4)
    expected = [-(0.25 * 0.5 + 0.25 * 1) / 4, -(0.25 * -1 + 0.75 * 1) / 4]
    assert tape.gradient(loss, quantiles).numpy().ravel() == pytest.approx(expected)


def test_a_high_limit_lets_a_rare_loss_count():
    def slope(limit):
        middle = tf.Variable([[[0.0]]])
        with tf.GradientTape() as tape:
            loss = quantile_loss(middle, tf.constant([[1.0] * 19 + [-100.0]]), limit)
        return float(tf.squeeze(tape.gradient(loss, middle)))

    # The median is 1, above the estimate. The mean is −4.05, below it.
    assert slope(1.0) == pytest.approx(-0.5 * 18 / 20)
    assert slope(100.0) == pytest.approx(0.5 * 4.05 / 100)


def test_huber():
    assert huber(tf.constant([-3.0, 0.5]), 2).numpy().tolist() == [4, 0.125]
    assert huber(tf.constant([-3.0, 0.5])).numpy().tolist() == [2.5, 0.125]


def test_squashed_density():
    action, log_density = squash(tf.constant([[0.5]]), tf.constant([[math.log(2)]]), tf.constant([[0.25]]))
    normal = math.exp(-(0.25**2) / 2) / (2 * math.sqrt(2 * math.pi))
    assert float(action[0, 0]) == pytest.approx(math.tanh(1))
    assert float(log_density[0]) == pytest.approx(math.log(normal / (1 - math.tanh(1) ** 2)), rel=1e-5)


def test_sac_bootstraps_from_the_lower_target_critic():
    values = {"agent.gamma": 0.5, "agent.temperature": 1e-12}
    agent = RepeatableSacAgent(kit := Kit(*resolve_with_spec(Request("pendulum", values))))
    networks = (agent._critic_network_1, agent._critic_network_2)
    networks += (agent._target_critic_network_1, agent._target_critic_network_2)
    for network, constant in zip(networks, (1, 2, 40, 8), strict=True):
        network.flat.assign(np.append(np.zeros(network.flat.shape[0] - 1), constant))
    seen = tf.zeros((2, 3))
    batch = Experience(seen, tf.zeros((2, 1)), tf.constant([1.0, 3.0]), tf.constant([1.0, 0.0]), seen, None, {})
    now, step, later = transition(batch)
    # The targets are 1 + 0.5 × 8 and, at the terminal state, 3.
    loss = agent.critic_loss(now, step.action, later, kit.td_loss, gamma=0.5)
    assert float(loss) == pytest.approx(((4**2 + 3**2) + (2**2 + 1**2)) / 2)


def test_adam_steps_by_the_learning_rate_under_a_steady_gradient():
    weights = tf.Variable([1.0, 1.0])
    adam = Adam("weights", [weights], lambda: 0.1)
    for _ in range(3):
        adam.apply_gradients([(tf.constant([5.0, -0.5]), weights)])
    assert weights.numpy() == pytest.approx([0.7, 1.3], abs=1e-4)

import math
from dataclasses import replace

import numpy as np
import pytest
import tensorflow as tf
from gymnasium import spaces

from gymdeck.engine.agents import ppo, td3
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.replay.experience import MASK, NEXT_MASK
from tests.agents.building import experience, setting

LINEAR = {"agent.name": "ppo", "agent.layers": (), "agent.gamma": 0.5, "ppo.gae_lambda": 0.5}


def linear_agent(**values):
    """V(x) = x, and two actions of equal probability."""
    agent = ppo.PpoAgent(Kit(*setting({**LINEAR, **values}, 1, spaces.Discrete(2))))
    agent._value.flat.assign([1, 0])
    agent.actor.flat.assign(tf.zeros(4))
    return agent


def rollout(seen, rewards, discount, valid):
    """Of one environment."""
    seen, (rewards, discount, valid) = np.reshape(seen, (-1, 1, 1)), np.c_[rewards, discount, valid].T[..., None]
    made = experience(seen[:-1], 0, rewards, seen[1:], discount, valid=valid > 0)
    return tf.nest.map_structure(tf.constant, made._replace(action=np.zeros(rewards.shape, np.int32)))


def test_advantages_bootstrap_after_a_time_out_but_not_after_a_terminal_state():
    # Two steps to a time-out, a reset with a decoy reward, one step to a terminal state, a reset, and one more step.
    ticks = rollout([1, 2, 8, 3, 50, 4, 6], [1, 2, 99, 5, 99, 3], [1, 1, 1, 0, 1, 1], [1, 1, 0, 1, 0, 1])
    samples = linear_agent(**{"ppo.normalize_rewards": False}).samples(ticks)
    real = samples.weight.numpy() > 0
    assert real.tolist() == [True, True, False, True, False, True]
    # The TD errors are 1, 4, 2 and 2, and only the first has a later one to add: 1 + 0.25 × 4.
    advantages = np.array([2, 4, 2, 2])
    assert samples.value_target.numpy()[real] == pytest.approx(np.array([1, 2, 3, 4]) + advantages)
    assert samples.advantage.numpy()[real] == pytest.approx((advantages - 2.5) / advantages.std())
    assert samples.log_probability.numpy() == pytest.approx([math.log(0.5)] * 6)


def test_advantages_do_not_cross_a_lost_life():
    # The second step loses a life, and the episode goes on to a reward of 10.
    ticks = rollout([0, 0, 0, 0], [1, 0, 10], [1, 0, 1], [1, 1, 1])
    assert linear_agent(**{"ppo.normalize_rewards": False}).samples(ticks).value_target.numpy().tolist() == [1, 0, 10]
    size = math.sqrt((1**2 + 0**2 + 10**2) / 3)
    assert linear_agent().samples(ticks).value_target.numpy() == pytest.approx([1 / size, 0, 10 / size])


@pytest.mark.parametrize(("actor_period", "target_period", "moves"), [(2, 1, [0, 2, 4]), (3, 1, [0, 3]), (2, 2, [2])])
def test_td3_moves_its_targets_only_with_its_actor(actor_period, target_period, moves):
    periods = {"agent.actor_period": actor_period, "agent.target_period": target_period}
    assembly = td3.assemble(Kit(*setting({"agent.name": "td3", "agent.layers": (4,), **periods})))
    agent, ones, moved = assembly.agent, np.ones((1, 2)), []
    targets = (agent._target_actor_network, agent._target_critic_network_1, agent._target_critic_network_2)
    for _ in range(6):
        before = [target.flat.numpy() for target in targets]
        assembly.update(tf.nest.map_structure(tf.constant, experience(ones, ones, [1], ones)))
        moved.append([not np.array_equal(old, new.flat.numpy()) for old, new in zip(before, targets, strict=True)])
    assert moved == [[update in moves] * 3 for update in range(6)]


def test_normalised_rewards_have_no_unit():
    small, large = (
        linear_agent().samples(rollout([0, 0, 0], [size, 2 * size], [1, 1], [1, 1])).value_target for size in (1, 1000)
    )
    # The discounted sums are 2 and 2, so the rewards become 0.5 and 1.
    assert small.numpy() == pytest.approx([0.75, 1]) == large.numpy()


def test_clipped_loss_by_hand():
    # The probability ratios are 2, 2, 0.5 and a decoy of weight 0.
    old = np.log(np.float32([0.25, 0.25, 1, 0.01]))
    columns = ([[1.0], [2], [3], [4]], [0, 1, 0, 1], old, [1.0, 4, 3, 99], [1.0, -1, -2, 99], [1.0, 1, 1, 0])
    losses = linear_agent().update(ppo.Samples(*map(tf.constant, columns)))
    assert losses["actor_loss"].numpy() == pytest.approx(-(1.2 - 2 - 0.8 * 2) / 4)
    assert losses["loss"].numpy() == pytest.approx(0.5 * 2**2 / 4)


@pytest.mark.parametrize(
    ("space", "action", "mask", "combinations"),
    [
        (spaces.Discrete(4), 3, [0, 1, 1, 1], 3),
        (spaces.MultiDiscrete([3, 3, 2]), [2.0, 0, 1], [0, 1, 1, 1, 1, 1, 0, 1], 2 * 3 * 1),
    ],
)
def test_probabilities_and_entropy_count_legal_actions_only(space, action, mask, combinations):
    config, env_spec = setting({**LINEAR, "ppo.entropy": 1.0}, 1, space)
    agent = ppo.PpoAgent(Kit(config, EnvironmentSpec(env_spec.observations, replace(env_spec.actions, masked=True), 9)))
    # The legal options are equally likely, and the others have decoy logits.
    masks, weights = np.bool_([[mask]]), np.float32([*np.zeros(len(mask)), *np.where(mask, -2, 9)])
    agent.actor.flat.assign(weights)
    extras = {MASK: tf.constant(masks), NEXT_MASK: tf.constant(~masks)}
    samples = agent.samples(rollout([0, 0], [1], [1], [1])._replace(action=tf.constant([[action]]), extras=extras))
    assert samples.log_probability.numpy() == pytest.approx([-math.log(combinations)])
    entropy = sum(part.entropy() for part in agent.actor(samples.observation)[0])
    assert entropy.numpy() == pytest.approx([math.log(combinations)])

    agent.actor.masks = None
    assert agent.update(samples._replace(advantage=tf.ones(1)))["actor_loss"].numpy() == pytest.approx(-1)
    moved = (agent.actor.flat.numpy() != weights)[len(mask) :]
    assert moved.any() and not moved[~masks.ravel()].any()


def test_each_epoch_deals_the_whole_rollout_in_a_new_order():
    sizes = {"env.count": 1, "train.collect_steps": 12, "agent.batch_size": 4, "ppo.epochs": 2}
    learner = ppo.make_learner(*setting({**LINEAR, **sizes}, 1, spaces.Discrete(2)), None)
    ticks = rollout(range(13), [0] * 12, [1] * 12, [1] * 12)
    batch = learner._batches(ticks)
    first, second = np.reshape([batch(index).observation for index in range(6)], (2, 12)).tolist()
    assert sorted(first) == sorted(second) == list(range(12))
    assert first != second
    assert learner.learn(ticks, 1e-3).updates == 6


def test_target_noise_is_clipped_and_keeps_to_the_bounds():
    moved = td3.smoothed(tf.constant([0.0, 0, 0.9]), tf.constant([1.0, -4, 1]), 0.2)
    assert moved.numpy() == pytest.approx([0.2, -0.5, 1])

import math

import numpy as np
import pytest
import scipy.linalg
import tensorflow as tf
from gymnasium import spaces
from tf_agents.drivers.dynamic_step_driver import DynamicStepDriver
from tf_agents.environments.py_environment import PyEnvironment
from tf_agents.environments.tf_py_environment import TFPyEnvironment
from tf_agents.replay_buffers.tf_uniform_replay_buffer import TFUniformReplayBuffer
from tf_agents.specs import ArraySpec, BoundedArraySpec
from tf_agents.trajectories import time_step
from tf_agents.utils import common

from gymdeck.engine.agents import naf
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.learning.tensor_learner import transition
from gymdeck.engine.policy.pairs import evaluate
from tests.agents.building import experience, setting, uniform

SMALL = {"agent.layers": (32,), **{f"naf.{head}_layers": (32,) for head in ("value", "matrix", "policy")}}


def make_agent(values, observations=2, actions=2):
    agent = naf.NafAgent(Kit(*setting({"agent.name": "naf", **SMALL, **values}, observations, actions)))
    agent.initialize()
    return agent


def test_advantage_by_hand():
    # L = [[2, 0], [3, 1]], so P = [[4, 6], [6, 10]]. With LᵀL in its place, the first row would give −14.5.
    entries = tf.constant([[math.log(2), 3, 0]] * 3)
    offsets = tf.constant([[1.0, 2], [1, -1], [0, 0]])
    assert naf.advantage(entries, offsets).numpy() == pytest.approx([-34, -1, 0])
    # L = [[1, 0, 0], [2, 1, 0], [3, 4, 1]] and d = (1, 1, 2) give Lᵀd = (9, 9, 2).
    assert naf.advantage(tf.constant([[0.0, 2, 0, 3, 4, 0]]), tf.constant([[1.0, 1, 2]])).numpy() == pytest.approx(-83)


@pytest.mark.parametrize("cost", [{"naf.action_cost": 4.0}, {"naf.action_cost": 40.0, "naf.action_cost_horizon": 10}])
def test_loss_by_hand_and_the_target_moves_each_period(cost):
    bare = {"agent.layers": (), **{f"naf.{head}_layers": () for head in ("value", "matrix", "policy")}}
    values = {"agent.gamma": 0.5, "agent.tau": 0.25, "agent.target_period": 2, **cost}
    agent = make_agent({**bare, **values}, 1, 1)
    network, target = agent.network, agent._targets[1].flat
    # V = 2x + 1, its target 4x, L = 2 and μ = 0.
    for variable, weights in ((network.value.flat, [2, 1]), (target, [4, 0]), (network.policy.flat, [0, 0])):
        variable.assign(weights)
    network.matrix.flat.assign([0, math.log(2)])
    rows = experience([[1], [0]], [[0.5], [1]], [2, 6], [[3], [9]], discount=[1, 0])
    batch = transition(tf.nest.map_structure(tf.constant, rows))
    # Q is 2.5 and −1. The actions cost 1 and 4, so the targets are 1 + 0.5 × 12 and, at the terminal state, 2.
    assert agent.train(batch).loss.numpy() == pytest.approx((4.5**2 + 3**2) / 2)
    assert target.numpy().tolist() == [4, 0]
    agent.train(batch)
    assert target.numpy() == pytest.approx([3, 0] + 0.25 * network.value.flat.numpy())


def test_finds_the_optimal_gain_of_a_linear_quadratic_problem():
    a, b, gamma = np.array([[0.6, 0.3], [-0.2, 0.5]]), np.array([[0.3, 0.1], [0, 0.3]]), 0.9
    cost = scipy.linalg.solve_discrete_are(gamma**0.5 * a, gamma**0.5 * b, np.eye(2), np.eye(2) / 2)
    optimal = -gamma * np.linalg.solve(np.eye(2) / 2 + gamma * b.T @ cost @ b, b.T @ cost @ a)
    values = {"agent.name": "naf", "agent.gamma": gamma, "agent.tau": 0.05, "run.mode": "xla", "env.count": 25}
    config, env_spec = setting({**SMALL, **values})
    learner, random = naf.make_learner(config, env_spec, None), np.random.default_rng(0)
    for rate in np.geomspace(1e-2, 5e-4, 15):
        x, u = uniform(random, config, 2), uniform(random, config, 2)
        report = learner.learn(experience(x, u, -(x**2 + u**2 / 2).sum(-1), x @ a.T + u @ b.T), rate)
    states = random.uniform(-1, 1, (500, 2)).astype(np.float32)
    gain = np.linalg.lstsq(states, evaluate(learner.network, report.weights, states))[0].T
    assert gain == pytest.approx(optimal, abs=0.02)
    # The tolerance is tight enough to tell it from the gain that looks only one step ahead.
    greedy = -gamma * np.linalg.solve(np.eye(2) / 2 + gamma * b.T @ b, b.T @ a)
    assert np.abs(greedy - optimal).max() > 0.06


class Halve(PyEnvironment):
    """Episodes of one step, in which the best action is half the observation."""

    def __init__(self):
        super().__init__(handle_auto_reset=True)
        self.random = np.random.default_rng(0)

    def observation_spec(self):
        return ArraySpec((1,), np.float32)

    def action_spec(self):
        return BoundedArraySpec((1,), np.float32, -1, 1)

    def _reset(self):
        self.cue = self.random.uniform(-1, 1, 1).astype(np.float32)
        return time_step.restart(self.cue)

    def _step(self, action):
        return time_step.termination(self.cue, -((action[0] - self.cue[0] / 2) ** 2))


def test_trains_under_the_driver_and_replay_buffer_of_tf_agents():
    tf.random.set_seed(0)
    exploring = {"explore.gaussian": 0.3, "explore.ou_deviation": 0.1, "explore.epsilon": 0.2}
    agent, env = make_agent({"agent.learning_rate": 0.005, **exploring}, 1, 1), TFPyEnvironment(Halve())
    replay = TFUniformReplayBuffer(agent.collect_data_spec, batch_size=1, max_length=1000)
    common.function(DynamicStepDriver(env, agent.collect_policy, [replay.add_batch], num_steps=200).run)()
    train = common.function(agent.train)
    for batch, _ in replay.as_dataset(sample_batch_size=64, num_steps=2).take(250):
        train(batch)
    cues = time_step.restart(tf.constant([[-0.8], [0], [0.6]]), batch_size=3)
    assert agent.policy.action(cues).action.numpy().ravel() == pytest.approx([-0.4, 0, 0.3], abs=0.05)
    assert agent.train_step_counter.numpy() == 250


@pytest.mark.parametrize(
    ("values", "deviation"),
    [
        ({}, 0),
        ({"explore.gaussian": 0.2}, 0.2),
        ({"explore.epsilon": 0.75}, 0.5),
        ({"explore.epsilon": 0.01, "explore.gaussian": 0.3}, 0.3),
        ({"naf.policy": "normal"}, 0.35),
    ],
)
def test_only_the_collect_policy_explores(values, deviation):
    tf.random.set_seed(0)
    agent, step = make_agent(values), time_step.restart(tf.zeros((1, 2)), batch_size=1)

    @common.function
    def actions(policy):
        return tf.map_fn(lambda _: policy.action(step).action[0], tf.zeros(1000), parallel_iterations=1)

    assert actions(agent.collect_policy).numpy().std(0) == pytest.approx([deviation] * 2, abs=0.03)
    assert np.array_equal(agent.policy.action(step).action, agent.policy.action(step).action)


@pytest.mark.parametrize(
    ("values", "random_head"),
    [
        ({"naf.value_dropout": 0.5}, 0),
        ({"naf.matrix_dropout": 0.5}, 1),
        ({"naf.policy_dropout": 0.5}, 2),
        ({"naf.policy": "normal"}, 2),
    ],
)
def test_a_head_is_random_only_in_training_and_follows_the_seed(values, random_head):
    network, twin, seen = make_agent(values).network, make_agent(values).network, tf.ones((4, 2))
    plain, trained = network.heads(seen), network.heads(seen, training=True)
    assert [not np.array_equal(*both) for both in zip(plain, trained, strict=True)] == [
        head == random_head for head in range(3)
    ]
    assert np.array_equal(twin.heads(seen)[random_head], plain[random_head])
    assert np.array_equal(twin.heads(seen, training=True)[random_head], trained[random_head])


@pytest.mark.parametrize(
    ("values", "observations"),
    [
        ({}, 5),
        ({"agent.layers": (), "naf.policy": "normal"}, 5),
        ({"naf.policy_on_trunk": False}, 5),
        ({"naf.convolutions": ((4, 3, 1),)}, 5),
        ({"naf.convolutions": ((4, 2, 1), (3, 2, 1)), "env.history": True, "env.action_repeat": 4}, 5),
        ({}, spaces.Box(0, 255, (20, 20, 1), np.uint8)),
        ({"naf.policy_on_trunk": False}, spaces.Box(0, 255, (20, 20, 1), np.uint8)),
    ],
)
def test_the_saved_policy_gives_the_action_of_highest_value(values, observations):
    agent = make_agent(values, observations)
    spec, (chain, variables) = agent.time_step_spec.observation, agent.network.acting()
    seen = np.random.default_rng(0).integers(4, size=(3, *spec.shape)).astype(spec.dtype.as_numpy_dtype)
    best = evaluate(chain, np.concatenate([each.numpy() for each in variables]), seen)[:, :2]
    values, _, expected = agent.network.heads(seen)
    assert best == pytest.approx(expected.numpy(), abs=1e-5)
    assert agent.q_values(seen, best).numpy() == pytest.approx(values.numpy())
    assert (agent.q_values(seen, best + 0.1).numpy() < values.numpy()).all()

"""Q-tables: the update, the buckets, and the tables that are refused."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

import gymdeck
from gymdeck.engine.agents.q_learning import TableLearner, update
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.host.spaces import read_actions, read_observations
from gymdeck.engine.policy.ops import NUMPY
from gymdeck.engine.replay.experience import MASK, NEXT_MASK, Experience
from gymdeck.engine.runs.tables import read_rows
from tests.support import train_here


def learner_for(space, **values):
    config = with_values(Config(), {"agent.name": "q-learning", **values})
    return TableLearner(config, EnvironmentSpec(read_observations(space), read_actions(spaces.Discrete(2)), 10))


def rows(learner, observations):
    return learner.network.layers[0].row(NUMPY, np.float32(observations)).tolist()


def test_each_update_sees_the_ones_before_it():
    table = [[0.0, 1.0], [2.0, -4.0]]
    # Errors: 1 + 0.5 × 2 − 0 = 2; then 3 + 0 − 2 = 1; then 0 + 0.5 × 2.5 − 1 = 0.25.
    steps = [(0, 0, 1, 0.5, 1, None), (1, 0, 3, 0, 0, None), (0, 1, 0, 0.5, 1, None)]
    assert update(table, steps, 0.5) == 4 + 1 + 0.0625
    assert table == [[1.0, 1.125], [2.5, -4.0]]


def test_resets_teach_nothing_and_terminal_states_are_worth_nothing():
    learner = learner_for(spaces.Discrete(3), **{"agent.gamma": 0.5, "table.initial_value": 8})
    rollout = Experience(
        observation=np.float32([[[0]], [[1]], [[2]]]),
        action=np.int32([[1], [0], [0]]),
        reward=np.float32([[1], [2], [99]]),
        discount=np.float32([[1], [0], [1]]),
        next_observation=np.float32([[[1]], [[2]], [[0]]]),
        valid=np.array([[True], [True], [False]]),
        extras={},
    )
    report = learner.learn(rollout, 1.0)
    assert (report.updates, report.metrics) == (2, {"loss": (3**2 + 6**2) / 2})
    assert report.weights.tolist() == [8, 5, 2, 8, 8, 8]
    idle = learner.learn(rollout._replace(valid=np.zeros((3, 1), bool)), 1.0)
    assert (idle.updates, idle.weights.tolist()) == (0, report.weights.tolist())


def test_a_table_bootstraps_from_legal_actions_only():
    learner = learner_for(spaces.Discrete(2), **{"agent.gamma": 0.5})
    learner.restore({"table": np.array([[0.0, 0], [99, -4]])})
    # The first tick is a reset. Its mask, and those of the first observations, allow only the decoy of 99.
    later, first = np.array([[[True, False]], [[False, True]]]), np.array([[[True, False]]] * 2)
    zeros, ones, valid = np.zeros((2, 1, 1)), np.ones((2, 1)), np.array([[False], [True]])
    rollout = Experience(zeros, np.int32(0 * ones), ones, ones, zeros + 1, valid, {MASK: first, NEXT_MASK: later})
    assert learner.learn(rollout, 1.0).weights.tolist() == [1 + 0.5 * -4, 0, 99, -4]


def test_values_outside_the_range_fall_in_its_end_buckets():
    space = spaces.Box(-np.inf, np.inf, (2,))
    learner = learner_for(space, **{"table.buckets": [2, 4], "table.ranges": [[-1, 1], [0, 8]]})
    assert rows(learner, [[-0.1, 1.9], [-0.1, 2.0], [0.1, 7.9], [1, 8], [-1e20, 1e20], [5, -5]]) == [0, 1, 7, 7, 3, 4]


def test_boxes_discrete_values_and_stacks_share_a_table():
    space = spaces.Tuple([spaces.Box(0, 1, (1,)), spaces.Discrete(3)])
    learner = learner_for(space, **{"table.buckets": [2], "env.frame_stack": 2})
    one = [[box, code] for box in (0.2, 0.8) for code in range(3)]
    assert rows(learner, [older + newer for older in one for newer in one]) == list(range(36))


def test_a_box_needs_no_settings_if_it_has_bounds():
    learner = learner_for(spaces.Box(np.float32([0, 5, 0, 0]), np.float32([1, 5, 1, 1])))
    assert learner.network.layers[0].shapes() == [(10_000, 2)]
    assert rows(learner, [[1, 5, 0, 0.55]]) == [9005]


def test_a_table_of_other_buckets_is_not_restored():
    small, large = (learner_for(spaces.Box(0, 1, (1,)), **{"table.buckets": [count]}) for count in (2, 3))
    with pytest.raises(RunError, match="buckets have changed"):
        large.restore(small.state())


@pytest.mark.parametrize(
    ("space", "values", "message"),
    [
        (spaces.Box(np.float32([0, 0]), np.float32([1, np.inf])), {}, r"observation\[1\] has no bounds.*table.ranges"),
        (spaces.Box(0, 1, (4,)), {"table.buckets": [100]}, "200,000,000 values.*Lower table.buckets"),
        (spaces.Box(0, 1, (5000,)), {}, r"about 10\^1505 values"),
        (spaces.MultiDiscrete([10**4] * 2), {}, "Use --agent dqn"),
        (spaces.Box(0, 1, (4,)), {"table.buckets": [3, 3]}, "2 entries.*4 Box values"),
        (spaces.Box(0, 1, (1,)), {"table.ranges": [[1, 1]]}, "low below high"),
        (spaces.Box(0, 255, (20, 20), np.uint8), {}, "images"),
    ],
)
def test_unusable_tables_are_refused(space, values, message):
    with pytest.raises(InputError, match=message):
        learner_for(space, **values)


def test_a_refused_table_leaves_no_run(deck):
    with pytest.raises(InputError, match=r"table\.buckets"):
        deck.create("huge", {"table.buckets": [1000]}, "cartpole-table")
    assert not deck.home.names()


def test_taxi_learns_the_shortest_way_from_every_start(deck):
    run = deck.create("taxi", {"eval.every": 0}, "taxi")
    train_here(run)
    policy, taxi, total = gymdeck.load_policy(run.path), gymnasium.make("Taxi-v4").unwrapped, 0
    starts = np.flatnonzero(taxi.initial_state_distrib).tolist()
    for state in starts:
        policy.reset()
        for _ in range(200):
            _, state, reward, over = taxi.P[state][policy(state)][0]
            total += reward
            if over:
                break
    assert total / len(starts) == pytest.approx(7.93)


def test_the_study_tests_on_longer_episodes_than_it_trains_on(deck):
    run = deck.create("study", {"run.steps": 1000, "env.count": 2, "eval.episodes": 2}, "study/taxi")
    train_here(run)
    assert max(row["length"] for row in read_rows(run, "episodes")) == 50
    assert [row["mean_length"] for row in read_rows(run, "evaluations")] == [200]

import functools
import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import EnvBatch, Tick
from gymdeck.engine.envs.probe import run_env_spec
from gymdeck.engine.replay import segments
from gymdeck.engine.replay.buffer import VIEW, Replay
from gymdeck.engine.replay.reader import Reader
from gymdeck.engine.replay.shaping import FLAGS, Shaping, remove_replaced_rewards
from tests.support import toy

ACTIONS = np.zeros(2, int)


@functools.cache
def recorded(settings):
    """Ticks of Counter, each with its views. `settings` are JSON."""
    values = {f"env.{key}": value for key, value in json.loads(settings).items()}
    config, ticks = with_values(Config(), {"env.id": toy("Counter"), **values}), []
    envs = EnvBatch(config, run_env_spec(config), itertools.count().__next__, count=2, repeat=config.env.action_repeat)
    for _ in range(60):
        remove_replaced_rewards(config, tick := envs.step(ACTIONS))
        ticks.append(({VIEW: envs.stack.newest.copy()}, tick))
    envs.close()
    return ticks


def filled(ticks=12, rows=100, each=lambda replay: None, **settings):
    """A replay of Counter, which observes 0, 1, 2, 3 and pays 1, 2, 3."""
    played = recorded(json.dumps(settings))
    replay = Replay(rows, played[0][0], ACTIONS, FLAGS)
    for observed, tick in played[:ticks]:
        replay.add(observed, ACTIONS, tick)
        each(replay)
    return replay


def transitions(replay, n_step=1, frame_stack=1, **shaping):
    """Each different (observation, reward, discount, next observation)."""
    batch = Reader(replay, frame_stack, n_step).sample(np.random.default_rng(0), (1, 500), Shaping(0.5, **shaping))
    parts = (batch.observation[0], batch.reward[0], batch.discount[0], batch.next_observation[0])
    return {(tuple(seen.ravel()), r, d, tuple(later.ravel())) for seen, r, d, later in zip(*parts, strict=True)}


def test_a_terminal_state_is_not_bootstrapped():
    assert transitions(filled()) == {((0,), 1, 1, (1,)), ((1,), 2, 1, (2,)), ((2,), 3, 0, (3,))}


@pytest.mark.parametrize(
    "settings", [{"kwargs": {"ending": "truncated"}}, {"kwargs": {"length": 9}, "max_episode_steps": 3}]
)
def test_a_time_out_is_bootstrapped_from_its_own_last_observation(settings):
    assert transitions(filled(**settings)) == {((0,), 1, 1, (1,)), ((1,), 2, 1, (2,)), ((2,), 3, 1, (3,))}


def test_n_step_returns_stop_at_the_end_of_the_episode():
    assert transitions(filled(), 2) == {((0,), 2, 0.5, (2,)), ((1,), 3.5, 0, (3,)), ((2,), 3, 0, (3,))}
    timed_out = filled(kwargs={"ending": "truncated"})
    assert transitions(timed_out, 3) == {((0,), 2.75, 0.25, (3,)), ((1,), 3.5, 0.5, (3,)), ((2,), 3, 1, (3,))}


def test_a_fall_is_terminal_and_its_penalty_is_replaced():
    replay = filled(kwargs={"ending": "fall"}, falls="penalty", fall_reward=-5, action_repeat=3)
    assert transitions(replay, fall_reward=-5, scale=2) == {((0,), (1 + 2 - 5) * 2, 0, (3,))}


def test_effort_is_charged_for_each_action_as_the_environment_got_it():
    view, actions = np.zeros((1, 1, 1), np.float32), np.array([[[0, 0]], [[0.5, -0.25]], [[-3, 0]]], np.float32)
    replay = Replay(10, {VIEW: view}, actions[0])
    for age, action in enumerate(actions):
        replay.add({VIEW: view}, action, Tick([1], [False], [age], []))
    rollout = Reader(replay).rollout(2, Shaping(0.5, scale=10, effort_cost=0.4))
    assert rollout.reward.ravel() == pytest.approx([7, 6])


def test_history_shows_each_observation_of_a_repeat_and_zeros_for_the_rest():
    replay = filled(action_repeat=2, history=True)
    assert transitions(replay) == {((0, 0), 3, 1, (1, 2)), ((1, 2), 3, 0, (3, 0))}


@given(ticks=st.integers(8, 60), rows=st.integers(7, 20), length=st.integers(1, 9))
def test_stacks_never_reach_into_another_episode_or_lap(ticks, rows, length):
    replay = filled(ticks, rows, frame_stack=3, kwargs={"length": length})
    for seen, reward, _, later in transitions(replay, frame_stack=3):
        assert later == tuple(max(0, reward - back) for back in (2, 1, 0))
        assert seen == tuple(max(0, reward - back) for back in (3, 2, 1))


@given(every=st.integers(1, 25), rows=st.integers(3, 20))
def test_segments_rebuild_the_ring(tmp_path_factory, every, rows):
    folder, spans = tmp_path_factory.mktemp("replay"), []

    def save(replay):
        if replay.end % every == 0 or replay.end == 50:
            spans[:] = segments.save_new_rows(replay, folder, spans)
            segments.delete_others(folder, spans)

    replay, loaded = filled(50, rows, save, kwargs={"length": 99}), filled(0, rows)
    segments.load_rows(loaded, folder, spans)
    assert loaded.end == 50
    assert all(np.array_equal(loaded.arrays[name], array) for name, array in replay.arrays.items())
    assert sum(end - first for first, end in spans) < 2 * rows

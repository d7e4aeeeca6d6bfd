import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import EnvBatch, Tick
from gymdeck.engine.envs.probe import run_env_spec
from gymdeck.engine.replay import segments
from gymdeck.engine.replay.buffer import Replay, Shaping
from tests.support import toy


def filled(ticks=12, rows=100, each=lambda replay: None, **settings):
    """A replay of Counter, which observes 0, 1, 2, 3 and pays 1, 2, 3."""
    config = with_values(
        Config(), {"env.id": toy("Counter"), **{f"env.{key}": value for key, value in settings.items()}}
    )
    envs = EnvBatch(config, run_env_spec(config), itertools.count().__next__, count=2, repeat=config.env.action_repeat)
    actions = np.zeros(2, int)
    replay = Replay(rows, envs.senses.views[:, -1], actions, config.env.frame_stack)
    for _ in range(ticks):
        tick = envs.step(actions)
        replay.add(envs.senses.views[:, -1], actions, tick)
        each(replay)
    envs.close()
    return replay


def transitions(replay, n_step=1, **shaping):
    """Each different (observation, reward, discount, next observation)."""
    batch = replay.sample(np.random.default_rng(0), (1, 500), n_step, Shaping(0.5, **shaping))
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
    replay = Replay(10, view, actions[0], 1)
    for age, action in enumerate(actions):
        replay.add(view, action, Tick([1], [False], [False], [age]))
    assert replay.rollout(2, Shaping(0.5, scale=10, effort_cost=0.4)).reward.ravel() == pytest.approx([7, 6])


def test_history_shows_each_observation_of_a_repeat_and_zeros_for_the_rest():
    replay = filled(action_repeat=2, history=True)
    assert transitions(replay) == {((0, 0), 3, 1, (1, 2)), ((1, 2), 3, 0, (3, 0))}


@given(ticks=st.integers(8, 60), rows=st.integers(7, 20), length=st.integers(1, 9))
def test_stacks_never_reach_into_another_episode_or_lap(ticks, rows, length):
    for seen, reward, _, later in transitions(filled(ticks, rows, frame_stack=3, kwargs={"length": length})):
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

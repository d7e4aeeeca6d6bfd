import itertools
from contextlib import closing

import numpy as np
import pytest

from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import EnvBatch
from gymdeck.engine.envs.probe import run_env_spec
from gymdeck.engine.envs.random_actions import random_actions
from tests.support import toy


def play(envs, env_spec, ticks, seed):
    random, seen = np.random.default_rng(seed), []
    for _ in range(ticks):
        tick = envs.step(random_actions(env_spec.actions, random, 3, envs.masks))
        seen.append((tick, envs.stack.views.tobytes()))
    return seen


def restored(values):
    config = with_values(Config(), values)
    env_spec, seeds = run_env_spec(config), itertools.count()
    first = EnvBatch(config, env_spec, seeds.__next__, count=3, repeat=2)
    play(first, env_spec, 270, seed=0)
    second = EnvBatch(config, env_spec, itertools.count(upcoming := next(seeds) + 1).__next__, count=3, repeat=2)
    assert upcoming > 4
    with closing(first), closing(second):
        return second.restore(first.state()), play(first, env_spec, 100, seed=1), play(second, env_spec, 100, seed=1)


@pytest.mark.parametrize(
    "env", ["BipedalWalker-v3", "LunarLander-v3", "Taxi-v4", "Pendulum-v1", toy("Careless"), toy("Curriculum")]
)
def test_episodes_in_progress_are_restored_exactly(env):
    lost, expected, actual = restored({"env.id": env, "env.frame_stack": 2})
    assert lost == 0
    assert actual == expected


def test_masks_are_restored_with_their_episodes():
    lost, expected, actual = restored({"env.id": "Taxi-v4", "env.masks": True})
    assert lost == 0
    assert actual == expected


def test_an_episode_that_cannot_be_replayed_restarts():
    lost, _, actual = restored({"env.id": toy("Careless"), "env.kwargs.entropy": True})
    assert lost == 3
    assert actual[0][0].ages == [0, 0, 0]

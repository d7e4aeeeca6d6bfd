import itertools
from contextlib import closing

import numpy as np
import pytest

from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import EnvBatch
from gymdeck.engine.envs.probe import run_layout
from gymdeck.engine.host.adapter import random_actions
from tests.support import toy


def play(envs, layout, ticks, seed):
    random, seen = np.random.default_rng(seed), []
    for _ in range(ticks):
        seen.append((envs.step(random_actions(layout.actions, random, 3)), envs.senses.views.tobytes()))
    return seen


def restored(values):
    config = with_values(Config(), values)
    layout, seeds = run_layout(config), itertools.count()
    first = EnvBatch(config, layout, seeds.__next__, count=3, repeat=2)
    play(first, layout, 270, seed=0)
    second = EnvBatch(config, layout, itertools.count(upcoming := next(seeds) + 1).__next__, count=3, repeat=2)
    assert upcoming > 4
    with closing(first), closing(second):
        return second.restore(first.state()), play(first, layout, 100, seed=1), play(second, layout, 100, seed=1)


@pytest.mark.parametrize(
    "env", ["BipedalWalker-v3", "LunarLander-v3", "Taxi-v4", "Pendulum-v1", toy("Careless"), toy("Curriculum")]
)
def test_episodes_in_progress_are_restored_exactly(env):
    lost, expected, actual = restored({"env.id": env, "env.frame_stack": 2})
    assert lost == 0
    assert actual == expected


def test_an_episode_that_cannot_be_replayed_restarts():
    lost, _, actual = restored({"env.id": toy("Careless"), "env.kwargs.entropy": True})
    assert lost == 3
    assert actual[0][0].ages == [0, 0, 0]

"""The 3-D presets' environments."""

import sys

import numpy as np
import pytest

from gymdeck import InputError
from gymdeck.engine.config.presets import load_preset
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.make import make_env
from gymdeck.engine.tasks.catalog import family_of

BODIES = {"walker2d-bullet": "bullet", "humanoid-bullet": "bullet", "walker2d": "mujoco"}


def config_of(preset):
    return with_values(Config(), load_preset(preset))


def episode(env, seed):
    observation, _ = env.reset(seed=seed)
    actions = np.random.default_rng(seed).uniform(-0.3, 0.3, (10, *env.action_space.shape)).astype(np.float32)
    return np.concatenate([observation, *(np.append(*env.step(action)[:2]) for action in actions)])


@pytest.mark.parametrize("preset", BODIES)
def test_an_episode_does_not_depend_on_earlier_ones(preset):
    config = config_of(preset)
    pytest.importorskip(family_of(config.env.id).requirement.module)
    with make_env(config) as new, make_env(config) as used:
        episode(used, 1)
        assert np.array_equal(episode(new, 2), episode(used, 2))


@pytest.mark.parametrize(("preset", "extra"), BODIES.items())
def test_a_missing_extra_is_named_with_its_install_command(monkeypatch, preset, extra):
    config = config_of(preset)
    monkeypatch.setitem(sys.modules, family_of(config.env.id).requirement.module, None)
    with pytest.raises(InputError, match=rf"uv pip install .*\[{extra}\]"):
        make_env(config)

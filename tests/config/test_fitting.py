"""What a new run turns on by itself, and when it must not."""

import numpy as np
import pytest

from gymdeck import InputError
from gymdeck.engine.config.request import Request
from gymdeck.engine.envs.batch import EnvBatch
from gymdeck.engine.envs.probe import probe
from gymdeck.engine.envs.random_actions import random_actions
from gymdeck.engine.planning.resolve import resolve
from tests.support import toy

SOURCE = """
import gymnasium, numpy as np
from gymnasium import spaces

class Goal(gymnasium.Env):
    action_space = spaces.Box(-1, 1, (1,))
    observation_space = spaces.Dict({key: spaces.Box(-9, 9, (1,)) for key in ("achieved_goal", "desired_goal")})

    def reset(self, *, seed=None, options=None):
        return {"achieved_goal": np.zeros(1), "desired_goal": np.ones(1)}, {}

    def step(self, action):
        return self.reset()[0], -1.0, True, False, {}

    def compute_reward(self, achieved, desired, info):
        return 0.0 if info.get("is_success") else -1.0

class Rules(gymnasium.Env):
    action_space, observation_space = spaces.Discrete(2), spaces.Discrete(1)

    def action_masks(self):
        return [True, False]

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, 0.0, False, False, {}
"""


def test_a_reward_that_ignores_its_goals_gets_no_hindsight(tmp_path):
    (tmp_path / "own.py").write_text(SOURCE)
    values = {"env.id": f"{tmp_path}/own.py:Goal"}
    assert not resolve(Request(None, values)).replay.hindsight
    with pytest.raises(InputError, match="gives the same whether or not"):
        resolve(Request(None, {**values, "replay.hindsight": True}))


def test_an_episode_whose_mask_comes_out_differently_starts_anew(tmp_path):
    (tmp_path / "own.py").write_text(SOURCE)
    config = resolve(Request(None, {"env.id": f"{tmp_path}/own.py:Rules"}))
    envs = EnvBatch(config, probe(config), lambda: 0, count=1, repeat=1)
    envs.step(random_actions(probe(config).actions, np.random.default_rng(0), 1))
    state = envs.state()
    assert envs.restore(state) == 0
    assert envs.restore({**state, "masks": ~state["masks"]}) == 1
    envs.close()


def test_a_simulator_that_waits_gets_more_copies_and_rounds_as_large():
    values = {"env.id": toy("Waiting"), "agent.name": "ppo"}
    config = resolve(Request(None, values))
    assert (config.env.count, config.env.processes, config.train.collect_steps) == (16, 16, 64)
    assert resolve(Request(None, {**values, "env.count": 4})).env.count == 4


def test_sequences_must_divide_a_batch():
    with pytest.raises(InputError, match=r"agent.batch_size \(101\) must be a multiple of agent.sequence_length"):
        resolve(Request("pendulum", {"agent.memory": 8, "agent.batch_size": 101}))


def test_a_sweep_over_memory_gets_one_agent():
    agents = [resolve(Request(None, {"env.id": toy("Echo"), "agent.memory": units})).agent.name for units in (0, 8)]
    assert agents == ["ppo", "ppo"]


@pytest.mark.parametrize(("paid", "kept"), [("-1.01", True), ("-10.0", False), ("-0.1", False)])
def test_hindsight_allows_a_small_cost_but_not_other_units(tmp_path, paid, kept):
    source = SOURCE.replace('0.0 if info.get("is_success") else -1.0', "-1.0 * (achieved != desired).any(-1)")
    (tmp_path / "own.py").write_text(source.replace("[0], -1.0,", f"[0], {paid},"))
    assert resolve(Request(None, {"env.id": f"{tmp_path}/own.py:Goal"})).replay.hindsight == kept

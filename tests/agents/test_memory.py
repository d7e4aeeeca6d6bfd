"""The estimate of a run's memory, against the agents as they are built."""

import importlib

import numpy as np
import pytest
from gymnasium import spaces

from gymdeck.engine.errors import InputError
from gymdeck.engine.learning.kit import Kit
from gymdeck.engine.planning.checks import check_config
from gymdeck.engine.planning.memory import count_weights
from tests.agents.building import setting

PICTURE = spaces.Box(0, 255, (64, 64, 3), np.uint8)


@pytest.mark.parametrize(
    ("agent", "observations", "actions"),
    [
        *((agent, 500, 30) for agent in ("sac", "tqc", "td3", "ddpg", "naf", "ppo")),
        ("dqn", PICTURE, spaces.Discrete(4)),
        ("c51", spaces.Discrete(300), spaces.Discrete(200)),
    ],
)
def test_the_count_of_weights_is_that_of_the_networks(agent, observations, actions):
    config, env_spec = setting({"agent.name": agent, "agent.layers": (64,)}, observations, actions)
    kit = Kit(config, env_spec)
    importlib.import_module(f"gymdeck.engine.agents.{agent}").assemble(kit)
    learned = sum(int(np.prod(each.shape)) for adam in kit.optimizers.values() for each in adam._means)
    assert count_weights(config, env_spec) == pytest.approx(learned, rel=0.05)


@pytest.mark.parametrize(
    ("values", "observations", "actions", "message"),
    [
        ({"agent.name": "dqn", "agent.layers": (4096,)}, spaces.Discrete(5000), spaces.Discrete(2), "networks.*0.7 GB"),
        ({"agent.name": "c51", "agent.layers": (1024,)}, 2, spaces.Discrete(400), "networks.*0.8 GB"),
        ({"agent.name": "q-learning", "table.buckets": (2000,)}, 2, spaces.Discrete(2), "Q-table.*0.3 GB"),
    ],
    ids=["input layer", "output layer", "table"],
)
def test_what_cannot_fit_is_refused(monkeypatch, values, observations, actions, message):
    monkeypatch.setattr("gymdeck.engine.planning.memory.memory", lambda: 300_000_000)
    with pytest.raises(InputError, match=message):
        check_config(*setting({"run.steps": 1, "train.collect_steps": 1, **values}, observations, actions))

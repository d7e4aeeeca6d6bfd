"""Learners for made-up spaces, with no environment and no run."""

import numpy as np
from gymnasium import spaces

from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.host.spaces import read_actions, read_observations
from gymdeck.engine.replay.experience import Experience
from gymdeck.engine.tasks.falls import FELL


def setting(values, observations=2, actions=2):
    """A config and an environment's spec. A number stands for a box of that size."""
    config = with_values(Config(), {"run.mode": "graph", "run.learner_threads": 1, **values})
    seen, moved = (spaces.Box(-1, 1, (each,)) if isinstance(each, int) else each for each in (observations, actions))
    return config, EnvironmentSpec(
        read_observations(seen, config.env.image_shrink, config.env.grey), read_actions(moved), 100
    )


def experience(observation, action, reward, next_observation, discount=1.0, fell=False, valid=True):
    reward = np.float32(reward)
    return Experience(
        np.float32(observation),
        np.float32(action),
        reward,
        np.full(reward.shape, discount, np.float32),
        np.float32(next_observation),
        np.full(reward.shape, valid),
        {FELL: np.full(reward.shape, fell)},
    )


def uniform(random, config, size):
    """Numbers between −1 and 1 for each transition of a round."""
    return random.uniform(-1, 1, (config.updates_per_round, config.agent.batch_size, size))

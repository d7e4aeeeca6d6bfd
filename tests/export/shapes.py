"""An environment for any observation space, whose score depends on every action. It imports only Gymnasium."""

import gymnasium
import numpy as np
from gymnasium import spaces

SPACES = {
    "vector": lambda: spaces.Box(-3, 8, (5,)),
    "number": lambda: spaces.Discrete(9, start=4),
    "nested": lambda: spaces.Dict(
        {
            "Arm angle": spaces.Box(-1, 1, (2, 2)),
            "keys": spaces.Tuple((spaces.MultiDiscrete([3, 4], start=[-1, 2]), spaces.MultiBinary(2))),
            "camera": spaces.Box(0, 1, (3, 20, 22)),
        }
    ),
    "image": lambda: spaces.Box(0, 255, (50, 55, 3), np.uint8),
}
ACTIONS = {
    "choice": lambda: spaces.Discrete(4, start=-2),
    "torque": lambda: spaces.Box(np.float32([[0, -30]]), np.float32([[1, 10]])),
}


class Shapes(gymnasium.Env):
    def __init__(self, sees, does):
        self.observation_space, self.action_space = SPACES[sees](), ACTIONS[does]()

    def reset(self, *, seed=None, options=None):
        self.observation_space.seed(seed)
        self.actions = []
        return self.observation_space.sample(), {}

    def step(self, action):
        assert self.action_space.contains(action), action
        self.actions.append(np.asarray(action).tolist())
        reward = float(np.sum(action)) * len(self.actions)
        return self.observation_space.sample(), reward, len(self.actions) == 40, False, {}

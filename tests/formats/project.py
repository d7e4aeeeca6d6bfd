"""The environments of stored custom runs, as a user would write them."""

import gymnasium
import numpy as np
from gymnasium import spaces


class Corridor(gymnasium.Env):
    """Ten steps that each pay `pay` for going right. Going left from the first cell is a fall."""

    observation_space = spaces.Box(0, 12, (1,))
    action_space = spaces.Discrete(2)

    def __init__(self, pay=1.0):
        self.pay = pay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cell, self.steps = int(self.np_random.integers(3)), 0
        return self.observe(), {}

    def step(self, action):
        fell = self.cell == 0 and action == 0
        self.cell, self.steps = max(0, self.cell + 2 * int(action) - 1), self.steps + 1
        return self.observe(), self.pay * int(action), bool(fell), self.steps == 10, {}

    def observe(self):
        return np.array([self.cell], np.float32)


class Painted(Corridor):
    """The same, with the cell as a bright column of an image."""

    observation_space = spaces.Box(0, 255, (16, 16, 3), np.uint8)

    def observe(self):
        image = np.zeros((16, 16, 3), np.uint8)
        image[:, self.cell] = 255
        return image

"""An environment to fall in."""

import gymnasium
from gymnasium import spaces


class Ledge(gymnasium.Env):
    """Ten steps, in which the best action is −0.5. One above 0.3 is a fall."""

    observation_space = action_space = spaces.Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.np_random.uniform(-1, 1, 1), {}

    def step(self, action):
        self.steps += 1
        fell = bool(action[0] > 0.3)
        return self.np_random.uniform(-1, 1, 1), -float(abs(action[0] + 0.5)), fell, self.steps == 10, {}

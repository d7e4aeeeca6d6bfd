"""A point to steer to zero, at three costs a step. `hosts.py` trains on these."""

import time

import gymnasium
import numpy as np


class Simulator(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (4,), np.float32)
    action_space = gymnasium.spaces.Discrete(3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.state = 0, self.np_random.uniform(-1, 1, 4).astype(np.float32)
        return self.state, {}

    def step(self, action):
        self.work()
        self.steps += 1
        self.state[0] += 0.05 * (action - 1)
        return self.state, -abs(float(self.state[0])), False, self.steps == 100, {}

    def work(self):
        pass


class Waiting(Simulator):
    def work(self):
        time.sleep(0.01)


class Computing(Simulator):
    def work(self):
        # Processor time, so that sharing a core makes it slower.
        until = time.thread_time() + 0.002
        while time.thread_time() < until:
            pass

"""Small environments with known answers, or known faults."""

import os
import random
import time

import gymnasium
import numpy as np
from gymnasium import spaces


class Echo(gymnasium.Env):
    """Shows one of two cues and pays 1 for its action. Offsets, bounds and nesting are awkward on purpose.

    An episode has 5 steps, so the best return is 5. Random actions earn 2.5 if discrete, else about 1.9.
    """

    def __init__(self, continuous=False):
        self.continuous = continuous
        self.observation_space = spaces.Dict({"cue": spaces.Discrete(2, start=7), "step": spaces.Discrete(6)})
        self.action_space = spaces.Box(10, 14, (1, 1), np.float64) if continuous else spaces.Discrete(2, start=-3)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.observe(), {}

    def step(self, action):
        assert self.action_space.contains(action)
        reward = 1 - abs(action.item() - (11, 13)[self.cue]) / 2 if self.continuous else int(action + 3 == self.cue)
        self.steps += 1
        return self.observe(), reward, self.steps == 5, False, {}

    def observe(self):
        self.cue = int(self.np_random.integers(2))
        return {"cue": 7 + self.cue, "step": self.steps}


class Picture(Echo):
    """Echo, with the cue as the bright half of an image."""

    def __init__(self, continuous=False):
        super().__init__(continuous)
        self.observation_space = spaces.Box(0, 255, (20, 24, 3), np.uint8)

    def observe(self):
        image = np.zeros((20, 24, 3), np.uint8)
        start = 12 * (super().observe()["cue"] - 7)
        image[:, start : start + 12] = 255
        return image


class Counter(gymnasium.Env):
    """Observes its step count and pays it. It ends after `length` steps, in the way that `ending` says."""

    action_space = spaces.Discrete(2)
    observation_space = spaces.Box(0, np.inf, (1,))

    def __init__(self, length=3, ending="terminated"):
        self.length, self.ending = length, ending
        # One array for every observation, as many people write it.
        self.state = np.zeros(1, np.float32)

    def reset(self, *, seed=None, options=None):
        self.state[0] = 0
        return self.state, {}

    def step(self, action):
        self.state += 1
        over = self.state[0] == self.length
        reward = -100 if over and self.ending == "fall" else self.state[0]
        return (
            self.state,
            reward,
            over and self.ending in ("terminated", "fall"),
            over and self.ending == "truncated",
            {},
        )


class Careless(gymnasium.Env):
    """Ignores its seed, and draws from the global generators or, with `entropy`, from the system."""

    action_space = spaces.Discrete(2)
    observation_space = spaces.Box(-np.inf, np.inf, (2,), np.float64)

    def __init__(self, entropy=False):
        self.entropy = entropy

    def reset(self, seed=None, options=None):
        self.steps = 0
        return self.observe(), {}

    def step(self, action):
        self.steps += 1
        return self.observe(), np.array([random.random()]), self.steps == 50, False, {}

    def observe(self):
        return [np.random.randn(), int.from_bytes(os.urandom(2)) if self.entropy else random.random()]


class Curriculum(Counter):
    """Pays more with every tenth episode."""

    def __init__(self):
        super().__init__(length=7)
        self.episodes = 0

    def step(self, action):
        observation, _, over, *rest = super().step(action)
        self.episodes += int(over)
        return observation, self.episodes // 10, over, *rest


class Faulty(Counter):
    """Works until the file `trigger` exists."""

    def __init__(self, fault, trigger):
        super().__init__(length=20)
        self.fault, self.trigger = fault, trigger

    def step(self, action):
        observation, reward, *rest = super().step(action)
        if os.path.exists(self.trigger):  # noqa: PTH110
            if self.fault == "raise":
                raise ValueError("the [motor] burned out")
            if self.fault == "reward":
                reward = float("nan")
            elif self.fault == "huge":
                reward = 1e37
            else:
                observation = np.array([np.inf])
        return observation, reward, *rest


class OldStep(Counter):
    def step(self, action):
        return self.state, 0, False, {}


class OldReset(Counter):
    def reset(self):
        return self.state


class WrongShape(Counter):
    observation_space = spaces.Box(0, 1, (4,))


class Unbounded(Counter):
    action_space = spaces.Box(-np.inf, np.inf, (1,))


class Buttons(Counter):
    def __init__(self, counts=(2, 2), lever=False):
        super().__init__()
        buttons = spaces.MultiDiscrete(counts)
        self.action_space = spaces.Tuple([buttons, spaces.Box(0, 1)]) if lever else buttons


class Talking(Counter):
    action_space = spaces.Dict({"move": spaces.Discrete(2), "say": spaces.Text(5)})


class Ragged(Counter):
    observation_space = spaces.Dict({"enemies": spaces.Sequence(spaces.Discrete(3))})


class Broken(Counter):
    def __init__(self):
        raise KeyError("maze")


class Board(Echo):
    """Echo, with the cue as the channel that a piece is on, somewhere on a board."""

    def __init__(self, continuous=False):
        super().__init__(continuous)
        self.observation_space = spaces.MultiBinary((2, 5, 5))

    def observe(self):
        board = np.zeros((2, 5, 5), np.int8)
        board[super().observe()["cue"] - 7, *self.np_random.integers(5, size=2)] = 1
        return board


class Waiting(Counter):
    def step(self, action):
        time.sleep(0.02)
        return super().step(action)

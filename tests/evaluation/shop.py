"""An environment whose every figure can be worked out on paper. Tests copy it, with its prices, to their own folder."""

import shutil
from pathlib import Path

import gymnasium


class Shop(gymnasium.Env):
    """Selling pays the price in its file, and each step adds the episode's luck, which is its seed modulo 10."""

    observation_space, action_space = gymnasium.spaces.Discrete(2), gymnasium.spaces.Discrete(2)

    def __init__(self, prices="low", states=2):
        self.price = float(Path(f"{prices}.txt").read_text())
        self.observation_space = gymnasium.spaces.Discrete(states)

    def reset(self, *, seed=None, options=None):
        self.luck, self.sold, self.steps = seed % 10, 0, 0
        return 0, {}

    def step(self, action):
        self.sold, self.steps = self.sold + action, self.steps + 1
        info = {"sold": self.sold, "price": self.price, "note": "text"}
        info |= {"idle": True} if not self.sold else {"even": self.luck} if self.luck % 2 == 0 else {}
        return 0, self.price * action + self.luck / 100, False, False, info


def make(days=4, **options):
    return gymnasium.wrappers.TimeLimit(Shop(**options), days)


def copy_shop():
    shutil.copy(__file__, "shop.py")
    for name, price in (("low", 1), ("high", 5)):
        Path(f"{name}.txt").write_text(str(price))

"""A wrapper that makes an episode depend on its seed and actions alone, so that it can be replayed."""

import random
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from numpy.random import mtrand


class OwnRandomness(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Tie `random`, `np.random` and `np_random` to the episode's seed, whether or not the environment does."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._bits = np.random.PCG64([seed or 0, 1])
        self.unwrapped.np_random = np.random.default_rng(seed)
        for space in (self.action_space, self.observation_space):
            space.seed(seed)
        return self._with_own_generators(self.env.reset, seed=seed)

    def step(self, action: Any) -> Any:
        return self._with_own_generators(self.env.step, action)

    def _with_own_generators(self, method: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        shared = mtrand.get_bit_generator()
        random.seed(int(self._bits.random_raw()))
        mtrand.set_bit_generator(self._bits)
        try:
            return method(*arguments, **options)
        finally:
            mtrand.set_bit_generator(shared)

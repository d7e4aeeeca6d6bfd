"""Holding random actions for several decisions, which carries exploration much further than drawing each anew."""

import numpy as np

from gymdeck.engine.archive import Tree


class Holding:
    """The first copy hardly holds an action, the last for up to `longest` decisions, and the others lie between.

    So a task that needs a long push and one that needs quick changes each get some of the copies.
    """

    def __init__(self, longest: int, example: np.ndarray, random: np.random.Generator) -> None:
        self._random = random
        self._limits = (longest + 1) ** np.linspace(1, 0, len(example), endpoint=False)[::-1]
        self._mean_lengths = np.array(
            [(1 - np.log(np.arange(1, limit)) / np.log(limit)).sum() for limit in self._limits]
        )
        self._actions, self._left = example.copy(), np.zeros(len(example), int)

    def mix(self, actions: np.ndarray, fresh: np.ndarray, epsilon: float) -> np.ndarray:
        """`actions` with a share `epsilon` of them replaced, over time. New holds take theirs from `fresh`."""
        chances, lengths = self._random.random((2, len(actions)))
        begins = (self._left == 0) & (chances * (self._mean_lengths * (1 - epsilon) + epsilon) < epsilon)
        if begins.any():
            # A length's chance is in inverse proportion to it.
            self._left[begins] = (self._limits**lengths)[begins]
            self._actions[begins] = fresh[begins]
        held = self._left > 0
        self._left -= held
        actions[held] = self._actions[held]
        return actions

    def state(self) -> Tree:
        return {"actions": self._actions.copy(), "left": self._left.copy()}

    def restore(self, state: Tree) -> None:
        self._actions[:], self._left[:] = state["actions"], state["left"]

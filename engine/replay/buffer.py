"""A ring of recent steps, with one row for each tick and one column for each environment."""

from collections.abc import Mapping, Sequence

import numpy as np

from gymdeck.engine.envs.batch import Tick

# What goes with each observation: its encoded view, and for some runs `experience.MASK` and the memory's state.
VIEW, STATE = "view", "state"


class Replay:
    """A row holds an observation, with the action and reward that led to it.

    Age counts decisions since the reset, so a row of age 0 is the end of no transition. A cell is the number
    row × count + environment, where rows count from the run's start.
    """

    def __init__(
        self, rows: int, observed: Mapping[str, np.ndarray], action: np.ndarray, flags: Sequence[str] = ()
    ) -> None:
        """`observed` and `action` are one tick's, as examples. `flags` are figures to mark last steps with."""
        self.rows, self.count, self.flags = rows, len(action), flags
        shape = (rows, self.count)
        self.arrays = {
            **{name: np.zeros((rows, *example.shape), example.dtype) for name, example in observed.items()},
            "action": np.zeros((rows, *action.shape), np.float32 if action.ndim > 1 else np.int32),
            "reward": np.zeros(shape, np.float32),
            "terminal": np.zeros(shape, bool),
            "age": np.zeros(shape, np.int32),
            **{name: np.zeros(shape, bool) for name in flags},
        }
        self._flat = {name: array.reshape(-1, *array.shape[2:]) for name, array in self.arrays.items()}
        # Rows ever added. Row r lies at r % rows.
        self.end = 0

    @property
    def start(self) -> int:
        return max(0, self.end - self.rows)

    def add(self, observed: Mapping[str, np.ndarray], action: np.ndarray, tick: Tick) -> None:
        row, arrays = self.end % self.rows, self.arrays
        for name, values in observed.items():
            arrays[name][row] = values
        arrays["action"][row], arrays["reward"][row] = action, tick.rewards
        arrays["terminal"][row], arrays["age"][row] = tick.terminal, tick.ages
        for name in self.flags:
            arrays[name][row] = False
            for each in tick.finished:
                arrays[name][row, each.copy] = each.episode.figures.get(name, False)
        self.end += 1

    def take(self, name: str, cells: np.ndarray) -> np.ndarray:
        # Not mode="wrap", whose time grows with the number of laps.
        return self._flat[name].take(cells % (self.rows * self.count), axis=0)

    def recent_views(self, ticks: int) -> np.ndarray:
        return self.arrays[VIEW][np.arange(max(self.start, self.end - ticks), self.end) % self.rows]

    def steps_left(self, cells: np.ndarray) -> np.ndarray:
        """How many later rows of each cell's episode are stored."""
        age, newest = self.take("age", cells), self.end - 1 - cells // self.count

        def stored(ahead: np.ndarray) -> np.ndarray:
            return np.asarray((ahead <= newest) & (self.take("age", cells + ahead * self.count) == age + ahead))

        left, stride = np.zeros_like(cells), 1
        while stored(left + stride).any():
            stride *= 2
        while stride := stride // 2:
            left += stride * stored(left + stride)
        return left

"""A ring of recent steps, with one row for each tick and one column for each environment."""

from typing import NamedTuple

import numpy as np

from gymdeck.engine.envs.batch import Tick


class Experience(NamedTuple):
    """Transitions under two leading axes: [update, batch] from replay, or [tick, environment] as a rollout."""

    observation: np.ndarray
    action: np.ndarray
    # The discounted sum over the n steps.
    reward: np.ndarray
    # As in TF-Agents: gamma ** (n - 1), or 0 after a terminal state. The agent multiplies by gamma once more.
    discount: np.ndarray
    next_observation: np.ndarray
    # Whether the n steps ended in a fall.
    fell: np.ndarray
    # False, in rollouts only, where a reset took the decision's place.
    valid: np.ndarray


class Shaping(NamedTuple):
    """Applied as transitions are read, so that a change reaches the stored ones too."""

    gamma: float
    scale: float = 1.0
    clip: bool = False
    # Added for a fall, or None to leave falls as they were paid.
    fall_reward: float | None = None
    # Taken for each unit of a continuous action's size.
    effort_cost: float = 0.0


class Replay:
    """A row holds an observation, with the action and reward that led to it.

    Age counts decisions since the reset, so a row of age 0 is the end of no transition. Each view is
    stored once; stacks of frames are put together as they are read.
    """

    def __init__(self, rows: int, view: np.ndarray, action: np.ndarray, frame_stack: int) -> None:
        """`view` and `action` are one tick's, as examples."""
        self.rows, self.count, self._stack = rows, len(view), frame_stack
        shape = (rows, self.count)
        self.arrays = {
            "view": np.zeros((rows, *view.shape), view.dtype),
            "action": np.zeros((rows, *action.shape), np.float32 if action.ndim > 1 else np.int32),
            "reward": np.zeros(shape, np.float32),
            "terminal": np.zeros(shape, bool),
            "fell": np.zeros(shape, bool),
            "age": np.zeros(shape, np.int32),
        }
        self._flat = {name: array.reshape(-1, *array.shape[2:]) for name, array in self.arrays.items()}
        # Rows ever added. Row r lies at r % rows.
        self.end = 0

    @property
    def start(self) -> int:
        return max(0, self.end - self.rows)

    def add(self, view: np.ndarray, action: np.ndarray, tick: Tick) -> None:
        row = self.end % self.rows
        values = (view, action, tick.rewards, tick.terminal, tick.fell, tick.ages)
        for array, value in zip(self.arrays.values(), values, strict=True):
            array[row] = value
        self.end += 1

    def recent_views(self, ticks: int) -> np.ndarray:
        return self.arrays["view"][np.arange(max(self.start, self.end - ticks), self.end) % self.rows]

    def can_sample(self, n_step: int) -> bool:
        first, end = self._starts(n_step)
        # No environment spends two ticks in a row on resets, so two rows hold a transition.
        return end - first >= 2

    def sample(self, random: np.random.Generator, shape: tuple[int, int], n_step: int, shaping: Shaping) -> Experience:
        first, end = self._starts(n_step)
        cells = random.integers(first * self.count, end * self.count, shape[0] * shape[1])
        resets = np.flatnonzero(self._take("age", cells + self.count) == 0)
        while len(resets):
            cells[resets] = random.integers(first * self.count, end * self.count, len(resets))
            resets = resets[self._take("age", cells[resets] + self.count) == 0]
        return self._transitions(cells.reshape(shape), n_step, shaping)

    def rollout(self, ticks: int, shaping: Shaping) -> Experience:
        """The newest one-step transitions, in order."""
        cells = np.arange((self.end - 1 - ticks) * self.count, (self.end - 1) * self.count)
        return self._transitions(cells.reshape(ticks, self.count), 1, shaping)

    def _starts(self, n_step: int) -> tuple[int, int]:
        """The rows whose earlier frames and later steps are all still here."""
        return (self.start + self._stack - 1 if self.start else 0), self.end - n_step

    def _take(self, name: str, cells: np.ndarray) -> np.ndarray:
        # Not mode="wrap", whose time grows with the number of laps.
        return self._flat[name].take(cells % (self.rows * self.count), axis=0)

    def _transitions(self, cells: np.ndarray, n_step: int, shaping: Shaping) -> Experience:
        last = cells + self.count
        valid = self._take("age", last) > 0
        action, reward, fell = self._take("action", last), self._reward(last, shaping), self._take("fell", last)
        discount = (~self._take("terminal", last)).astype(np.float32)
        going = valid
        for ahead in range(2, n_step + 1):
            later = cells + ahead * self.count
            going = going & (discount > 0) & (self._take("age", later) > 0)
            weight = discount * np.float32(shaping.gamma)
            reward += going * weight * self._reward(later, shaping)
            discount = np.where(going, weight * ~self._take("terminal", later), discount)
            fell |= going & self._take("fell", later)
            last = np.where(going, later, last)
        return Experience(self._features(cells), action, reward, discount, self._features(last), fell, valid)

    def _reward(self, cells: np.ndarray, shaping: Shaping) -> np.ndarray:
        reward = self._take("reward", cells)
        if shaping.fall_reward is not None:
            reward += self._take("fell", cells) * np.float32(shaping.fall_reward)
        if shaping.effort_cost:
            # A rollout holds actions as they were drawn, before they were clipped.
            reward -= np.minimum(np.abs(self._take("action", cells)), 1).sum(-1) * np.float32(shaping.effort_cost)
        return (np.clip(reward, -1, 1) if shaping.clip else reward) * np.float32(shaping.scale)

    def _features(self, cells: np.ndarray) -> np.ndarray:
        """As `Senses.features` was at that tick."""
        if self._stack == 1:
            return self._take("view", cells)
        back = np.arange(self._stack - 1, -1, -1)
        views = self._take("view", cells[..., None] - back * self.count)
        views[back > self._take("age", cells)[..., None]] = 0
        return views.reshape(*cells.shape, -1, views.shape[-1])

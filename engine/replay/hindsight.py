"""Hindsight experience replay (Andrychowicz et al., 2017), with goals from later in the same episode."""

from collections.abc import Callable

import numpy as np

from gymdeck.engine.host.goals import goal_leaves
from gymdeck.engine.host.specs import ObservationSpec
from gymdeck.engine.replay.buffer import VIEW, Replay

# In an array of goals, which are the cells whose achieved goal is to be the desired one: keep the real goal.
REAL = -1


class Hindsight:
    """`reward_for(achieved, desired)` is the environment's `compute_reward`, for rows of encoded goals."""

    def __init__(
        self,
        replay: Replay,
        spec: ObservationSpec,
        share: float,
        reward_for: Callable[[np.ndarray, np.ndarray], np.ndarray],
    ) -> None:
        self._replay, self._share, self._reward_for = replay, share, reward_for
        self._achieved, self._desired = (columns for _, columns in goal_leaves(spec))

    def draw(self, random: np.random.Generator, cells: np.ndarray) -> np.ndarray:
        """A goal for the transition from each cell."""
        ahead = random.integers(self._replay.steps_left(cells)) + 1
        return np.where(random.random(cells.shape) < self._share, cells + ahead * self._replay.count, REAL)

    def draw_for_sequences(self, random: np.random.Generator, cells: np.ndarray) -> np.ndarray:
        """As `draw`, for [..., time, sequence]. The steps of one episode within a sequence share their goal."""
        count, last = self._replay.count, cells[..., -1:, :]
        beyond = last + random.integers(self._replay.steps_left(last) + 1) * count
        goals = np.minimum(cells + self._replay.steps_left(cells) * count, beyond)
        return np.where(random.random(last.shape) < self._share, goals, REAL)

    def relabel(self, views: np.ndarray, goals: np.ndarray) -> None:
        """Put the goals into `views`, which have the axes of `goals` and then those of what one decision shows."""
        chosen = goals != REAL
        values = self._newest(goals[chosen])[:, self._achieved]
        views[chosen, ..., self._desired] = np.expand_dims(values, tuple(range(1, views.ndim - goals.ndim)))

    def reward_changes(self, cells: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """How much more the steps that led to `cells` pay under those goals.

        A difference keeps what the environment pays besides `compute_reward`, such as a penalty for a crash.
        """
        chosen, changes = goals != REAL, np.zeros(cells.shape, np.float32)
        if chosen.any():
            achieved = self._newest(cells[chosen])[:, self._achieved]
            new, real = self._newest(goals[chosen]), self._newest(cells[chosen] - self._replay.count)
            desired = np.concatenate([new[:, self._achieved], real[:, self._desired]])
            under_new, under_real = np.split(self._reward_for(np.concatenate([achieved, achieved]), desired), 2)
            changes[chosen] = under_new - under_real
        return changes

    def _newest(self, cells: np.ndarray) -> np.ndarray:
        return self._replay.take(VIEW, cells)[:, -1]

"""Gymnasium's goal interface: `compute_reward` for goals other than those that were played."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np

from gymdeck.engine.errors import RunError
from gymdeck.engine.host.observations import leaf_columns
from gymdeck.engine.host.specs import Leaf, ObservationSpec
from gymdeck.engine.host.wrappers import find_owner

ACHIEVED, DESIRED = "achieved_goal", "desired_goal"
_ROWS_COMPARED = 32


def goal_leaves(spec: ObservationSpec) -> list[tuple[Leaf, slice]]:
    """The achieved and the desired goal, with their columns. Empty unless both are arrays of one kind and shape."""
    found = {leaf.path: (leaf, columns) for leaf, columns in leaf_columns(spec) if leaf.kind != "image"}
    pair = [found[path] for path in ((ACHIEVED,), (DESIRED,)) if path in found]
    kinds = {(leaf.kind, leaf.shape, leaf.counts, leaf.starts, leaf.characters, leaf.words) for leaf, _ in pair}
    return pair if len(pair) == 2 and len(kinds) == 1 and not (pair[0][0].characters or pair[0][0].words) else []


class GoalRewards:
    def __init__(self, env: Any, spec: ObservationSpec) -> None:
        leaves = goal_leaves(spec)
        self._method: Any = getattr(find_owner(env, "compute_reward"), "compute_reward", None) if leaves else None
        self.offered = callable(self._method)
        if self.offered:
            self._leaf, self._dtype = leaves[0][0], env.observation_space[ACHIEVED].dtype
        # The interface asks for a method that takes batches, but many take one goal at a time.
        self._takes_batches: bool | None = None

    def __call__(self, achieved: np.ndarray, desired: np.ndarray) -> np.ndarray:
        """The rewards for rows of encoded goals. `info` is empty, because replay does not keep it."""
        if not self.offered:
            raise RunError(f"hindsight replay needs compute_reward(), and {ACHIEVED} and {DESIRED} in observations")
        achieved, desired = self._decoded(achieved), self._decoded(desired)
        if self._takes_batches is None:
            self._takes_batches = False
            some = slice(None, None, max(1, len(achieved) // _ROWS_COMPARED))
            with suppress(Exception):
                together = self._together(achieved[some], desired[some])
                singly = self._singly(achieved[some], desired[some])
                self._takes_batches = together.shape == singly.shape and np.allclose(together, singly, atol=1e-6)
        rewards = (self._together if self._takes_batches else self._singly)(achieved, desired)
        if not np.isfinite(rewards).all():
            raise RunError("compute_reward() gave NaN or an infinity")
        return rewards

    def _decoded(self, rows: np.ndarray) -> np.ndarray:
        values = np.reshape(rows, (-1, self._leaf.size)) + np.array(self._leaf.starts or 0, np.float32)
        return np.asarray(values.astype(self._dtype).reshape(-1, *self._leaf.shape))

    def _together(self, achieved: np.ndarray, desired: np.ndarray) -> np.ndarray:
        return np.asarray(self._method(achieved.copy(), desired.copy(), np.full(len(achieved), {})), np.float32)

    def _singly(self, achieved: np.ndarray, desired: np.ndarray) -> np.ndarray:
        rewards = [self._method(*goals, {}) for goals in zip(achieved.copy(), desired.copy())]
        return np.array(rewards, np.float32).reshape(len(achieved))

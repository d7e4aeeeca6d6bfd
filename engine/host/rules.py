"""Playing a baseline: the user's function chooses each action, beside the environment and from its own observations."""

from __future__ import annotations

from typing import Any

import numpy as np

from gymdeck.engine.errors import RunError
from gymdeck.engine.host.actions import nest
from gymdeck.engine.host.masks import MaskReader
from gymdeck.engine.host.parameters import takes
from gymdeck.engine.host.spaces import read_actions
from gymdeck.engine.host.specs import ActionPart
from gymdeck.engine.host.user_env import UserEnv


class RuledEnv(UserEnv):
    """Ignores the actions that it is sent. A `rule` that is a class gets a new instance for each episode."""

    def __init__(self, rule: Any, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._rule, self._spec, self._masks = rule, read_actions(self.action_space), MaskReader(self.env)
        self._plain_step, self.step = self.step, self._step
        # The last action, as `ActionSpec` describes an agent's.
        self.chosen: Any = None

    def reset(self, *, seed: int) -> Any:
        self._latest = outcome = super().reset(seed=seed)
        self._act = self._rule() if isinstance(self._rule, type) else self._rule
        self._wanted = [name for name in ("mask", "info", "env") if takes(self._act, name, among_keywords=False)]
        return outcome

    def _step(self, _: Any) -> Any:
        observation, info = self._latest[0], self._latest[-1]
        offered = {"info": info, "env": self.unwrapped}
        if "mask" in self._wanted:
            offered["mask"] = self._masks.read(observation, info)
        action = self._act(observation, **{name: offered[name] for name in self._wanted})
        self._latest = self._plain_step(self._fitted(action))
        return self._latest

    def _fitted(self, action: Any) -> Any:
        """With the types that an agent's action has, and continuous values clipped to their bounds as its are."""
        parts = self._spec.parts
        values, choices, shares = [], [], []
        for part in parts:
            numbers = _numbers_of(action, part)
            if part.counts:
                indexes = numbers - part.starts
                if not ((indexes == np.rint(indexes)) & (indexes >= 0) & (indexes < part.counts)).all():
                    raise RunError(f"the baseline chose {action!r:.80}, which is not in {self.action_space!s:.200}")
                choices += indexes.astype(int).tolist()
            else:
                numbers, half = np.clip(numbers, part.low, part.high), np.subtract(part.high, part.low) / 2
                numbers = np.rint(numbers) if np.dtype(part.dtype).kind in "iub" else numbers
                shares += ((numbers - part.low - half) / np.where(half, half, 1)).tolist()
            single = part.counts and not part.shape
            values.append(int(numbers[0]) if single else numbers.astype(part.dtype).reshape(part.shape))
        self.chosen = choices[0] if self._spec.discrete else choices + shares
        return nest(parts, values)


def _numbers_of(action: Any, part: ActionPart) -> np.ndarray:
    try:
        value = action
        for key in part.path:
            value = value[key]
        numbers = np.asarray(value)
    except (LookupError, TypeError, ValueError):
        numbers = np.asarray(None)
    if numbers.dtype.kind not in "biuf" or numbers.size != part.size or np.isnan(numbers).any():
        wanted = "one number" if part.size == 1 else f"{part.size} numbers"
        raise RunError(f"the baseline returned {action!r:.80}, but {part.name} must be {wanted}")
    return numbers.astype(float).ravel()

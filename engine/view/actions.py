"""Actions as the live view shows them."""

from typing import Any

import numpy as np

from gymdeck.engine.envs.layout import ActionLayout

_NAMES = {
    "BipedalWalker": ("hip", "knee", "hip", "knee"),
    "PendulumEnv": ("torque",),
    "CartPoleEnv": ("left", "right"),
    "MountainCarEnv": ("left", "coast", "right"),
    "LunarLander": ("idle", "left", "main", "right"),
    "FrozenLakeEnv": ("left", "down", "right", "up"),
    "CliffWalkingEnv": ("up", "right", "down", "left"),
    "TaxiEnv": ("south", "north", "east", "west", "pick up", "drop off"),
}
_MOST_SHOWN = 24


def show_action(env: Any, layout: ActionLayout, action: Any) -> list[tuple[str, float]]:
    """What `Frame.actions` holds, for the unwrapped environment."""
    count = layout.count or layout.size
    known = env.metadata.get("action_names") or _NAMES.get(type(env).__name__, ())
    names = [str(name).lower() for name in known] if len(known) == count else [str(index) for index in range(count)]
    if layout.discrete:
        chosen = -1 if action is None else int(action) - layout.start
        shown = range(count) if count <= _MOST_SHOWN else [max(chosen, 0)]
        return [(names[index], float(index == chosen)) for index in shown]
    low, high = np.array(layout.low), np.array(layout.high)
    values = np.zeros(count) if action is None else (2 * np.ravel(action) - low - high) / np.maximum(high - low, 1e-9)
    return list(zip(names, np.nan_to_num(values).tolist(), strict=True))[:_MOST_SHOWN]

"""Actions as the live view shows them."""

from typing import Any

import numpy as np

from gymdeck.engine.envs.hosts import Facts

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


def show_action(facts: Facts, action: Any) -> list[tuple[str, float]]:
    """What `Frame.actions` holds, for an action in the agent's terms."""
    env_spec = facts.actions
    count = env_spec.count or env_spec.size
    known = facts.action_names or _NAMES.get(facts.kind, ())
    names = [str(name).lower() for name in known] if len(known) == count else [str(index) for index in range(count)]
    if env_spec.discrete:
        chosen = -1 if action is None else int(action)
        shown = range(count) if count <= _MOST_SHOWN else [max(chosen, 0)]
        return [(names[index], float(index == chosen)) for index in shown]
    values = np.zeros(count) if action is None else np.clip(action, -1, 1)
    return list(zip(names, np.nan_to_num(values).tolist(), strict=True))[:_MOST_SHOWN]

"""Actions as the live view shows them."""

from typing import Any

import numpy as np

from gymdeck.engine.envs.hosts import Facts
from gymdeck.engine.tasks.catalog import action_names

_MOST_SHOWN = 24


def show_action(facts: Facts, action: Any) -> list[tuple[str, float]]:
    """What `Frame.actions` holds, for an action in the agent's terms."""
    env_spec = facts.actions
    count = env_spec.count or env_spec.size
    known = facts.action_names or action_names(facts.kind)
    names = [str(name).lower() for name in known] if len(known) == count else [str(index) for index in range(count)]
    if env_spec.discrete:
        chosen = -1 if action is None else int(action)
        shown = range(count) if count <= _MOST_SHOWN else [max(chosen, 0)]
        return [(names[index], float(index == chosen)) for index in shown]
    values = np.zeros(count) if action is None else np.clip(action, -1, 1)
    return list(zip(names, np.nan_to_num(values).tolist(), strict=True))[:_MOST_SHOWN]

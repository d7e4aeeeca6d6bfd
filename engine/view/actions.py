"""Actions as the live view shows them."""

from typing import Any

import numpy as np

from gymdeck.engine.envs.hosts import Facts
from gymdeck.engine.host.actions import part_columns
from gymdeck.engine.host.specs import ActionSpec
from gymdeck.engine.tasks.catalog import action_names

_MOST_SHOWN = 24


def show_action(facts: Facts, spec: ActionSpec, action: Any) -> list[tuple[str, float]]:
    """What `Frame.actions` holds, for an action in the agent's terms."""
    known = [str(name).lower() for name in facts.action_names or action_names(facts.kind)]
    if is_one_choice(spec):
        chosen = -1 if action is None else int(action)
        shown = range(spec.count) if spec.count <= _MOST_SHOWN else [max(chosen, 0)]
        return [(known[index] if len(known) == spec.count else str(index), float(index == chosen)) for index in shown]
    values = np.zeros(len(spec.counts) + spec.size)
    if action is not None:
        values[:] = np.unravel_index(action, spec.counts) if spec.discrete else np.nan_to_num(action)
    shown_values = []
    for part, columns in zip(spec.parts, part_columns(spec), strict=True):
        for place, value in enumerate(values[columns][:_MOST_SHOWN].tolist()):
            name = ".".join(map(str, (*part.path, *([place] if part.size > 1 or not part.path else []))))
            if part.counts:
                shown_values.append(
                    (f"{name}={int(value) + part.starts[place]}", value / max(1, part.counts[place] - 1))
                )
            else:
                shown_values.append(
                    (known[place] if len(known) == len(values) == part.size else name, min(max(value, -1), 1))
                )
    return shown_values[:_MOST_SHOWN]


def is_one_choice(spec: ActionSpec) -> bool:
    return len(spec.counts) == 1 and not spec.size

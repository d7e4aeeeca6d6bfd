"""Decoding an agent's actions into the environment's own."""

from __future__ import annotations

from typing import Any, Sequence

import numpy as np

from gymdeck.engine.host.specs import ActionPart, ActionSpec


class ActionDecoder:
    def __init__(self, spec: ActionSpec) -> None:
        self._spec, self._columns = spec, part_columns(spec)
        self._scalers = [None if part.counts else _Scaler(part) for part in spec.parts]
        first = spec.parts[0]
        self._bare = not first.path
        self._start = first.starts[0] if self._bare and first.counts and not first.shape else None

    def __call__(self, actions: np.ndarray) -> list[Any]:
        """A batch of the agent's actions as a list of the environment's."""
        spec = self._spec
        if self._start is not None:
            return [action + self._start for action in actions.tolist()]
        if spec.discrete:
            actions = np.stack(np.unravel_index(actions, spec.counts), -1)
        values = []
        for part, columns, scale in zip(spec.parts, self._columns, self._scalers):
            batch = scale(actions[:, columns]) if scale else actions[:, columns].astype(np.int64) + part.starts
            if part.counts and not part.shape:
                values.append(batch[:, 0].tolist())
            else:
                values.append([row.reshape(part.shape) for row in batch.astype(part.dtype, copy=False)])
        return values[0] if self._bare else [nest(spec.parts, each) for each in zip(*values)]


class _Scaler:
    """From −1 … 1 to a Box's bounds."""

    def __init__(self, part: ActionPart) -> None:
        self._low, self._high = np.array(part.low), np.array(part.high)
        self._middle, self._half = (self._high + self._low) / 2, (self._high - self._low) / 2
        self._whole = np.dtype(part.dtype).kind in "iub"
        self._plain = part.dtype == "float32" and set(part.low) == {-1} and set(part.high) == {1}

    def __call__(self, actions: np.ndarray) -> np.ndarray:
        if self._plain:
            return np.asarray(np.minimum(np.maximum(actions, -1), 1))
        scaled = np.clip(self._middle + actions * self._half, self._low, self._high)
        return np.asarray(np.rint(scaled) if self._whole else scaled)


def part_columns(spec: ActionSpec) -> list[slice]:
    """Where each part lies in an action's vector."""
    columns, starts = [], {True: 0, False: len(spec.counts)}
    for part in spec.parts:
        start = starts[bool(part.counts)]
        columns.append(slice(start, start + part.size))
        starts[bool(part.counts)] += part.size
    return columns


def nest(parts: Sequence[ActionPart], values: Sequence[Any], depth: int = 0) -> Any:
    """The parts' values in the dictionaries and tuples that their paths describe."""
    if len(parts[0].path) == depth:
        return values[0]
    groups: dict[Any, tuple[list[ActionPart], list[Any]]] = {}
    for part, value in zip(parts, values):
        own_parts, own_values = groups.setdefault(part.path[depth], ([], []))
        own_parts.append(part)
        own_values.append(value)
    nested = {key: nest(*group, depth + 1) for key, group in groups.items()}
    return nested if parts[0].containers[depth] == "d" else tuple(nested.values())


def copy_action(action: Any) -> Any:
    if type(action) is np.ndarray:
        return action.copy()
    if type(action) is dict:
        return {key: copy_action(value) for key, value in action.items()}
    return tuple(map(copy_action, action)) if type(action) is tuple else action

"""Reading the wrappers that a user put around an environment, and taking off those whose job is gymdeck's."""

from __future__ import annotations

from typing import Any

import numpy as np

from gymdeck.engine.host.spaces import is_a

# For each running normaliser: the method of the wrappers that often clip its output.
_NORMALISERS = {"NormalizeObservation": "observation", "NormalizeReward": "reward"}
_CLIPPERS = ("TransformObservation", "TransformReward", "ClipReward")


def layers(env: Any) -> list[Any]:
    """The wrappers from the outside in, and then the environment itself."""
    found = [env]
    while is_a(found[-1], "Wrapper"):
        found.append(found[-1].env)
    return found


def find_owner(env: Any, name: str) -> Any:
    """The outermost layer that has such an attribute, or None. Gymnasium's wrappers do not pass attributes on."""
    return next((layer for layer in layers(env) if hasattr(type(layer), name) or name in vars(layer)), None)


def from_library(thing: Any) -> bool:
    return type(thing).__module__.partition(".")[0] in ("gym", "gymnasium")


def without_normalisers(env: Any) -> tuple[Any, list[str]]:
    """Running statistics differ in each copy and start afresh in evaluation, and they change the reported return.

    gymdeck normalises observations itself, and stores that with the policy. Also returns the names taken off.
    """
    kept: list[Any] = []
    removed: list[str] = []
    for layer in reversed(layers(env)):
        name = type(layer).__name__
        # One whose statistics are frozen is a fixed part of the task.
        normalises = name in _NORMALISERS and getattr(layer, "update_running_mean", True)
        clips = name in _CLIPPERS and any(_only_clips(layer, _NORMALISERS.get(each, "")) for each in removed)
        if from_library(layer) and (normalises or clips):
            removed.append(name)
        else:
            if kept:
                layer.env = kept[-1]
            kept.append(layer)
    return kept[-1], removed


def action_space(env: Any) -> Any:
    """ClipAction declares unbounded actions. The bounds that it clips to are those to act within."""
    space = env.action_space
    for layer in layers(env):
        if is_a(layer, "ClipAction") and layer.action_space == space:
            return layer.env.action_space
    return space


def time_limit(env: Any) -> int | None:
    return min((int(layer._max_episode_steps) for layer in _time_limits(env)), default=None)


def allow_steps(env: Any, steps: int) -> None:
    """Keep a TimeLimit from ending episodes before the limit that the run asks for."""
    for layer in _time_limits(env):
        own = vars(layer).setdefault("_own_limit", layer._max_episode_steps)
        layer._max_episode_steps = max(own, steps)


def _time_limits(env: Any) -> list[Any]:
    return [layer for layer in layers(env) if is_a(layer, "TimeLimit") and getattr(layer, "_max_episode_steps", None)]


def _only_clips(layer: Any, method: str) -> bool:
    if not hasattr(type(layer), method):
        return False
    shape = layer.observation_space.shape if method == "observation" else ()
    try:
        small, large = (getattr(layer, method)(np.full(shape, value, np.float32)[()]) for value in (0.5, 1e9))
        return np.shape(small) == shape and bool(np.all(small == 0.5) and np.all(large < 1e9))
    except Exception:
        return False

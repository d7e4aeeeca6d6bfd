"""Reading Gymnasium spaces into a layout, and refusing those that cannot work."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces
from msgspec.structs import replace

from gymdeck.engine.config.agents import split_reference
from gymdeck.engine.config.sections.env import EnvSettings
from gymdeck.engine.envs.catalog import game_system
from gymdeck.engine.envs.layout import ActionLayout, Choice, Image, Layout, Leaf, ObservationLayout
from gymdeck.engine.envs.make import Env, registered_spec
from gymdeck.engine.errors import InputError

DEFAULT_EPISODE_STEPS = 10_000
MAX_VALUES = 10**7
_SMALLEST_IMAGE, _LARGEST_IMAGE = 16, 128
# People write the largest float32 to mean "no bound".
_UNBOUNDED = 1e30


def read_layout(env: Env, settings: EnvSettings) -> Layout:
    for name in ("observation_space", "action_space"):
        if not isinstance(getattr(env, name, None), spaces.Space):
            raise InputError(f"The environment must set self.{name} to one of gymnasium.spaces in __init__.")
    registered = not (split_reference(settings.id) or game_system(settings.id))
    spec = registered_spec(settings.id) if registered else env.spec
    own_limit = (registered and settings.kwargs.get("max_episode_steps")) or (spec and spec.max_episode_steps)
    return Layout(
        read_observations(env.observation_space, settings),
        read_actions(env.action_space),
        settings.max_episode_steps or own_limit or DEFAULT_EPISODE_STEPS,
        # Keyword arguments may make it another task.
        float(spec.reward_threshold) if spec and spec.reward_threshold is not None and not settings.kwargs else None,
    )


def read_observations(space: spaces.Space[Any], settings: EnvSettings) -> ObservationLayout:
    found = list(_leaves(space, ()))
    images = [(leaf, image) for leaf, part in found if (image := _as_image(part, settings))]
    chosen, image = max(images, key=lambda pair: pair[0].size, default=(None, None))
    leaves = [replace(leaf, kind="image") if leaf is chosen else leaf for leaf, _ in found if leaf.size]
    leaves.sort(key=lambda leaf: ("image", "box", "discrete").index(leaf.kind))
    layout = ObservationLayout(tuple(leaves), image)
    if not 0 < layout.size + sum(layout.counts) <= MAX_VALUES:
        raise InputError(f"An observation must have 1 to {MAX_VALUES:,} values, counting each Discrete one-hot.")
    return layout


def read_actions(space: spaces.Space[Any]) -> ActionLayout:
    if isinstance(space, spaces.Discrete):
        return ActionLayout(str(space.dtype), count=int(space.n), start=int(space.start))
    if not isinstance(space, spaces.Box) or not space.low.size:
        raise InputError(
            f"Actions must be Discrete or a bounded Box, not {space}. "
            "Offer one of those, and turn it into your own action at the top of step()."
        )
    low, high = (bound.astype(float).ravel() for bound in (space.low, space.high))
    if not space.is_bounded() or max(-low.min(), high.max()) > _UNBOUNDED:
        raise InputError("The action space has no bounds. Give its Box a finite low and high.")
    return ActionLayout(str(space.dtype), shape=space.shape, low=tuple(low.tolist()), high=tuple(high.tolist()))


def _leaves(space: spaces.Space[Any], path: tuple[Any, ...]) -> Iterator[tuple[Leaf, spaces.Space[Any]]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces):
            yield from _leaves(part, (*path, key))
    elif isinstance(space, spaces.OneOf):
        yield from _leaves(spaces.Discrete(len(space.spaces)), (*path, 0))
        for index, part in enumerate(space.spaces):
            yield from _leaves(part, (*path, Choice(index)))
    else:
        yield _leaf(space, path), space


def _leaf(space: spaces.Space[Any], path: tuple[Any, ...]) -> Leaf:
    if isinstance(space, spaces.Box):
        return Leaf(path, "box", space.shape, low=_bounds(space.low), high=_bounds(space.high))
    if isinstance(space, spaces.MultiBinary):
        return Leaf(path, "box", space.shape, low=_bounds(np.zeros(space.shape)), high=_bounds(np.ones(space.shape)))
    if isinstance(space, spaces.Discrete):
        return Leaf(path, "discrete", (), (int(space.n),), (int(space.start),))
    if isinstance(space, spaces.MultiDiscrete):
        counts, starts = (tuple(array.ravel().tolist()) for array in (space.nvec, space.start))
        return Leaf(path, "discrete", space.shape, counts, starts)
    if isinstance(space, spaces.Text):
        characters, length = "".join(sorted(space.character_set)), space.max_length
        return Leaf(path, "discrete", (length,), (len(characters) + 1,) * length, (0,) * length, characters)
    raise InputError(
        f"{Leaf(path, 'box', ()).name} is a {type(space).__name__}, which has no fixed size. "
        "Pad it to a Box of the largest size."
    )


def _bounds(bound: np.ndarray) -> tuple[float | None, ...]:
    if bound.size > 64:
        return ()
    return tuple(value if abs(value) < _UNBOUNDED else None for value in bound.astype(float).ravel().tolist())


def _as_image(space: spaces.Space[Any], settings: EnvSettings) -> Image | None:
    """Bytes in two or three dimensions are an image, and so are three dimensions of floats up to 1 or 255."""
    if not isinstance(space, spaces.Box) or len(space.shape) not in (2, 3) or not space.low.size:
        return None
    top, whole = float(space.high.max()), space.low.dtype.kind in "iub"
    if space.low.min() < 0 or not (0 < top <= 255 if whole else top in (1, 255) and len(space.shape) == 3):
        return None
    channels_first = len(space.shape) == 3 and space.shape[0] < space.shape[2]
    height, width, channels = (*space.shape[1:], space.shape[0]) if channels_first else (*space.shape, 1)[:3]
    if min(height, width) < _SMALLEST_IMAGE:
        return None
    shrink = min(settings.image_shrink or math.ceil(max(height, width) / _LARGEST_IMAGE), height, width)
    grey = settings.grey and channels > 1
    return Image(height // shrink, width // shrink, 1 if grey else channels, channels_first, 255 // top, shrink, grey)

"""Reading the spaces of Gymnasium or gym into specs, and refusing those that cannot work."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, Iterator

import numpy as np

from gymdeck.engine.errors import InputError
from gymdeck.engine.host.specs import ActionPart, ActionSpec, Choice, Image, Leaf, ObservationSpec

MAX_VALUES, MAX_ACTION_VALUES = 10**7, 10**6
_SMALLEST_IMAGE, _LARGEST_IMAGE = 16, 128
_WORD_BUCKETS = 128
# People write the largest float32 to mean "no bound".
_UNBOUNDED = 1e30


def is_a(thing: Any, *names: str) -> bool:
    """`isinstance` by the names of classes, which Gymnasium's versions and gym have in common."""
    return any(ancestor.__name__ in names for ancestor in type(thing).__mro__)


def read_observations(space: Any, image_shrink: int = 0, grey: bool = False) -> ObservationSpec:
    found = list(_leaves(space, ()))
    images = [(leaf, image) for leaf, part in found if (image := _as_image(part, image_shrink, grey))]
    chosen, image = max(images, key=lambda pair: pair[0].size, default=(None, None))
    leaves = [replace(leaf, kind="image") if leaf is chosen else leaf for leaf, _ in found if leaf.size]
    leaves.sort(key=lambda leaf: ("image", "box", "discrete").index(leaf.kind))
    spec = ObservationSpec(tuple(leaves), image)
    if not 0 < spec.size + sum(spec.counts) <= MAX_VALUES:
        raise InputError(f"An observation must have 1 to {MAX_VALUES:,} values, counting each Discrete one-hot.")
    return spec


def read_actions(space: Any) -> ActionSpec:
    spec = ActionSpec(tuple(_action_parts(space, (), "")))
    if spec.width > MAX_ACTION_VALUES:
        raise InputError(f"An action may have up to {MAX_ACTION_VALUES:,} values, counting each choice one-hot.")
    return spec


def _action_parts(space: Any, path: tuple[Any, ...], containers: str) -> Iterator[ActionPart]:
    place = ActionPart("", path=path, containers=containers)
    if is_a(space, "Dict", "Tuple") and len(space.spaces):
        kind = "d" if is_a(space, "Dict") else "t"
        for key, part in space.spaces.items() if kind == "d" else enumerate(space.spaces):
            if type(key) not in (str, int):
                raise InputError(f"The keys of {place.name} must be text or whole numbers, not {key!r}.")
            yield from _action_parts(part, (*path, key), containers + kind)
        return
    if not is_a(space, "Discrete", "MultiDiscrete", "MultiBinary", "Box") or not math.prod(_shape(space)):
        raise InputError(
            f"{place.name} is {space}. It must be Discrete, MultiDiscrete, MultiBinary, a bounded Box, "
            "or a Dict or Tuple of those, and not empty."
        )
    part = replace(place, dtype=str(space.dtype), shape=_shape(space))
    if is_a(space, "MultiBinary"):
        yield replace(part, counts=(2,) * part.size, starts=(0,) * part.size)
    elif is_a(space, "Box"):
        low, high = (bound.astype(float).ravel() for bound in (space.low, space.high))
        if not space.is_bounded() or max(-low.min(), high.max()) > _UNBOUNDED:
            name = part.name if path else "The action space"
            raise InputError(f"{name} has no bounds. Give its Box a finite low and high.")
        yield replace(part, low=tuple(low.tolist()), high=tuple(high.tolist()))
    else:
        leaf = _leaf(space, path)
        yield replace(part, counts=leaf.counts, starts=leaf.starts)


def _leaves(space: Any, path: tuple[Any, ...]) -> Iterator[tuple[Leaf, Any]]:
    if is_a(space, "Dict", "Tuple"):
        for key, part in space.spaces.items() if is_a(space, "Dict") else enumerate(space.spaces):
            yield from _leaves(part, (*path, key))
    elif is_a(space, "OneOf"):
        yield Leaf((*path, 0), "discrete", (), (len(space.spaces),), (0,)), None
        for index, part in enumerate(space.spaces):
            yield from _leaves(part, (*path, Choice(index)))
    # MiniGrid's mission tells the agent nothing if it has no placeholders to fill.
    elif type(space).__name__ != "MissionSpace" or space.ordered_placeholders:
        yield _leaf(space, path), space


def _leaf(space: Any, path: tuple[Any, ...]) -> Leaf:
    if is_a(space, "Box"):
        return Leaf(
            path,
            "box",
            _shape(space),
            low=_bounds(space.low),
            high=_bounds(space.high),
            whole=space.low.dtype.kind in "iub",
        )
    if is_a(space, "MultiBinary"):
        return Leaf(
            path,
            "box",
            _shape(space),
            low=_bounds(np.zeros(space.shape)),
            high=_bounds(np.ones(space.shape)),
            whole=True,
        )
    if is_a(space, "Discrete"):
        return Leaf(path, "discrete", (), (int(space.n),), (int(getattr(space, "start", 0)),))
    if is_a(space, "MultiDiscrete"):
        first = getattr(space, "start", 0 * space.nvec)
        counts, starts = (tuple(array.ravel().tolist()) for array in (space.nvec, first))
        return Leaf(path, "discrete", _shape(space), counts, starts)
    if is_a(space, "Text"):
        characters, length = "".join(sorted(space.character_set)), int(space.max_length)
        return Leaf(path, "discrete", (length,), (len(characters) + 1,) * length, (0,) * length, characters)
    if is_a(space, "MissionSpace"):
        return Leaf(path, "box", (_WORD_BUCKETS,), words=True)
    raise InputError(
        f"{Leaf(path, 'box', ()).name} is a {type(space).__name__}, which has no fixed size. "
        "Pad it to a Box of the largest size."
    )


def _shape(space: Any) -> tuple[int, ...]:
    return tuple(map(int, space.shape))


def _bounds(bound: np.ndarray) -> tuple[float | None, ...]:
    if bound.size > 64:
        return ()
    return tuple(value if abs(value) < _UNBOUNDED else None for value in bound.astype(float).ravel().tolist())


def _as_image(space: Any, image_shrink: int, grey: bool) -> Image | None:
    """Bytes in two or three dimensions are an image, and so are three dimensions of floats up to 1 or 255."""
    if not is_a(space, "Box") or len(space.shape) not in (2, 3) or not space.low.size:
        return None
    top, whole = float(space.high.max()), space.low.dtype.kind in "iub"
    if space.low.min() < 0 or not (0 < top <= 255 if whole else top in (1, 255) and len(space.shape) == 3):
        return None
    shape = _shape(space)
    channels_first = len(shape) == 3 and shape[0] < shape[2]
    height, width, channels = (*shape[1:], shape[0]) if channels_first else (*shape, 1)[:3]
    if min(height, width) < _SMALLEST_IMAGE:
        return None
    shrink = min(image_shrink or math.ceil(max(height, width) / _LARGEST_IMAGE), height, width)
    grey = grey and channels > 1
    return Image(height // shrink, width // shrink, 1 if grey else channels, channels_first, 255 // top, shrink, grey)

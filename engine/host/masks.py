"""Action masks: finding them in an environment, and encoding them as flags for an agent's choices."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Mapping
from typing import Any, Callable, Iterator

import numpy as np

from gymdeck.engine.errors import RunError
from gymdeck.engine.host.observations import Encoded
from gymdeck.engine.host.parameters import parameters_of
from gymdeck.engine.host.specs import ActionPart, ActionSpec
from gymdeck.engine.host.wrappers import find_owner

# The usual spelling in `info` and in observations, and the usual one of a method. Each is taken in either place.
KEYS = ("action_mask", "action_masks")
# From an observation and its info to the mask.
_Source = Callable[[Any, Any], Any]


class MaskError(RunError):
    pass


class MaskReader:
    """Takes masks from the first place in which the environment's first reset offers one."""

    def __init__(self, env: Any) -> None:
        self._env = env
        # Names that place. Empty for an environment without masks, and None before its first reset.
        self.source: str | None = None
        self._read: _Source = lambda observation, info: None

    def find(self, observation: Any, info: Any) -> str:
        if self.source is None:
            source, self._read = next(self._sources(observation, info), ("", self._read))
            self.source = source
        return self.source

    def read(self, observation: Any, info: Any) -> Any:
        self.find(observation, info)
        return self._read(observation, info)

    def _sources(self, observation: Any, info: Any) -> Iterator[tuple[str, _Source]]:
        yield from self._attribute("action_masks")
        for key in (key for key in KEYS if key in info):
            yield f'info["{key}"]', functools.partial(_entry, key)
        if isinstance(observation, Mapping):
            yield from ((f'observation["{key}"]', _within) for key in KEYS if key in observation)
        yield from self._attribute("action_mask")

    def _attribute(self, name: str) -> Iterator[tuple[str, _Source]]:
        """A method that needs no arguments, a property, or an array that the environment keeps up to date."""
        owner = find_owner(self._env, name)
        value = getattr(owner, name, None)
        if not callable(value):
            yield from [] if value is None else [(f"self.{name}", lambda *_: getattr(owner, name))]
        elif all(_is_optional(each) for each in parameters_of(value).values()):
            yield f"{name}()", lambda *_: value()


def mask_within(observation: Any) -> Any:
    return (
        next((observation[key] for key in KEYS if key in observation), None)
        if isinstance(observation, Mapping)
        else None
    )


def _within(observation: Any, _: Any) -> Any:
    return mask_within(observation)


def _entry(key: str, _: Any, info: Any) -> Any:
    return info.get(key)


def _is_optional(parameter: inspect.Parameter) -> bool:
    return parameter.default is not parameter.empty or parameter.kind in (
        parameter.VAR_POSITIONAL,
        parameter.VAR_KEYWORD,
    )


class MaskEncoder:
    def __init__(self, spec: ActionSpec) -> None:
        self._spec = spec
        self._starts = np.cumsum((0, *spec.counts[:-1]))

    def __call__(self, mask: Any) -> np.ndarray:
        """The flags of `spec.choices`, end to end. Raises MaskError unless each choice has a legal option."""
        if type(mask) is Encoded:
            return mask.row
        if mask is None:
            raise MaskError("the action mask is missing")
        if callable(mask):
            raise MaskError("the action mask is a function. Call it, and pass what it returns")
        flags = self._flags(mask)
        open_choices = np.logical_or.reduceat(flags, self._starts)
        if not open_choices.all():
            raise MaskError(f"the action mask allows nothing{self._which(int(open_choices.argmin()))}")
        if self._spec.joint:
            return np.ravel(functools.reduce(np.logical_and.outer, np.split(flags, self._starts[1:])))
        return flags

    def allows(self, flags: np.ndarray, action: Any) -> bool:
        if self._spec.discrete:
            return bool(flags[action])
        return bool(flags[self._starts + np.asarray(action[: len(self._starts)], int)].all())

    def _flags(self, mask: Any) -> np.ndarray:
        parts = self._spec.parts
        by_part = isinstance(mask, Mapping) or (
            isinstance(mask, (tuple, list)) and parts[0].containers[:1] == "t" and any(map(_is_a_part, mask))
        )
        if not by_part:
            if parts[0].containers[:1] == "d" and sum(bool(part.counts) for part in parts) > 1 and _groups(mask)[1:]:
                raise MaskError("the action mask is a list of parts, but the actions are a Dict. Give a dictionary")
            return _as_flags(mask, self._spec.counts, "the action mask")
        if isinstance(mask, Mapping) and (unknown := set(mask) - {key for part in parts for key in part.path[:1]}):
            raise MaskError(f"the action mask has the key {unknown.pop()!r}, which the action space lacks")
        return np.concatenate([_part_flags(mask, part) for part in parts if part.counts])

    def _which(self, choice: int) -> str:
        names = [
            part.name + "".join(f"[{place}]" for place in index)
            for part in self._spec.parts
            if part.counts
            for index in np.ndindex(*part.shape)
        ]
        return f" for {names[choice]}" if self._spec.parts[0].path or len(names) > 1 else ""


def _is_a_part(value: Any) -> bool:
    return value is None or isinstance(value, (Mapping, tuple, list)) or np.ndim(value) > 0


def _part_flags(mask: Any, part: ActionPart) -> np.ndarray:
    """A part that the mask leaves out, or gives None for, is all legal."""
    for key in part.path:
        try:
            mask = mask.get(key) if isinstance(mask, Mapping) else mask[key]
        except (LookupError, TypeError):
            raise MaskError(f"the action mask has no entry for {part.name}") from None
        if mask is None:
            return np.ones(sum(part.counts), bool)
    return _as_flags(mask, part.counts, f"the mask of {part.name}")


def _as_flags(mask: Any, counts: tuple[int, ...], name: str) -> np.ndarray:
    groups, size = _groups(mask), sum(counts)
    values, lengths = groups[0] if len(groups) == 1 else np.concatenate(groups), tuple(map(len, groups))
    if values.size != size:
        raise MaskError(f"{name} has {values.size} values, but needs {size}: one for each option of each choice")
    # One choice may have its flags in any shape, such as a board's.
    if len(groups) > 1 and len(counts) > 1 and lengths != counts:
        raise MaskError(
            f"{name} has rows of {list(lengths[:8])} flags, but the choices have {list(counts[:8])} options"
        )
    if values.dtype == bool:
        return values
    if values.dtype.kind not in "iuf" or not ((values == 0) | (values == 1)).all():
        raise MaskError(f"{name} must hold only True and False, or 1 and 0")
    return values.astype(bool)


def _groups(mask: Any) -> list[np.ndarray]:
    """Its innermost rows. Choices with different numbers of options make a ragged list."""
    if isinstance(mask, (tuple, list)) and mask and _is_a_part(mask[0]):
        groups = [group for each in mask for group in _groups(each)]
        return groups if any(len(group) != 1 for group in groups) else [np.concatenate(groups)]
    array = np.atleast_1d(np.squeeze(mask))
    return list(array.reshape(-1, array.shape[-1])) if array.ndim > 1 and array.size else [array.ravel()]

"""Action masks: finding them in an environment, and encoding them as flags for an agent's choices."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from gymdeck.engine.errors import RunError
from gymdeck.engine.host.observations import Encoded
from gymdeck.engine.host.specs import ActionPart, ActionSpec
from gymdeck.engine.host.wrappers import find_method

KEY = "action_mask"
METHOD, INFO, OBSERVATION = "action_masks()", f'info["{KEY}"]', f'observation["{KEY}"]'


class MaskError(RunError):
    pass


class MaskReader:
    """Takes masks from the first of the three conventions that the environment's first reset offers."""

    def __init__(self, env: Any) -> None:
        self._method = find_method(env, "action_masks")
        # Empty for an environment without masks, and None before its first reset.
        self.source: str | None = None

    def find(self, observation: Any, info: Any) -> str:
        if self.source is None:
            offers = {METHOD: self._method, INFO: KEY in info, OBSERVATION: mask_within(observation) is not None}
            self.source = next((source for source, offered in offers.items() if offered), "")
        return self.source

    def read(self, observation: Any, info: Any) -> Any:
        if self.find(observation, info) == METHOD:
            return self._method()
        return mask_within(observation) if self.source == OBSERVATION else info.get(KEY)


def mask_within(observation: Any) -> Any:
    return observation.get(KEY) if isinstance(observation, Mapping) else None


class MaskEncoder:
    def __init__(self, spec: ActionSpec) -> None:
        self._spec, self._total = spec, sum(spec.counts)
        self._starts = np.cumsum((0, *spec.counts[:-1]))

    def __call__(self, mask: Any) -> np.ndarray:
        """The flags of `spec.choices`, end to end. Raises MaskError unless each choice has a legal option."""
        if type(mask) is Encoded:
            return mask.row
        if mask is None:
            raise MaskError("the action mask is missing")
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
            return _as_flags(mask, self._total, "the action mask")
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
    return _as_flags(mask, sum(part.counts), f"the mask of {part.name}")


def _as_flags(mask: Any, size: int, name: str) -> np.ndarray:
    values = _flattened(mask)
    if values.size != size:
        raise MaskError(f"{name} has {values.size} values, but needs {size}: one for each option of each choice")
    if values.dtype == bool:
        return values
    if values.dtype.kind not in "iuf" or not ((values == 0) | (values == 1)).all():
        raise MaskError(f"{name} must hold only True and False, or 1 and 0")
    return values.astype(bool)


def _flattened(mask: Any) -> np.ndarray:
    """Choices with different numbers of options make a ragged list."""
    if isinstance(mask, (tuple, list)) and mask and _is_a_part(mask[0]):
        return np.concatenate([_flattened(each) for each in mask])
    return np.asarray(mask).ravel()

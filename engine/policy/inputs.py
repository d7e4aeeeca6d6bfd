"""From encoded observations to what a network takes."""

from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.host.specs import ObservationSpec
from gymdeck.engine.policy.choices import one_hot_blocks
from gymdeck.engine.policy.ops import Array, Ops

_LIMIT = np.float32(10)


class Scaling(NamedTuple):
    """Normalising, for each box value: subtract `mean`, then multiply by `scale`."""

    mean: np.ndarray
    scale: np.ndarray


class Inputs(Struct, frozen=True):
    observations: ObservationSpec
    # Observations in each input: frame_stack, times the action repeat if there is history.
    slots: int
    # raw, for tables: the encoded values as they are. Otherwise discrete values become one-hot.
    form: Literal["raw", "plain", "normalized"]

    @classmethod
    def of(cls, config: Config, env_spec: EnvironmentSpec) -> Inputs:
        env, seen = config.env, env_spec.observations
        slots = env.frame_stack * (env.action_repeat if env.history else 1)
        if not agent_info(config.agent.name).neural:
            return cls(seen, slots, "raw")
        return cls(seen, slots, "normalized" if env.normalize and seen.numbers else "plain")

    @property
    def width(self) -> int:
        """The size of one observation within the input."""
        seen = self.observations
        return seen.size if self.form == "raw" else seen.pixels + seen.numbers + sum(seen.counts)

    @property
    def size(self) -> int:
        return self.slots * self.width


class Preprocessor:
    """[batch, slots, encoded size] to [batch, inputs.size]. Pure images stay bytes."""

    def __init__(self, inputs: Inputs) -> None:
        seen = inputs.observations
        self._form, self._size = inputs.form, inputs.size
        self._pixels, self._numbers, self._counts = seen.pixels, seen.numbers, seen.counts

    def __call__(self, ops: Ops, x: Array, scaling: Scaling) -> Array:
        if self._form == "normalized" or (self._form == "plain" and self._counts):
            x, end = ops.reshape(x, (-1, x.shape[-1])), self._pixels + self._numbers
            parts = [x[..., : self._pixels]] if self._pixels else []
            if self._form == "normalized":
                parts.append(ops.clip((x[..., self._pixels : end] - scaling.mean) * scaling.scale, -_LIMIT, _LIMIT))
            elif self._numbers:
                parts.append(x[..., self._pixels : end])
            parts += one_hot_blocks(ops, x[:, end:], self._counts) if self._counts else []
            x = parts[0] if len(parts) == 1 else ops.concat(parts)
        return ops.reshape(x, (-1, self._size))

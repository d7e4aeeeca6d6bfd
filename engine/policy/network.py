"""A chain of layers whose weights are one flat vector, and what its outputs mean."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from gymdeck.engine.policy.choices import best_choices, masked
from gymdeck.engine.policy.layers import AnyLayer
from gymdeck.engine.policy.ops import Array, Ops
from gymdeck.engine.policy.recurrent import Recurrent

# squashed: means, then log deviations, of a Normal that tanh follows.  normal: the same, clipped instead.
# action: the action itself.  values, logits: one for each discrete action.  random: there are no outputs.
# parts: the logits of each of `choices`, and then as normal for any continuous values.
Head = Literal["squashed", "normal", "action", "values", "logits", "parts", "random"]
LOG_DEVIATION_RANGE = (-10.0, 2.0)


class Network(Struct, frozen=True):
    layers: tuple[AnyLayer | Recurrent, ...]
    head: Head = "values"
    choices: tuple[int, ...] = ()

    @property
    def memory(self) -> Recurrent | None:
        return self.layers[0] if self.layers and isinstance(self.layers[0], Recurrent) else None

    def initial(self, random: np.random.Generator) -> np.ndarray:
        arrays = [array.ravel() for layer in self.layers for array in layer.initial(random)]
        return np.concatenate([np.zeros(0), *arrays]).astype(np.float32)

    def unpack(self, ops: Ops, flat: Array) -> list[list[Array]]:
        """Each layer's weights."""
        shapes = [layer.shapes() for layer in self.layers]
        sizes = [math.prod(shape) for own in shapes for shape in own]
        pieces = iter(ops.split(flat, sizes) if sizes else ())
        return [[ops.reshape(next(pieces), shape) for shape in own] for own in shapes]

    def __call__(self, ops: Ops, x: Array, weights: Sequence[Sequence[Array]]) -> Array:
        for layer, own in zip(self.layers, weights, strict=True):
            x = layer(ops, x, own)
        return x

    def step(self, ops: Ops, x: Array, state: Array, weights: Sequence[Sequence[Array]]) -> tuple[Array, Array]:
        """As a call, for a network with memory. It also returns the next state, which still lacks the action."""
        assert self.memory
        x, state = self.memory.step(ops, x, state, weights[0])
        return Network(self.layers[1:])(ops, x, weights[1:]), state

    def greedy(self, ops: Ops, outputs: Array, masks: Array | None = None) -> Array:
        if self.head in ("values", "logits"):
            return ops.argmax(masked(ops, outputs, masks))
        if self.head == "action":
            return outputs
        options = sum(self.choices)
        means = outputs[:, options : (outputs.shape[1] + options) // 2]
        if self.head != "parts":
            return ops.activate(means, "tanh") if self.head == "squashed" else means
        chosen = best_choices(ops, masked(ops, outputs[:, :options], masks), self.choices)
        return ops.concat([chosen, means]) if outputs.shape[1] > options else chosen

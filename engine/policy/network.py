"""A chain of layers whose weights are one flat vector, and what its outputs mean."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from gymdeck.engine.policy.layers import AnyLayer
from gymdeck.engine.policy.ops import Array, Ops

# squashed: means, then log deviations, of a Normal that tanh follows.  normal: the same, clipped instead.
# action: the action itself.  values, logits: one for each discrete action.  random: there are no outputs.
Head = Literal["squashed", "normal", "action", "values", "logits", "random"]
LOG_DEVIATION_RANGE = (-10.0, 2.0)


class Network(Struct, frozen=True):
    layers: tuple[AnyLayer, ...]
    head: Head = "values"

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

    def greedy(self, ops: Ops, outputs: Array) -> Array:
        if self.head in ("values", "logits"):
            return ops.argmax(outputs)
        if self.head == "action":
            return outputs
        means = outputs[:, : outputs.shape[1] // 2]
        return ops.activate(means, "tanh") if self.head == "squashed" else means

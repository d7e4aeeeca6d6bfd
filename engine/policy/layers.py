"""Layers as data. Each names the shapes of its weights and computes its output with any `Ops`."""

import functools
import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from gymdeck.engine.policy.ops import Array, Ops

Shape = tuple[int, ...]


class Layer(Struct, frozen=True, tag=True):
    def shapes(self) -> list[Shape]:
        return []

    def initial(self, random: np.random.Generator) -> list[np.ndarray]:
        return [np.zeros(shape) for shape in self.shapes()]

    def __call__(self, ops: Ops, x: Array, weights: Sequence[Array]) -> Array:
        raise NotImplementedError


class Dense(Layer, frozen=True):
    inputs: int
    units: int
    activation: str = "linear"
    layer_norm: bool = False
    initializer: str = "fan-in"
    # Multiplies the starting weights.
    gain: float = 1.0

    def shapes(self) -> list[Shape]:
        return [(self.inputs, self.units), *[(self.units,)] * (3 if self.layer_norm else 1)]

    def initial(self, random: np.random.Generator) -> list[np.ndarray]:
        kernel, bias = _uniform(random, self.shapes()[0], self.initializer)
        norm = [np.ones(self.units), np.zeros(self.units)] if self.layer_norm else []
        return [kernel * self.gain, bias * self.gain, *norm]

    def __call__(self, ops: Ops, x: Array, weights: Sequence[Array]) -> Array:
        x = ops.matmul(x, weights[0]) + weights[1]
        if self.layer_norm:
            x = x - ops.mean(x)
            x = x * ops.rsqrt(ops.mean(x * x) + 1e-5) * weights[2] + weights[3]
        return ops.activate(x, self.activation)


class Convolutions(Layer, frozen=True):
    """Reads the images in a flat input, with its `slots` observations as channels, and passes on the rest.

    Each observation is an `image` of height × width × channels, followed by `extra` other numbers.
    """

    slots: int
    image: tuple[int, int, int]
    extra: int
    # Filters, kernel and stride. A kernel shrinks to fit what is left of the image.
    stages: tuple[tuple[int, int, int], ...]
    activation: str = "relu"
    initializer: str = "fan-in"
    # Whether the values are bytes, to be centred on 0.
    pixels: bool = True
    # Unless 0, each older image is replaced by this multiple of its difference from the next.
    motion: float = 0.0
    # How many of the other numbers come before the image, and whether its channels are its first axis.
    offset: int = 0
    channels_first: bool = False

    def shapes(self) -> list[Shape]:
        return [shape for kernel in self._plan()[0] for shape in (kernel, kernel[-1:])]

    @property
    def units(self) -> int:
        return self._plan()[1] + self.slots * self.extra

    def initial(self, random: np.random.Generator) -> list[np.ndarray]:
        return [array for kernel in self._plan()[0] for array in _uniform(random, kernel, self.initializer)]

    def __call__(self, ops: Ops, x: Array, weights: Sequence[Array]) -> Array:
        height, width, channels = self.image
        size, rest = math.prod(self.image), []
        if self.extra:
            x = ops.reshape(x, (-1, self.slots, size + self.extra))
            if self.offset:
                end = self.offset + size
                x = ops.concat([x[..., self.offset : end], x[..., : self.offset], x[..., end:]])
            x, others = ops.split(x, (size, self.extra))
            rest = [ops.reshape(others, (-1, self.slots * self.extra))]
        x = ops.floats(ops.reshape(x, (-1, self.slots * size)))
        if self.motion and self.slots > 1:
            x = ops.concat([(x[:, :-size] - x[:, size:]) * (self.motion / 127.5), x[:, -size:] * (1 / 127.5) - 1])
        elif self.pixels:
            x = x * (1 / 127.5) - 1
        if self.channels_first:
            x = ops.transpose(ops.reshape(x, (-1, self.slots * channels, height * width)), (0, 2, 1))
        else:
            x = ops.transpose(ops.reshape(x, (-1, self.slots, height * width, channels)), (0, 2, 1, 3))
        x = ops.reshape(x, (-1, height, width, self.slots * channels))
        for (_, _, stride), kernel, bias in zip(self.stages, weights[::2], weights[1::2], strict=True):
            x = ops.activate(ops.convolve(x, kernel, stride) + bias, self.activation)
        return ops.concat([ops.reshape(x, (-1, self._plan()[1])), *rest])

    def _plan(self) -> tuple[list[Shape], int]:
        """The kernels' shapes, and the size of the last output."""
        height, width, channels = self.image
        channels *= self.slots
        kernels: list[Shape] = []
        for filters, side, stride in self.stages:
            tall, wide = min(side, height), min(side, width)
            kernels.append((tall, wide, channels, filters))
            height, width, channels = (height - tall) // stride + 1, (width - wide) // stride + 1, filters
        return kernels, height * width * channels


class Dueling(Layer, frozen=True):
    """From a value followed by advantages, to action values."""

    def __call__(self, ops: Ops, x: Array, weights: Sequence[Array]) -> Array:
        advantages = x[:, 1:]
        return x[:, :1] + advantages - ops.mean(advantages)


class Expectation(Layer, frozen=True):
    """From each action's logits over evenly spaced returns, to action values."""

    actions: int
    atoms: int
    low: float
    high: float

    def __call__(self, ops: Ops, x: Array, weights: Sequence[Array]) -> Array:
        chances = ops.softmax(ops.reshape(x, (-1, self.actions, self.atoms)))
        return ops.sum(chances * np.linspace(self.low, self.high, self.atoms, dtype=np.float32))


class Spread(Layer, frozen=True):
    """Appends a learned log deviation, the same in every state, for each of the last `units` values."""

    units: int
    start: float = 0.0

    def shapes(self) -> list[Shape]:
        return [(self.units,)]

    def initial(self, random: np.random.Generator) -> list[np.ndarray]:
        return [np.full(self.units, self.start)]

    def __call__(self, ops: Ops, x: Array, weights: Sequence[Array]) -> Array:
        return ops.concat([x, ops.zeros_like(x[:, -self.units :]) + weights[0]])


class Lookup(Layer, frozen=True):
    """A table with a row for each combination of buckets. Input i has buckets[i] equal ones from low[i] to high[i]."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    buckets: tuple[int, ...]
    units: int

    def shapes(self) -> list[Shape]:
        return [(math.prod(self.buckets), self.units)]

    def row(self, ops: Ops, x: Array) -> Array:
        low, density, last, strides = _bucketing(self)
        return ops.sum(ops.integers(ops.clip((x - low) * density, np.float32(0), last)) * strides)

    def __call__(self, ops: Ops, x: Array, weights: Sequence[Array]) -> Array:
        return ops.rows(weights[0], self.row(ops, x))


class Graph(Layer, frozen=True):
    """The policies of a user's own agent, as TensorFlow graphs that take their weights as inputs."""

    greedy: bytes
    exploring: bytes
    weight_shapes: tuple[Shape, ...]

    def shapes(self) -> list[Shape]:
        return list(self.weight_shapes)

    def __call__(self, ops: Ops, x: Array, weights: Sequence[Array]) -> Array:
        # Imported here so that every other policy plays without TensorFlow.
        from gymdeck.engine.policy.graphs import run_graph

        if ops.random:
            return run_graph(self.exploring, x, ops.random.integers(2**62, size=2), weights)
        return run_graph(self.greedy, x, np.zeros(2, np.int64), weights)


AnyLayer = Dense | Convolutions | Dueling | Expectation | Spread | Lookup | Graph


@functools.cache
def _bucketing(lookup: Lookup) -> tuple[np.ndarray, ...]:
    low, high, buckets = (np.array(values, np.float32) for values in (lookup.low, lookup.high, lookup.buckets))
    strides = np.array([math.prod(lookup.buckets[index + 1 :]) for index in range(len(buckets))], np.int32)
    return low, buckets / (high - low), buckets - 1, strides


def _uniform(random: np.random.Generator, kernel: Shape, initializer: str) -> list[np.ndarray]:
    fan_in, units = math.prod(kernel[:-1]), kernel[-1]
    if initializer == "xavier":
        limit = math.sqrt(6 / (fan_in + math.prod(kernel[:-2]) * units))
        return [random.uniform(-limit, limit, kernel), np.zeros(units)]
    limit = fan_in**-0.5
    return [random.uniform(-limit, limit, kernel), random.uniform(-limit, limit, units)]

"""The array operations that networks are written in, here in NumPy. `tensor_ops` has them in TensorFlow.

So one definition of a network serves training, acting and export, and acting needs no TensorFlow.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# A NumPy array or a TensorFlow tensor, whichever the operations work on.
Array = Any


class Ops:
    # Set only while collecting, for layers that draw actions of their own.
    random: np.random.Generator | None = None

    def floats(self, x: Array) -> Array:
        return x.astype(np.float32, copy=False)

    def integers(self, x: Array) -> Array:
        """Rounds towards zero."""
        return x.astype(np.int32)

    def zeros_like(self, x: Array) -> Array:
        return np.zeros_like(x)

    def reshape(self, x: Array, shape: Sequence[int]) -> Array:
        return x.reshape(shape)

    def transpose(self, x: Array, axes: Sequence[int]) -> Array:
        return x.transpose(axes)

    def concat(self, parts: Sequence[Array]) -> Array:
        """Along the last axis, as are the reductions below."""
        return np.concatenate(parts, -1)

    def concat_rows(self, parts: Sequence[Array]) -> Array:
        return np.concatenate(parts)

    def where(self, condition: Array, x: Array, otherwise: Array) -> Array:
        return np.where(condition, x, otherwise)

    def split(self, x: Array, sizes: Sequence[int]) -> list[Array]:
        return list(np.split(x, np.cumsum(sizes)[:-1], -1))

    def sum(self, x: Array) -> Array:
        return x.sum(-1)

    def mean(self, x: Array) -> Array:
        """Keeps the axis."""
        return x.mean(-1, keepdims=True)

    def argmax(self, x: Array) -> Array:
        return x.argmax(-1)

    def softmax(self, x: Array) -> Array:
        weights = np.exp(x - x.max(-1, keepdims=True))
        return weights / weights.sum(-1, keepdims=True)

    def one_hot(self, x: Array, count: int) -> Array:
        return self.floats(x[..., None] == np.arange(count, dtype=np.float32))

    def rows(self, table: Array, indices: Array) -> Array:
        return table[indices]

    def clip(self, x: Array, low: Array, high: Array) -> Array:
        return np.minimum(np.maximum(x, low), high)

    def matmul(self, x: Array, kernel: Array) -> Array:
        return x @ kernel

    def convolve(self, x: Array, kernel: Array, stride: int) -> Array:
        """[batch, height, width, channels] by [height, width, channels, filters], unpadded."""
        windows = sliding_window_view(x, kernel.shape[:2], (1, 2))[:, ::stride, ::stride]
        patches = windows.transpose(0, 1, 2, 4, 5, 3).reshape(-1, kernel[..., 0].size)
        return (patches @ kernel.reshape(patches.shape[1], -1)).reshape(*windows.shape[:3], -1)

    def activate(self, x: Array, name: str) -> Array:
        if name == "relu":
            return np.maximum(x, 0)
        if name == "sigmoid":
            return 0.5 + 0.5 * np.tanh(0.5 * x)  # This form cannot overflow.
        if name == "elu":
            return np.where(x > 0, x, np.expm1(np.minimum(x, 0)))
        return np.tanh(x) if name == "tanh" else x

    def rsqrt(self, x: Array) -> Array:
        return 1 / np.sqrt(x)


NUMPY = Ops()

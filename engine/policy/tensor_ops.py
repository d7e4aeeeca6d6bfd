"""The operations of `ops`, in TensorFlow."""

import math
from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import tensorflow as tf

from gymdeck.engine.policy.ops import Array, Ops


class TensorOps(Ops):
    def __init__(self, precision: str = "float32", *, for_xla: bool = False) -> None:
        self._for_xla = for_xla
        # Only the products are lowered; weights, sums and activations stay float32.
        self._product_type = tf.as_dtype(precision)

    def floats(self, x: Array) -> Array:
        return tf.cast(x, tf.float32)

    def integers(self, x: Array) -> Array:
        return tf.cast(x, tf.int32)

    def zeros_like(self, x: Array) -> Array:
        # TensorFlow Lite folds 0 * x into a constant without rows.
        return tf.zeros_like(x)

    def reshape(self, x: Array, shape: Sequence[int]) -> Array:
        return tf.reshape(x, shape)

    def transpose(self, x: Array, axes: Sequence[int]) -> Array:
        return tf.transpose(x, axes)

    def concat(self, parts: Sequence[Array]) -> Array:
        return tf.concat(list(parts), -1)

    def concat_rows(self, parts: Sequence[Array]) -> Array:
        return tf.concat(list(parts), 0)

    def where(self, condition: Array, x: Array, otherwise: Array) -> Array:
        return tf.where(condition, x, otherwise)

    def split(self, x: Array, sizes: Sequence[int]) -> list[Array]:
        return _pieces(x, sizes) if len(x.shape) == 1 else list(tf.split(x, list(sizes), -1))

    def sum(self, x: Array) -> Array:
        return tf.reduce_sum(x, -1)

    def mean(self, x: Array) -> Array:
        return tf.reduce_mean(x, -1, keepdims=True)

    def argmax(self, x: Array) -> Array:
        return tf.argmax(x, -1)

    def softmax(self, x: Array) -> Array:
        return tf.nn.softmax(x)

    def one_hot(self, x: Array, count: int) -> Array:
        return tf.one_hot(self.integers(x), count)

    def rows(self, table: Array, indices: Array) -> Array:
        return tf.gather(table, indices)

    def clip(self, x: Array, low: Array, high: Array) -> Array:
        return tf.minimum(tf.maximum(x, low), high)

    def matmul(self, x: Array, kernel: Array) -> Array:
        return self.floats(tf.matmul(self._lowered(x), self._lowered(kernel)))

    def convolve(self, x: Array, kernel: Array, stride: int) -> Array:
        if self._for_xla:
            return self._convolve_by_product(x, kernel, stride)
        return self.floats(tf.nn.conv2d(self._lowered(x), self._lowered(kernel), stride, "VALID"))

    def activate(self, x: Array, name: str) -> Array:
        return x if name == "linear" else getattr(tf.nn, name)(x)

    def rsqrt(self, x: Array) -> Array:
        return tf.math.rsqrt(x)

    def _convolve_by_product(self, x: Array, kernel: Array, stride: int) -> Array:
        """On a processor, XLA's own convolutions are several times slower than one product with the patches."""
        height, width = ((x.shape[1 + axis] - kernel.shape[axis]) // stride + 1 for axis in (0, 1))
        tall, wide = (-(-side // stride) for side in kernel.shape[:2])
        image = _blocks(x, height + tall - 1, width + wide - 1, stride)
        shifted = [image[:, down : down + height, across : across + width] for down, across in np.ndindex(tall, wide)]
        patches = tf.concat(shifted, -1)
        weights = tf.reshape(_blocks(kernel[None], tall, wide, stride), (patches.shape[-1], -1))
        outputs = self.matmul(tf.reshape(patches, (-1, patches.shape[-1])), weights)
        return tf.reshape(outputs, (-1, height, width, kernel.shape[-1]))

    def _lowered(self, x: Array) -> Array:
        return tf.cast(x, self._product_type)


def _pieces(flat: Array, sizes: Sequence[int]) -> list[Array]:
    """Slices share a vector's memory, where tf.split copies it. Their own gradients would each be as long as it."""

    @tf.custom_gradient
    def cut(whole: Array) -> Array:
        pieces = [tf.slice(whole, [end - size], [size]) for size, end in zip(sizes, accumulate(sizes), strict=True)]
        return pieces, lambda *gradients: tf.concat(gradients, 0)

    return list(cut(tf.convert_to_tensor(flat)))


def _blocks(x: Array, rows: int, columns: int, side: int) -> Array:
    """[batch, height, width, ...] as [batch, rows, columns, the values of a square], cropped or padded with zeros."""
    depth = math.prod(x.shape[3:])
    x = tf.reshape(x, (-1, *x.shape[1:3], depth))[:, : rows * side, : columns * side]
    x = tf.pad(x, ((0, 0), (0, rows * side - x.shape[1]), (0, columns * side - x.shape[2]), (0, 0)))
    x = tf.transpose(tf.reshape(x, (-1, rows, side, columns, side * depth)), (0, 1, 3, 2, 4))
    return tf.reshape(x, (-1, rows, columns, side * side * depth))

"""The operations of `ops`, in TensorFlow."""

from collections.abc import Sequence

import tensorflow as tf

from gymdeck.engine.policy.ops import Array, Ops


class TensorOps(Ops):
    def __init__(self, precision: str = "float32") -> None:
        # Only the products are lowered; weights, sums and activations stay float32.
        self._product_type = tf.as_dtype(precision)

    def floats(self, x: Array) -> Array:
        return tf.cast(x, tf.float32)

    def integers(self, x: Array) -> Array:
        return tf.cast(x, tf.int32)

    def reshape(self, x: Array, shape: Sequence[int]) -> Array:
        return tf.reshape(x, shape)

    def transpose(self, x: Array, axes: Sequence[int]) -> Array:
        return tf.transpose(x, axes)

    def concat(self, parts: Sequence[Array]) -> Array:
        return tf.concat(list(parts), -1)

    def split(self, x: Array, sizes: Sequence[int]) -> list[Array]:
        return list(tf.split(x, list(sizes), -1))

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
        return self.floats(tf.nn.conv2d(self._lowered(x), self._lowered(kernel), stride, "VALID"))

    def activate(self, x: Array, name: str) -> Array:
        return x if name == "linear" else getattr(tf.nn, name)(x)

    def rsqrt(self, x: Array) -> Array:
        return tf.math.rsqrt(x)

    def _lowered(self, x: Array) -> Array:
        return tf.cast(x, self._product_type)

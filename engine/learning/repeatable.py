"""Making agents that were not written for gymdeck repeat and resume exactly."""

import random
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any
from unittest import mock

import tensorflow as tf
from tensorflow.python.ops import gen_random_ops
from tf_keras.src import backend


def random_ops_seeded_by(next_seed: Callable[[], tf.Tensor]) -> AbstractContextManager[Any]:
    """Within this, tf.random's functions, and all that build on them, are stateless ops on seeds from `next_seed`.

    The usual ops keep their position inside TensorFlow, where no checkpoint can reach it.
    """

    def stateless(operation: Callable[..., tf.Tensor], *names: str) -> Callable[..., tf.Tensor]:
        def draw(*arguments: Any, seed: int = 0, seed2: int = 0, **options: Any) -> tf.Tensor:
            named = dict(zip(names, arguments, strict=False))
            return operation(**named, **options, seed=tf.cast(next_seed(), tf.int32))  # XLA takes no int64 seeds.

        return draw

    ops = tf.raw_ops
    return mock.patch.multiple(
        gen_random_ops,
        random_uniform=stateless(ops.StatelessRandomUniform, "shape", "dtype"),
        random_uniform_int=stateless(ops.StatelessRandomUniformInt, "shape", "minval", "maxval"),
        random_standard_normal=stateless(ops.StatelessRandomNormal, "shape", "dtype"),
        truncated_normal=stateless(ops.StatelessTruncatedNormal, "shape", "dtype"),
        multinomial=stateless(ops.StatelessMultinomial, "logits", "num_samples"),
    )


def seed_keras(seed: int) -> None:
    """Not keras.utils.set_random_seed, which also resets the generators that an environment may be using."""
    # Keras numbers its layers' names through the whole process, and checkpoints hold those names.
    backend.reset_uids()
    backend._SEED_GENERATOR.generator = random.Random(seed)


def order_gradients(optimizer: Any, variables: Sequence[tf.Variable]) -> None:
    """Keras makes slots in the order of the first gradients. In TF-Agents' TD3 that differs between processes."""
    apply = optimizer.apply_gradients

    def apply_in_order(pairs: Iterable[tuple[tf.Tensor, tf.Variable]], *arguments: Any, **options: Any) -> Any:
        places = {id(variable): place for place, variable in enumerate(variables)}
        return apply(sorted(pairs, key=lambda pair: places.get(id(pair[1]), len(places))), *arguments, **options)

    optimizer.apply_gradients = apply_in_order

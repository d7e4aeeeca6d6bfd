"""A learner's TensorFlow variables by name, which is how checkpoints hold them."""

import itertools
from collections.abc import Callable
from typing import Any

import tensorflow as tf


def name_of(variable: tf.Variable) -> str:
    return str(variable.name).removesuffix(":0")


class Variables(dict[str, tf.Variable]):
    def register(self, create: Callable[..., tf.Variable], **options: Any) -> tf.Variable:
        """For `tf.variable_creator_scope`. Variables that share a name, as in a user's agent they may, are numbered."""
        variable = create(**options)
        names = (f"{name_of(variable)}#{number}" for number in itertools.count(2))
        self[next(name for name in itertools.chain([name_of(variable)], names) if name not in self)] = variable
        return variable

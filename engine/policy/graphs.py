"""Running the stored graphs of a user's own agent, without the user's code and without TF-Agents."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from gymdeck.engine.policy.ops import Array

# A graph's placeholders are these two, then weight_0, weight_1 and so on. It need not have them all.
OBSERVATION, SEED, ACTION = "observation", "seed", "action"


def run_graph(definition: bytes, observations: Array, seed: np.ndarray, weights: Sequence[Array]) -> Array:
    """The actions: an array for an array, and a tensor for a tensor."""
    if tf.is_tensor(observations):
        return _imported(definition, observations, seed, *weights)
    arguments = [tf.constant(array) for array in (observations, seed, *weights)]
    shapes = ((None, *observations.shape[1:]), *(array.shape for array in (seed, *weights)))
    specs = tuple(tf.TensorSpec(shape, array.dtype) for shape, array in zip(shapes, arguments, strict=True))
    return _compiled(definition, specs)(*arguments).numpy()


@functools.lru_cache(maxsize=8)
def _compiled(definition: bytes, specs: tuple[tf.TensorSpec, ...]) -> Any:
    return tf.compat.v1.wrap_function(functools.partial(_imported, definition), specs)


def _imported(definition: bytes, *inputs: Array) -> tf.Tensor:
    graph = tf.compat.v1.GraphDef.FromString(definition)
    given = dict(zip((OBSERVATION, SEED, *(f"weight_{n}" for n in range(len(inputs) - 2))), inputs, strict=True))
    fed = {
        node.name: tf.cast(given[node.name], tf.as_dtype(node.attr["dtype"].type))
        for node in graph.node
        if node.op == "Placeholder"
    }
    return tf.graph_util.import_graph_def(graph, fed, [f"{ACTION}:0"])[0]

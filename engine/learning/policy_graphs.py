"""Turning a TF-Agents policy into a graph that takes its weights as inputs, as `policy.graphs` runs them."""

import itertools
from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
from tf_agents.policies.tf_policy import TFPolicy
from tf_agents.trajectories import time_step

from gymdeck.engine.learning.repeatable import random_ops_seeded_by
from gymdeck.engine.policy.graphs import ACTION, OBSERVATION, SEED


def trace(policy: TFPolicy, observation_spec: tf.TensorSpec) -> Any:
    """The policy's actions as a function of observations and a seed."""

    def act(observations: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
        draws = itertools.count()
        ones = tf.ones(tf.shape(observations)[:1])
        with random_ops_seeded_by(lambda: tf.random.fold_in(seed, next(draws))):
            action = policy.action(time_step.transition(observations, 0 * ones, ones)).action
        return tf.identity(action)

    batch = tf.TensorSpec([None, *observation_spec.shape], observation_spec.dtype)
    return tf.function(act, autograph=False).get_concrete_function(batch, tf.TensorSpec([2], tf.int64))


def changes_variables(function: Any) -> bool:
    graph = function.graph.as_graph_def()
    nodes = [*graph.node, *(node for inner in graph.library.function for node in inner.node_def)]
    return any(node.op.startswith(("Assign", "ResourceScatter", "RngReadAndSkip")) for node in nodes)


def freeze(function: Any, weights: Sequence[tf.Variable]) -> bytes:
    """The graph of a traced policy, in which variable n of `weights` has become the placeholder weight_n."""
    places = {id(variable.handle): place for place, variable in enumerate(weights)}
    named = [(function.inputs[0], OBSERVATION), (function.inputs[1], SEED)]
    named += [(inner, f"weight_{places[id(outer)]}") for outer, inner in function.graph.captures if id(outer) in places]
    names = {tensor.op.name: name for tensor, name in named}

    # This inlines nested functions, and leaves each variable as a constant under its handle's name.
    frozen = convert_variables_to_constants_v2(function, lower_control_flow=False)
    graph = frozen.graph.as_graph_def()
    for node in list(graph.node):
        # With no state there is nothing to order, and dropping control edges drops the assertions.
        node.input[:] = [f"policy/{name}" for name in node.input if not name.startswith("^")]
        node.attr.pop("_class", None)
        if node.name in names:
            dtype = node.attr["dtype"].type
            graph.node.add(name=names[node.name], op="Placeholder").attr["dtype"].type = dtype
            node.op, node.input[:] = "Identity", [names[node.name]]
            node.attr.clear()
            node.attr["T"].type = dtype
        node.name = f"policy/{node.name}"
    output = frozen.outputs[0]
    graph.node.add(name=ACTION, op="Identity", input=[f"policy/{output.name}"]).attr[
        "T"
    ].type = output.dtype.as_datatype_enum
    definition: bytes = tf.compat.v1.graph_util.extract_sub_graph(graph, [ACTION]).SerializeToString(deterministic=True)
    return definition

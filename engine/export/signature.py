"""A policy as one TensorFlow function, from the environment's observations to the environment's actions.

`_encoded` and `_action` do to tensors what `Senses` and `Motor` do to arrays.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from gymdeck.engine.host.specs import ActionSpec, Image, Leaf
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.policy.tensor_ops import TensorOps


def policy_function(policy: Policy, inputs: Sequence[dict[str, Any]]) -> Any:
    """`inputs` are those of the metadata, one for each leaf of the observation."""
    env_spec, slots = policy.spec.env_spec, policy.spec.inputs.slots

    @tf.function(
        input_signature=[tf.TensorSpec([None, *each["shape"]], tf.float32, each["name"]) for each in inputs],
        autograph=False,
    )
    def act(*observations: tf.Tensor) -> dict[str, tf.Tensor]:
        parts = [
            _encoded(values, leaf, env_spec.observations.image)
            for values, leaf in zip(observations, env_spec.observations.leaves, strict=True)
        ]
        features = tf.reshape(tf.concat(parts, -1), (-1, slots, env_spec.observations.size))
        return {"action": _action(policy.decide(features, TensorOps()), env_spec.actions)}

    return act


def _encoded(values: tf.Tensor, leaf: Leaf, image: Image | None) -> tf.Tensor:
    """[batch × slots, the leaf's share of an encoded observation]"""
    if leaf.kind == "image":
        assert image
        return tf.reshape(_pixels(values, leaf, image), (-1, image.size))
    values = tf.reshape(values, (-1, leaf.size))
    return values - np.array(leaf.starts, np.float32) if leaf.kind == "discrete" else values


def _pixels(values: tf.Tensor, leaf: Leaf, image: Image) -> tf.Tensor:
    pixels = tf.reshape(values, (-1, *(*leaf.shape, 1)[:3]))
    pixels = tf.round(tf.clip_by_value(pixels * np.float32(image.gain), 0, 255))
    if image.channels_first:
        pixels = tf.transpose(pixels, (0, 2, 3, 1))
    if image.grey:
        pixels = tf.reduce_mean(pixels, -1, keepdims=True)
    if image.shrink > 1:
        pixels = tf.nn.avg_pool2d(pixels, image.shrink, image.shrink, "VALID")
    # Means of bytes are rounded down. Half the gap between two possible means keeps float error from mattering.
    averaged = image.shrink**2 * (leaf.shape[0 if image.channels_first else -1] if image.grey else 1)
    return tf.floor(pixels + 0.5 / averaged) if averaged > 1 else pixels


def _action(decided: tf.Tensor, env_spec: ActionSpec) -> tf.Tensor:
    if env_spec.discrete:
        return tf.cast(decided, tf.int64) + env_spec.start
    low, high = np.array(env_spec.low), np.array(env_spec.high)
    scaled = np.float32((high + low) / 2) + decided * np.float32((high - low) / 2)
    scaled = tf.reshape(TensorOps().clip(scaled, np.float32(low), np.float32(high)), (-1, *env_spec.shape))
    return tf.cast(tf.round(scaled), tf.int64) if np.dtype(env_spec.dtype).kind in "iub" else scaled

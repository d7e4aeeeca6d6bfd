"""A policy as one TensorFlow function, from the environment's observations to the environment's actions.

The helpers here do to tensors what a host's encoders and `ActionDecoder` do to arrays.
"""

from typing import Any

import numpy as np
import tensorflow as tf

from gymdeck.engine.host.actions import part_columns
from gymdeck.engine.host.specs import ActionPart, ActionSpec, Image, Leaf
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.policy.tensor_ops import TensorOps


def policy_function(policy: Policy, metadata: dict[str, Any]) -> Any:
    env_spec, slots = policy.spec.env_spec, policy.spec.inputs.slots
    seen, actions = env_spec.observations, env_spec.actions
    inputs = [*metadata["inputs"], *filter(None, (metadata["mask"], metadata["state"]))]

    @tf.function(
        input_signature=[tf.TensorSpec([None, *each["shape"]], tf.float32, each["name"]) for each in inputs],
        autograph=False,
    )
    def act(*given: tf.Tensor) -> dict[str, tf.Tensor]:
        parts = [_encoded(values, leaf, seen.image) for values, leaf in zip(given, seen.leaves, strict=False)]
        features = tf.reshape(tf.concat(parts, -1), (-1, slots, seen.size))
        masks = _masks(given[len(parts)], actions) if metadata["mask"] else None
        decided, state = policy.decide(features, masks, given[-1] if metadata["state"] else None, TensorOps())
        outputs = {each["name"]: part for each, part in zip(metadata["outputs"], _parts(decided, actions), strict=True)}
        return outputs | ({metadata["state"]["output"]: state} if metadata["state"] else {})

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


def _combinations(spec: ActionSpec) -> np.ndarray:
    """[combination, choice]: the option that each index into the product stands for."""
    return np.stack(np.unravel_index(np.arange(spec.count), spec.counts), -1)


def _masks(flags: tf.Tensor, spec: ActionSpec) -> tf.Tensor:
    if spec.joint:
        places = _combinations(spec) + np.cumsum((0, *spec.counts[:-1]))
        flags = tf.reduce_min(tf.gather(flags, places, axis=1), -1)
    return flags > 0.5


def _parts(decided: tf.Tensor, spec: ActionSpec) -> list[tf.Tensor]:
    if spec.discrete:
        decided = tf.gather(_combinations(spec), decided) if spec.joint else tf.reshape(decided, (-1, 1))
    return [_part(decided[:, columns], part) for part, columns in zip(spec.parts, part_columns(spec), strict=True)]


def _part(values: tf.Tensor, part: ActionPart) -> tf.Tensor:
    if part.counts:
        return tf.reshape(tf.cast(values, tf.int64) + np.array(part.starts), (-1, *part.shape))
    low, high = np.array(part.low), np.array(part.high)
    scaled = np.float32((high + low) / 2) + values * np.float32((high - low) / 2)
    scaled = tf.reshape(TensorOps().clip(scaled, np.float32(low), np.float32(high)), (-1, *part.shape))
    return tf.cast(tf.round(scaled), tf.int64) if np.dtype(part.dtype).kind in "iub" else scaled

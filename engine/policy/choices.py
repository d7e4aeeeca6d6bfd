"""The discrete choices within actions, for any `Ops`: masking their scores, picking the best, and one-hot coding.

Neighbouring choices with equally many options are handled as one block, so many switches cost no more calls than one.
"""

import functools
import itertools

import numpy as np

from gymdeck.engine.host.specs import ActionSpec
from gymdeck.engine.policy.ops import Array, Ops

# The score of an illegal option. It is finite, so that products with a probability of 0 stay 0.
_ILLEGAL = np.float32(-1e30)


@functools.cache
def blocks(choices: tuple[int, ...]) -> list[tuple[int, int]]:
    """For each block: its number of choices, and of options in each."""
    return [(len(list(alike)), options) for options, alike in itertools.groupby(choices)]


def masked(ops: Ops, scores: Array, masks: Array | None) -> Array:
    return scores if masks is None else ops.where(masks, scores, _ILLEGAL)


def by_block(ops: Ops, scores: Array, choices: tuple[int, ...]) -> list[Array]:
    """[batch, all options] as [batch, choices, options] for each block."""
    shapes = blocks(choices)
    parts = ops.split(scores, [count * options for count, options in shapes])
    return [ops.reshape(part, (-1, *shape)) for part, shape in zip(parts, shapes, strict=True)]


def best_choices(ops: Ops, scores: Array, choices: tuple[int, ...]) -> Array:
    """[batch, choices] indices, as floats."""
    return ops.concat([ops.floats(ops.argmax(block)) for block in by_block(ops, scores, choices)])


def one_hot_blocks(ops: Ops, indices: Array, choices: tuple[int, ...]) -> list[Array]:
    """For the first columns of `indices`, which hold those choices: [batch, choices × options] for each block."""
    parts, start = [], 0
    for count, options in blocks(choices):
        parts.append(ops.reshape(ops.one_hot(indices[:, start : start + count], options), (-1, count * options)))
        start += count
    return parts


def encode_actions(ops: Ops, spec: ActionSpec, actions: Array) -> Array:
    """[batch, spec.width]: the choices one-hot, and then the continuous values within their bounds."""
    if spec.discrete:
        return ops.one_hot(actions, spec.count)
    parts = one_hot_blocks(ops, actions, spec.choices)
    if spec.size:
        parts.append(ops.clip(actions[:, len(spec.choices) :], np.float32(-1), np.float32(1)))
    return ops.concat(parts)

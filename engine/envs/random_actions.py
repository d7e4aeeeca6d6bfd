"""Uniformly random actions, in an agent's terms."""

import numpy as np

from gymdeck.engine.host.specs import ActionSpec


def random_actions(
    spec: ActionSpec, random: np.random.Generator, count: int, masks: np.ndarray | None = None
) -> np.ndarray:
    """With `masks`, each choice is uniform among its legal options."""
    if spec.continuous:
        return random.random((count, spec.size), np.float32) * 2 - 1
    if masks is None:
        choices = random.integers(spec.count if spec.discrete else spec.counts, size=(count, len(spec.choices)))
    else:
        draws = np.split(np.where(masks, random.random(masks.shape), -1), np.cumsum(spec.choices)[:-1], -1)
        choices = np.stack([each.argmax(-1) for each in draws], -1)
    if spec.discrete:
        return choices[:, 0]
    return np.concatenate([choices, random.random((count, spec.size), np.float32) * 2 - 1], -1, dtype=np.float32)

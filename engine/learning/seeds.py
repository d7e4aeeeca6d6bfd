"""Random streams, and episode seeds that keep training, picking, checking and the user's own tests apart."""

from typing import Literal

import numpy as np

from gymdeck.engine.config.settings import Config

Purpose = Literal["training", "picking", "checking"]
# All lie above the seeds that people type, and below the 2**31 that some environments stop at.
_RANGES = {"training": (3 << 29, 4 << 29), "picking": (4 << 28, 5 << 28), "checking": (5 << 28, 6 << 28)}
_STREAMS = ("episodes", "exploration", "replay", "weights", "noise", "picking", "checking")


def stream(config: Config, name: str, *more: int) -> np.random.Generator:
    return np.random.default_rng([_STREAMS.index(name), config.run.seed, *more])


def training_seed(random: np.random.Generator) -> int:
    return int(random.integers(*_RANGES["training"]))


def picking_seeds(config: Config) -> range:
    """The episodes that all of a run's evaluations share, so that their differences are those of the policies."""
    return _block(config, "picking", 0, config.eval.episodes)


def checking_seeds(config: Config, evaluation: int, episodes: int) -> range:
    """New episodes for the check that follows the evaluation of that number."""
    return _block(config, "checking", evaluation, episodes)


def _block(config: Config, purpose: Purpose, number: int, episodes: int) -> range:
    low, high = _RANGES[purpose]
    first = int(stream(config, purpose, config.eval.seed, number).integers(low, high - episodes))
    return range(first, first + episodes)

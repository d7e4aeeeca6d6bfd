"""Tying the random numbers that an environment does not seed to the seeds of its episodes.

Every copy then builds the same world, and an episode can be replayed. What the environment seeds is left alone.
"""

from __future__ import annotations

import random
import sys
import tempfile
from contextlib import contextmanager
from multiprocessing.synchronize import SemLock
from typing import Any, Iterator

import numpy as np

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
# The entropy that generators got in place of the system's, and Python's generators that got some.
_issued: set[int] = set()
_unseeded: list[random.Random] = []
# Python names temporary files and semaphores with generators of its own, which have to get the system's entropy.
tempfile.mktemp()
SemLock._make_name()  # type: ignore[attr-defined]


@contextmanager
def fixed_entropy(seed: int, *, note: bool = False) -> Iterator[None]:
    """Generators that are made without a seed take one that follows from `seed`."""
    seeding: Any = np.random.bit_generator
    system_bits, python_seed, global_seed, count = seeding.randbits, random.Random.seed, random.seed, 0

    def bits(_: int = 0) -> int:
        nonlocal count
        count += 1
        entropy = (seed << 32 | count) << 32 | 0x9E3779B9
        if note:
            _issued.add(entropy)
        return entropy

    def seed_python(generator: random.Random, a: Any = None, version: int = 2) -> None:
        if a is None and note:
            _unseeded.append(generator)
        python_seed(generator, bits() if a is None else a, version)

    seeding.randbits, random.Random.seed = bits, seed_python  # type: ignore[method-assign,assignment]
    random.seed = lambda a=None, version=2: global_seed(bits() if a is None else a, version)
    try:
        yield
    finally:
        seeding.randbits, random.Random.seed, random.seed = system_bits, python_seed, global_seed  # type: ignore[method-assign]


@contextmanager
def one_world() -> Iterator[None]:
    """For imports and constructors: whatever they draw, such as a maze, is the same in every copy."""
    seed_globals(0)
    with fixed_entropy(0, note=True):
        yield


def seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(seed)


def has_no_seed(generator: Any) -> bool:
    """Whether it was made without a seed under `one_world`."""
    if isinstance(generator, random.Random):
        return any(generator is each for each in _unseeded)
    entropy = getattr(getattr(_bits_of(generator), "_seed_seq", None), "entropy", None)
    return isinstance(entropy, int) and entropy in _issued


def reseed(generator: Any, seed: Any) -> None:
    """In place, because other objects may hold the generator too."""
    if isinstance(generator, random.Random):
        generator.seed(str(seed))
    elif isinstance(generator, np.random.RandomState):
        generator.set_state(np.random.RandomState(seed).get_state())
    else:
        generator.bit_generator.state = type(generator.bit_generator)(seed).state


def global_state() -> tuple[Any, Any]:
    kind, key, *rest = np.random.get_state()
    # NumPy takes a list back many times faster than an array.
    return random.getstate(), (kind, key.tolist(), *rest)


class GlobalStreams:
    """One copy's share of `random` and `np.random`. `enter` and `leave` go around each of its decisions.

    A copy that `draws` from them gets unbroken streams, as in a script of its own. Swapping those costs more than
    a simple step, so other copies get a new seed for each decision, which is as repeatable.
    """

    def __init__(self, draws: bool, alone: bool) -> None:
        self._draws, self._swaps = draws, draws and not alone
        self._seed = 0
        self._state: Any = None

    def begin(self, seed: int) -> None:
        # Not the seed itself, which the environment may give to generators that should not agree with these.
        self._seed = (seed * 0x9E3779B1 + 0x7F4A7C15) % 2**32
        seed_globals(self._seed)

    def enter(self) -> None:
        if self._swaps:
            random.setstate(self._state[0])
            np.random.set_state(self._state[1])
        elif not self._draws:
            self._seed = (self._seed * 1664525 + 1013904223) % 2**32
            random.seed(self._seed)
            np.random.seed(self._seed)

    def leave(self) -> None:
        if self._swaps:
            self._state = global_state()


def _bits_of(generator: Any) -> Any:
    return generator._bit_generator if isinstance(generator, np.random.RandomState) else generator.bit_generator

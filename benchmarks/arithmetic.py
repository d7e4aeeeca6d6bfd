"""The products that training cannot do without, and how fast this processor multiplies."""

import itertools
import math
import timeit
from collections.abc import Sequence

import numpy as np

from gymdeck.engine.processes import cores

# A network, as the floating-point operations of each layer's product for one input.
Costs = Sequence[int]


def dense(*sizes: int) -> Costs:
    return [2 * inputs * units for inputs, units in itertools.pairwise(sizes)]


def convolutions(side: int, channels: int, stages: Sequence[tuple[int, int, int]], *sizes: int) -> Costs:
    """Square images through stages of (filters, kernel, stride), and then dense layers."""
    costs = []
    for filters, kernel, stride in stages:
        side = (side - kernel) // stride + 1
        costs.append(2 * math.prod((side, side, kernel, kernel, channels, filters)))
        channels = filters
    return [*costs, *dense(side * side * channels, *sizes)]


def fitting(network: Costs) -> int:
    """Forward, and the gradients of all weights and of every input but the first layer's."""
    return 3 * sum(network) - network[0]


def actor_critic_update(actor: Costs, critic: Costs) -> int:
    """For one sample, with two critics: the target, fitting the critics, and fitting the actor through them."""
    return sum(actor) + fitting(actor) + 2 * (sum(critic) + fitting(critic) + 2 * sum(critic) - critic[0])


def q_update(network: Costs) -> int:
    return sum(network) + fitting(network)


def peak() -> float:
    """Float32 operations a second: one thread's best on large matrices, for each of up to two cores."""
    square = np.ones((1024, 1024), np.float32)
    return min(2, cores()) * 2 * 1024**3 / min(timeit.repeat(lambda: square @ square, number=1, repeat=20))

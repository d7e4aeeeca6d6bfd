"""A policy's memory: a minimal gated recurrent unit (Feng et al., 2024), which also sees the last action.

Its gates read the inputs but not the state. Training on a sequence therefore takes one matrix multiplication for all
steps and a scan of logarithmic depth, which on a processor is several times faster than an LSTM's loop.
"""

import math
from collections.abc import Sequence

import numpy as np

from gymdeck.engine.policy.layers import Convolutions, Dense, Layer, Shape
from gymdeck.engine.policy.ops import Array, Ops

# Multiplies the change of the inputs since the last decision, which is usually small beside their spread.
_CHANGE_GAIN = 4.0
# The units start with spans of memory from two decisions to this many.
_LONGEST_SPAN = 50


class Recurrent(Layer, frozen=True):
    """The first layer of a network with memory. It gives its inputs, their change, the last action and its units.

    A state is a vector: 1 unless the episode has just begun, the last inputs, the units, and the last action.
    """

    # Layers that turn an observation into the inputs.
    encoder: tuple[Convolutions | Dense, ...]
    inputs: int
    actions: int
    units: int

    @property
    def state_size(self) -> int:
        return 1 + self.inputs + self.units + self.actions

    @property
    def outputs(self) -> int:
        return self._gates.inputs + self.units

    @property
    def _gates(self) -> Dense:
        return Dense(2 * self.inputs + self.actions, 2 * self.units, initializer="xavier")

    def shapes(self) -> list[Shape]:
        return [shape for layer in (*self.encoder, self._gates) for shape in layer.shapes()]

    def initial(self, random: np.random.Generator) -> list[np.ndarray]:
        arrays = [array for layer in (*self.encoder, self._gates) for array in layer.initial(random)]
        arrays[-1][: self.units] = -np.linspace(0, math.log(_LONGEST_SPAN - 1), self.units)
        return arrays

    def step(self, ops: Ops, x: Array, state: Array, weights: Sequence[Array]) -> tuple[Array, Array]:
        """The outputs for one decision, and the next state but for its action."""
        going, before, units, action = ops.split(state, (1, self.inputs, self.units, self.actions))
        x = self._encode(ops, x, weights)
        seen, kept, added = self._read(ops, x, before, action, going, weights)
        units = kept * units + added
        return ops.concat([seen, units]), ops.concat([ops.zeros_like(going) + 1, x, units])

    def unroll(self, ops: Ops, x: Array, actions: Array, going: Array, state: Array, weights: Sequence[Array]) -> Array:
        """As `step`, for sequences. Rows are ordered by time, and then as in `state`, which is that before the first.

        `actions` are those that led to each observation, and `going` is 0 where an episode begins.
        """
        count = state.shape[0]
        began, before, units, _ = ops.split(state, (1, self.inputs, self.units, self.actions))
        going = ops.concat_rows([began, going[count:]])
        x = self._encode(ops, x, weights)
        seen, kept, added = self._read(ops, x, ops.concat_rows([before, x[:-count]]), actions, going, weights)
        added = ops.concat_rows([kept[:count] * units + added[:count], added[count:]])
        # Each pass doubles the span of steps that a row has taken in.
        span = count
        while span < x.shape[0]:
            added = ops.concat_rows([added[:span], kept[span:] * added[:-span] + added[span:]])
            kept = ops.concat_rows([kept[:span], kept[span:] * kept[:-span]])
            span *= 2
        return ops.concat([seen, added])

    def _encode(self, ops: Ops, x: Array, weights: Sequence[Array]) -> Array:
        remaining = iter(weights)
        for layer in self.encoder:
            x = layer(ops, x, [next(remaining) for _ in layer.shapes()])
        return ops.floats(x)

    def _read(
        self, ops: Ops, x: Array, before: Array, actions: Array, going: Array, weights: Sequence[Array]
    ) -> tuple[Array, Array, Array]:
        """What is seen, the share of each unit that is kept, and what is added to it."""
        seen = ops.concat([x, going * (x - before) * _CHANGE_GAIN, going * actions])
        gates, candidates = ops.split(self._gates(ops, seen, weights[-2:]), (self.units, self.units))
        gates = ops.activate(gates, "sigmoid")
        return seen, going * (1 - gates), gates * candidates

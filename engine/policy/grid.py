"""Finding a small grid, such as a game's board, in observations, for convolutions to read."""

import math
from typing import NamedTuple

import numpy as np

from gymdeck.engine.host.specs import Leaf, ObservationSpec

_SHORTEST_SIDE = 5


class Grid(NamedTuple):
    # Height, width and channels.
    shape: tuple[int, int, int]
    channels_first: bool
    # Where it starts within one observation of a network's input, in which discrete values are one-hot.
    offset: int
    is_box: bool

    def channel_columns(self) -> np.ndarray:
        """[cell, channel]"""
        columns = self.offset + np.arange(math.prod(self.shape))
        return columns.reshape(self.shape[2], -1).T if self.channels_first else columns.reshape(-1, self.shape[2])


def find_grid(spec: ObservationSpec) -> Grid | None:
    """The largest, unless the observations have an image."""
    grids, offset = list[Grid](), 0
    for leaf in () if spec.image else spec.leaves:
        if (grid := _as_grid(leaf, offset)) and min(grid.shape[:2]) >= _SHORTEST_SIDE:
            grids.append(grid)
        offset += sum(leaf.counts) or leaf.size
    return max(grids, key=lambda grid: math.prod(grid.shape)) if grids else None


def _as_grid(leaf: Leaf, offset: int) -> Grid | None:
    shape = leaf.shape
    if leaf.kind == "discrete":
        alike = len(shape) == 2 and len(set(leaf.counts)) == 1
        return Grid((shape[0], shape[1], leaf.counts[0]), False, offset, False) if alike else None
    if len(shape) == 2:
        # Two axes of floats are more often a table, such as features by time, than a place.
        return Grid((shape[0], shape[1], 1), False, offset, True) if leaf.whole else None
    if len(shape) != 3:
        return None
    first = shape[0] != shape[1] and (shape[1] == shape[2] or shape[0] < shape[2])
    return Grid((shape[1], shape[2], shape[0]) if first else (shape[0], shape[1], shape[2]), first, offset, True)

"""Frame stacking: what an agent has seen at its last few decisions."""

import numpy as np

from gymdeck.engine.host.specs import ObservationSpec


class FrameStack:
    """`views` is [count, depth, slots, size], oldest first, with zeros from before an episode's start.

    `features` is the same memory as [count, depth × slots, size], which is what a policy takes.
    """

    def __init__(self, spec: ObservationSpec, count: int, depth: int, slots: int) -> None:
        self.views = np.zeros((count, depth, slots, spec.size), spec.dtype)
        self.features = self.views.reshape(count, depth * slots, spec.size)
        self.newest = self.views[:, -1]
        self._stacks = depth > 1

    def shift(self) -> None:
        """Make room to write `newest`."""
        if self._stacks:
            self.views[:, :-1] = self.views[:, 1:]

    def begin_episode(self, index: int) -> None:
        """Forget all but that copy's newest view."""
        if self._stacks:
            self.views[index, :-1] = 0

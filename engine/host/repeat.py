"""The action repeat: what an agent is shown of the steps that one decision lasts, and when it decides again.

A host drives this as it steps its copies. So does a `Policy`, whose caller steps the environment.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from gymdeck.engine.host.masks import MaskEncoder, MaskError
from gymdeck.engine.host.observations import ObservationEncoder
from gymdeck.engine.host.specs import ActionSpec, ObservationSpec


class Repeat:
    """`views` is [count, slots, size]: the last observation of each copy's latest decision, or with `history` all.

    A slot without an observation is zero. `masks` has the newest observations' masks, if actions are masked.
    """

    def __init__(
        self, observations: ObservationSpec, actions: ActionSpec, count: int, steps: int, history: bool
    ) -> None:
        self._last, self._history = steps - 1, history
        self.views = np.zeros((count, steps if history else 1, observations.size), observations.dtype)
        self.masks = np.ones((count, sum(actions.choices)), bool) if actions.masked else None
        # Otherwise only the last step of a repeat needs to give an observation.
        self.sees_every_step = history or actions.masked
        self._encoder, self._mask_encoder = ObservationEncoder(observations), MaskEncoder(actions)
        self._rows = [list(view) for view in self.views]

    def begin(self, index: int, observation: Any, mask: Any = None) -> None:
        """Take an episode's first observation."""
        if self._history:
            self.views[index] = 0
        self._encoder.write(observation, self._rows[index][-1])
        if self.masks is not None:
            self.masks[index] = self._mask_encoder(mask)

    def see(self, index: int, step: int, action: Any, observation: Any, mask: Any = None, over: bool = False) -> bool:
        """Take the observation after a step of the repeat, counted from 0. Returns whether a new decision is due.

        An action that has become illegal is not repeated.
        """
        if self._history and step == 0:
            self.views[index] = 0
        self._encoder.write(observation, self._rows[index][step if self._history else 0])
        if self.masks is None:
            return step == self._last
        try:
            self.masks[index] = self._mask_encoder(mask)
        except MaskError:
            if not over:
                raise
            self.masks[index] = True  # Nothing is chosen after the end, so environments often give no mask there.
        return step == self._last or not self.allows(index, action)

    def allows(self, index: int, action: Any) -> bool:
        return self.masks is None or self._mask_encoder.allows(self.masks[index], action)

    def check(self) -> None:
        self._encoder.check(self.views)

"""The range of returns that C51's atoms stand for, which widens when returns fall outside it.

The network keeps the atoms that the config gives it. A wider range is mapped onto those by shifting and scaling the
rewards, which leaves the order of the actions' values, and so the policy, as it is.
"""

from typing import NamedTuple

import numpy as np

# As shares of the width: how far a return may lie outside by rounding alone, and the least that an end moves.
_TOLERANCE, _GROWTH = 1e-4, 0.5
# How much lower the logit of a new atom starts for each step beyond the old range, and at most.
_FADE, _MOST_FADE = 2.0, 10.0


class Support(NamedTuple):
    low: float
    high: float

    def convert(self, returns: np.ndarray, to: Support) -> np.ndarray:
        """The returns that lie at the same places in another range."""
        return to.low + (returns - self.low) * ((to.high - to.low) / (self.high - self.low))

    def convert_rewards(self, rewards: np.ndarray, discounts: np.ndarray, to: Support) -> np.ndarray:
        """The rewards whose discounted sums are the converted returns."""
        return self.convert(rewards, to) - discounts * self.convert(np.zeros_like(rewards), to)

    def holding(self, returns: np.ndarray) -> Support:
        """This range if it holds the returns, or else a wider one that does."""
        width = self.high - self.low
        below, above = (
            excess + _GROWTH * width if excess > _TOLERANCE * width else 0.0
            for excess in (self.low - float(returns.min()), float(returns.max()) - self.high)
        )
        return Support(self.low - below, self.high + above)

    def move_atoms(self, kernel: np.ndarray, bias: np.ndarray, atoms: int, to: Support) -> None:
        """Change an output layer in place, so that it predicts over a wider range what it predicted over this one."""
        places = np.rint(self.convert(np.linspace(to.low, to.high, atoms), Support(0, atoms - 1))).astype(int)
        nearest = places.clip(0, atoms - 1)
        beyond = np.cumsum(places > nearest) + np.cumsum((places < nearest)[::-1])[::-1]
        by_atom, bias_by_atom = kernel.reshape(len(kernel), -1, atoms), bias.reshape(-1, atoms)
        by_atom[:] = by_atom[..., nearest]
        bias_by_atom[:] = bias_by_atom[..., nearest] - np.minimum(_FADE * beyond, _MOST_FADE)

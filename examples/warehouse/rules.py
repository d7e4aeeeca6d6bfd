"""The ordering rule to beat."""

import numpy as np

from warehouse.env import MOST_PALLETS, PALLET

# Of all multiples of ten, these two earn the most in the training period.
REORDER_POINT, ORDER_UP_TO = 60, 90


def order_up_to(observation: np.ndarray) -> int:
    """Below the reorder point, order as many pallets as bring the stock up to a fixed level."""
    stock = observation[0]
    return min(MOST_PALLETS, int(ORDER_UP_TO - stock) // PALLET) if stock < REORDER_POINT else 0

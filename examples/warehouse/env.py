"""A warehouse for one product. Each morning it orders pallets, which arrive the next morning."""

from __future__ import annotations

import csv
import datetime
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

PALLET, MOST_PALLETS, CAPACITY, EPISODE_DAYS = 10, 10, 160, 56
# In euros: what a sale earns, and what a lost sale, a night in stock and a delivery cost.
MARGIN, GOODWILL, HOLDING, DELIVERY = 3.0, 2.0, 0.5, 15.0
# The first two years are for training, and the third is for the test.
PERIODS = {"train": slice(0, 728), "test": slice(728, None)}


class Warehouse(gymnasium.Env):
    """An observation is the stock, the promotion flags of today and the next two days, and the weekday, one-hot."""

    def __init__(self, period: str = "train", render_mode: str | None = None) -> None:
        with Path(__file__).with_name("demand.csv").open(newline="") as file:
            self.days = list(csv.DictReader(file))[PERIODS[period]]
        self.render_mode, self.metadata = render_mode, {"render_modes": ["rgb_array"], "render_fps": 6}
        self.observation_space = gymnasium.spaces.Box(0, CAPACITY, (11,), np.float32)
        self.action_space = gymnasium.spaces.Discrete(MOST_PALLETS + 1)

    def action_masks(self) -> np.ndarray:
        """An order that might not fit is illegal."""
        return self.stock + PALLET * np.arange(MOST_PALLETS + 1) <= CAPACITY

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.first = self.day = int(self.np_random.integers(len(self.days) - EPISODE_DAYS - 2))
        self.stock, self.sold, self.wanted, self.deliveries = 40, 0, 0, 0
        self.levels: list[tuple[int, int]] = []
        return self._observation(), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self.action_masks()[action]:
            raise ValueError(f"{action} pallets do not fit")
        demand = int(self.days[self.day]["demand"])
        sold = min(self.stock, demand)
        self.levels.append((self.stock, demand))
        profit = MARGIN * sold - GOODWILL * (demand - sold) - HOLDING * (self.stock - sold) - DELIVERY * (action > 0)
        self.stock += PALLET * action - sold
        self.day, self.sold, self.wanted = self.day + 1, self.sold + sold, self.wanted + demand
        self.deliveries += action > 0
        info = {"service_level": self.sold / self.wanted, "deliveries": self.deliveries}
        return self._observation(), profit, False, self.day == self.first + EPISODE_DAYS, info

    def render(self) -> Any:
        """A bar for each morning's stock, with any demand beyond it in red."""
        image = np.full((CAPACITY, 6 * EPISODE_DAYS, 3), 240, np.uint8)
        for day, (stock, demand) in enumerate(self.levels):
            image[:demand, 6 * day : 6 * day + 5] = (213, 94, 0)
            image[:stock, 6 * day : 6 * day + 5] = (0, 114, 178)
        return image[::-1]

    def _observation(self) -> np.ndarray:
        promotions = [int(day["promotion"]) for day in self.days[self.day : self.day + 3]]
        weekday = datetime.date.fromisoformat(self.days[self.day]["date"]).weekday()
        return np.array([self.stock, *promotions, *(day == weekday for day in range(7))], np.float32)

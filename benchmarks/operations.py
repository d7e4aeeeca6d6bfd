"""Small problems in the style of operations research, with rewards in money. `suite_tasks.py` lists them."""

import time

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete


class Inventory(gymnasium.Env):
    """Order up to 80 units a day, which arrive after three days. Demand follows the week, and unmet demand is lost."""

    observation_space = Box(0, np.inf, (6,), np.float32)
    action_space = Discrete(9)
    WEEK = (18, 20, 22, 26, 38, 52, 34)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.day, self.stock, self.coming = 0, 80, [20, 20, 20]
        return self._seen(), {}

    def step(self, action):
        ordered = 10 * int(action)
        self.stock = min(300, self.stock + self.coming.pop(0))
        self.coming.append(ordered)
        sold = min(self.stock, self.np_random.poisson(self.WEEK[self.day % 7]))
        self.stock -= sold
        self.day += 1
        profit = 90 * sold - 55 * ordered - 400 * (ordered > 0) - 4 * self.stock
        return self._seen(), float(profit), False, self.day == 91, {}

    def _seen(self):
        return np.array([self.stock, *self.coming, self.day % 7, self.WEEK[self.day % 7]], np.float32)


class Freight(gymnasium.Env):
    """Load offered parcels on one of four lorries, or turn them down. A mask rules out lorries that are too full."""

    observation_space = Box(0, np.inf, (7,), np.float32)
    action_space = Discrete(5)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.offers, self.room = 60, self.np_random.integers(8, 17, 4) * 250.0
        return self._offer(), {}

    def action_masks(self):
        return np.append(self.room >= self.kilograms, True)

    def step(self, action):
        earned = 0.0
        # The peers know no masks, so an illegal choice just loses the parcel.
        if action < 4 and self.room[action] >= self.kilograms:
            self.room[action] -= self.kilograms
            earned = self.fee
        self.offers -= 1
        return self._offer(), earned, self.offers == 0, False, {}

    def _offer(self):
        self.kilograms = 250.0 * self.np_random.integers(1, 8)
        self.fee = float(self.kilograms * self.np_random.lognormal(0, 0.6))
        return np.array([*self.room, self.kilograms, self.fee, self.offers], np.float32)


class Battery(gymnasium.Env):
    """Trade a week of hourly electricity with a store of 4 MWh, which loses a tenth each way and wears with use."""

    observation_space = Box(-np.inf, np.inf, (4,), np.float32)
    action_space = Box(-1000, 1000, (1,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.hour, self.charge, self.shock = 0, 0.0, 0.0
        return self._seen(), {}

    def step(self, action):
        stored = float(np.clip(action[0], -self.charge, 4000 - self.charge))
        bought = stored / 0.9 if stored > 0 else stored * 0.9
        profit = -bought * self.price - 0.004 * abs(stored)
        self.charge += stored
        self.hour += 1
        self.shock = 0.85 * self.shock + self.np_random.normal(0, 0.012)
        return self._seen(), profit, False, self.hour == 168, {}

    def _seen(self):
        angle = 2 * np.pi * self.hour / 24
        self.price = 0.11 - 0.04 * np.cos(angle - 0.8) - 0.025 * np.cos(2 * angle - 0.5) + self.shock
        return np.array([self.charge, self.price, np.sin(angle), np.cos(angle)], np.float32)


class Fares(gymnasium.Env):
    """Price 120 seats over the twelve weeks before a flight. Late buyers pay more, and each flight has its own draw."""

    observation_space = Box(0, np.inf, (3,), np.float32)
    action_space = Discrete(12)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.weeks, self.seats, self.interest = 12, 120, self.np_random.uniform(20, 70)
        return self._seen(), {}

    def step(self, action):
        fare = 60 + 50 * int(action)
        tolerated = 90 + 260 * 0.7 ** (self.weeks - 1)
        sold = min(self.seats, self.np_random.poisson(self.interest * np.exp(-fare / tolerated)))
        self.seats -= sold
        self.weeks -= 1
        return self._seen(), float(fare * sold), self.weeks == 0 or self.seats == 0, False, {}

    def _seen(self):
        return np.array([self.weeks, self.seats, self.interest], np.float32)


class Furnace(gymnasium.Env):
    """Hold two coupled zones at their set points, in kelvin. Each step computes for 4 ms, as a solver would."""

    observation_space = Box(0, np.inf, (6,), np.float32)
    action_space = Box(0, 50_000, (2,), np.float32)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.minute, self.wanted = 0, self.np_random.uniform(800, 1000) + self.np_random.uniform(-40, 40, 2)
        self.zones = self.np_random.uniform(700, 1100, 2)
        self.heaters = self.zones.copy()
        return self._seen(), {}

    def step(self, action):
        until = time.thread_time() + 0.004
        while time.thread_time() < until:
            pass
        watts = np.asarray(action, float)
        flow = 0.25 * (self.heaters - self.zones)
        self.heaters += watts / 1000 - flow
        self.zones += flow + 0.05 * (self.zones[::-1] - self.zones) - 0.04 * (self.zones - 300)
        self.minute += 1
        cost = 0.5 * np.abs(self.zones - self.wanted).sum() + 2e-5 * watts.sum()
        return self._seen(), -float(cost), False, self.minute == 50, {}

    def _seen(self):
        return np.concatenate([self.zones, self.heaters, self.wanted]).astype(np.float32)

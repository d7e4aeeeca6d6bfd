"""Settings that move as training goes on. None depends on the budget, so a longer run begins as a shorter one."""

import math
from typing import NamedTuple

from gymdeck.engine.config.sections.base import Schedule
from gymdeck.engine.config.settings import Config


class Clock(NamedTuple):
    decisions: int
    episodes: int


def scheduled(shape: Schedule, start: float, floor: float, horizon: int, clock: Clock) -> float:
    floor = min(floor, start)
    if shape == "linear":
        return start + (floor - start) * min(1, clock.decisions / horizon)
    if shape == "exponential":
        return floor + (start - floor) * math.exp(-clock.decisions / horizon)
    if shape == "logarithmic":
        return max(floor, start * min(1, 1 - math.log10((clock.episodes + 1) / horizon)))
    return start


def learning_rate(config: Config, clock: Clock) -> float:
    agent = config.agent
    return scheduled(
        agent.learning_rate_schedule, agent.learning_rate, agent.learning_rate_floor, agent.learning_rate_horizon, clock
    )


def epsilon(config: Config, clock: Clock) -> float:
    explore = config.explore
    return scheduled(explore.epsilon_schedule, explore.epsilon, explore.epsilon_floor, explore.epsilon_horizon, clock)

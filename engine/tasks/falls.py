"""What counts as a fall, for tasks in which a body can fall or crash."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gymdeck.engine.config.settings import Config

# The name of the episode's figure, and of the flag on its last transition.
FELL = "fell"
# Gymnasium's Box2D tasks pay exactly this for a fall or a crash.
_PENALTY = -100


def has_falls(config: Config) -> bool:
    return config.env.falls != "none"


def is_fall(config: Config, terminated: bool, last_reward: float) -> bool:
    rule = config.env.falls
    return terminated and (rule == "termination" or (rule == "penalty" and last_reward == _PENALTY))

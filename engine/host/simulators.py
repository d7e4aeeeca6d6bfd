"""What a simulator needs so that an episode depends on its seed and actions alone."""

from __future__ import annotations

import re
from typing import Any


class Simulator:
    """The hooks of a task family that hosts call. They also apply to a user's subclass or factory of its tasks."""

    # A regular expression for the modules that define its environments' classes. Empty if it needs no hooks.
    modules = ""
    # Whether a new environment must be reset once before its episodes are repeatable.
    first_episode_differs = False

    def before_reset(self, env: Any) -> None:
        """Clear what the last episode left behind in the unwrapped environment."""


# The task families, which `start.py` puts here when a host starts.
SIMULATORS: list[Simulator] = []


def simulator_of(env: Any) -> Simulator:
    """The one that defines the unwrapped environment's class, or one of its base classes."""
    modules = [ancestor.__module__ for ancestor in type(env).__mro__]
    for simulator in SIMULATORS:
        if simulator.modules and any(re.fullmatch(simulator.modules, module) for module in modules):
            return simulator
    return Simulator()

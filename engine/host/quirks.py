"""What particular simulators need, so that an episode depends on its seed and actions alone."""

from __future__ import annotations

from typing import Any


def settle(env: Any) -> None:
    """Call this once, when the environment is made."""
    if type(env.unwrapped).__module__.startswith("pybullet_envs"):
        # Bullet counts the floor as a part of the body only from the second episode on, so the first differs.
        env.reset(seed=0)


def is_walker(env: Any) -> bool:
    return any(each.__module__.endswith("envs.box2d.bipedal_walker") for each in type(env.unwrapped).__mro__)


def renew_world(walker: Any) -> None:
    """BipedalWalker keeps its Box2D world across resets, and the solver's leftovers change later episodes."""
    walker._destroy()
    walker.world = type(walker.world)()

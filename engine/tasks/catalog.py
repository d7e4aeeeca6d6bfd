"""The list of task families, and looking one up without loading any environment."""

from __future__ import annotations

import functools
import importlib
import re

from gymdeck.engine.tasks.family import Family, install_extra

__all__ = ["action_names", "families", "family_of", "install_extra", "is_built_in"]

# Modules in this folder, each with a `FAMILY`. The first whose `ids` match has the task.
_MODULES = (
    "walker",
    "box2d",
    "classic_control",
    "grid_worlds",
    "atari",
    "bullet",
    "mujoco",
    "retro",
)


@functools.lru_cache(maxsize=None)
def families() -> tuple[Family, ...]:
    return tuple(importlib.import_module(f"{__package__}.{name}").FAMILY for name in _MODULES)


def family_of(env_id: str) -> Family:
    """An id that no family lists gets the default of every hook."""
    return next((family for family in families() if re.fullmatch(family.ids, env_id)), Family())


def action_names(class_name: str) -> tuple[str, ...]:
    """By class and not by id, so that a task from a user's factory has its names too."""
    return next((family.action_names[class_name] for family in families() if class_name in family.action_names), ())


def is_built_in(env_id: str, python: str) -> bool:
    """Whether it is one of the tasks that come with gymdeck, and so none of the user's code."""
    return not python and ":" not in env_id

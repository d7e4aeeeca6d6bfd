"""What is known of particular environments by their id, without importing them."""

import re
from typing import Literal, NamedTuple


class Extra(NamedTuple):
    name: str
    # Importing this registers the environments.
    module: str


def game_system(env_id: str) -> Literal["atari", "retro"] | None:
    if re.fullmatch(r"ALE/\w+(-v\d+)?|\w+NoFrameskip-v4", env_id):
        return "atari"
    return "retro" if env_id.startswith("retro/") else None


class Family(NamedTuple):
    # Names the files in presets/defaults that lie under its tasks' presets. Empty for none.
    defaults: str = ""
    # Whether it runs only in gymdeck's own Python.
    built_in_only: bool = False
    # Whether a trained policy may be called with a whole stack of frames.
    takes_stacks: bool = False


def family_of(env_id: str) -> Family:
    system = game_system(env_id)
    return Family(system or "", bool(system), system == "atari")


def is_built_in(env_id: str, python: str) -> bool:
    """Whether it is one of the tasks that come with gymdeck, and so none of the user's code."""
    return not python and ":" not in env_id


def needed_extra(env_id: str) -> Extra | None:
    if re.fullmatch(r"\w+BulletEnv-v\d+", env_id):
        return Extra("bullet", "pybullet_envs_gymnasium")
    bodies = "Ant|HalfCheetah|Hopper|Humanoid(Standup)?|Inverted(Double)?Pendulum|Pusher|Reacher|Swimmer|Walker2d"
    if re.fullmatch(rf"({bodies})-v\d+", env_id):
        return Extra("mujoco", "mujoco")
    return Extra("retro", "stable_retro") if game_system(env_id) == "retro" else None


def install_command(extra: str) -> str:
    return f'in gymdeck\'s source folder, run: uv tool install --python 3.11 ".[{extra}]" (or pip install ".[{extra}]")'

"""Making the environment that a config names."""

import copy
import importlib
import inspect
import random
import warnings
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import find_highest_version, get_env_id, parse_env_id

from gymdeck.engine.config.agents import split_reference
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.catalog import game_system, install_command, needed_extra
from gymdeck.engine.envs.wrappers import OwnRandomness
from gymdeck.engine.errors import InputError, suggest
from gymdeck.engine.usercode import load_reference

Env = gymnasium.Env[Any, Any]
_PLAIN_WALKERS = ("BipedalWalker-v3", "BipedalWalkerHardcore-v3")


def make_env(config: Config, code: Path | None = None, *, render: bool = False) -> Env:
    """The environment, without a time limit: callers count to env.max_episode_steps themselves.

    `code` is the run's folder of copied user files. With `render`, render() gives RGB frames.
    """
    env_id = config.env.id
    _import_extra(env_id)
    if system := game_system(env_id):
        game: Env = importlib.import_module(f"{__package__}.{system}").make_game(config, render=render)
        return game
    # Whatever a constructor draws at random, such as a maze, has to be the same in every copy.
    random.seed(0)
    np.random.seed(0)
    kwargs = copy.deepcopy(config.env.kwargs)
    kwargs.pop("render_mode", None)
    if reference := split_reference(env_id):
        env = _from_factory(load_reference(*reference, code), kwargs, render)
    else:
        env = _registered(env_id, kwargs, render)
    ancestry = type(env.unwrapped).__mro__
    if any(ancestor.__module__ == "gymnasium.envs.box2d.bipedal_walker" for ancestor in ancestry):
        from gymdeck.engine.envs.walker import FreshWorld, QuickWalker

        # A user's walker may have rules of its own, in a subclass or a wrapper.
        env = QuickWalker(env) if env_id in _PLAIN_WALKERS and not render else FreshWorld(env)
    if ancestry[0].__module__.startswith("pybullet_envs"):
        # Bullet counts the floor as a part of the body only from the second episode on, so the first differs.
        env.reset(seed=0)
    if reference or not ancestry[0].__module__.startswith(("gymnasium.", "pybullet_envs")):
        env = OwnRandomness(env)
    return env


def registered_spec(env_id: str) -> gymnasium.envs.registration.EnvSpec:
    module, _, name = env_id.rpartition(":")
    if module:
        importlib.import_module(module)
    if name in gymnasium.registry:
        return gymnasium.registry[name]
    try:
        namespace, base, _ = parse_env_id(name)
    except gymnasium.error.Error:
        namespace, base = None, ""
    if (version := find_highest_version(namespace, base)) is not None:
        raise InputError(f"Gymnasium has no {name}. The current version is {get_env_id(namespace, base, version)}.")
    hint = f" Write {name}:ClassName." if name.endswith(".py") else suggest(name, gymnasium.registry)
    raise InputError(f"Unknown environment {name!r}.{hint or ' Give a registered id or file.py:Name.'}")


def _import_extra(env_id: str) -> None:
    if extra := needed_extra(env_id):
        try:
            importlib.import_module(extra.module)
        except ModuleNotFoundError:
            raise InputError(f"{env_id} needs the {extra.name} extra: {install_command(extra.name)}.") from None


def _registered(env_id: str, kwargs: dict[str, Any], render: bool) -> Env:
    kwargs.update(max_episode_steps=-1, disable_env_checker=True, **({"render_mode": "rgb_array"} if render else {}))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return gymnasium.make(registered_spec(env_id), **kwargs)


def _from_factory(factory: Any, kwargs: dict[str, Any], render: bool) -> Env:
    if not callable(factory):
        raise InputError("The name after the colon must be an environment's class, or a function that makes one.")
    if render and "render_mode" in inspect.signature(factory).parameters:
        kwargs["render_mode"] = "rgb_array"
    env = factory(**kwargs)
    if not isinstance(env, gymnasium.Env):
        raise InputError(f"{type(env).__name__} must derive from gymnasium.Env (the retired gym.Env will not do).")
    if render and env.unwrapped.render_mode is None:
        env.unwrapped.render_mode = "rgb_array"
    return env

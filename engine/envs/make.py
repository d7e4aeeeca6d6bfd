"""Making the tasks that come with gymdeck, in its own Python."""

import copy
import importlib
import importlib.util
import warnings
from typing import Any

import gymnasium
import msgspec

from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import InputError
from gymdeck.engine.host import quirks
from gymdeck.engine.host.load import find_spec
from gymdeck.engine.tasks.catalog import game_system, install_command, needed_extra

Env = gymnasium.Env[Any, Any]


def make_env(config: Config, *, render: bool = False) -> Env:
    """The environment, without a time limit: callers count to env.max_episode_steps themselves.

    With `render`, render() gives RGB frames.
    """
    env_id = config.env.id
    _import_extra(env_id)
    if system := game_system(env_id):
        game: Env = importlib.import_module(f"{__package__}.{system}").make_game(config, render=render)
        return game
    kwargs = copy.deepcopy(config.env.kwargs)
    kwargs.pop("render_mode", None)
    kwargs.update(max_episode_steps=-1, disable_env_checker=True, **({"render_mode": "rgb_array"} if render else {}))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        spec = find_spec(env_id, gymnasium.registry)
        if ".box2d." in str(spec.entry_point) and not importlib.util.find_spec("Box2D"):
            raise InputError(f"{env_id} needs Box2D, which has no wheel for Linux on ARM. Choose another task.")
        env = gymnasium.make(spec, **kwargs)
    quirks.settle(env)
    if quirks.is_walker(env):
        from gymdeck.engine.envs.walker import FreshWorld, QuickWalker

        return FreshWorld(env) if render else QuickWalker(env)
    return env


def make_copies(request: dict[str, Any], made: list[Env]) -> dict[str, Any]:
    """For a host: add the copies that it was asked for to `made`, and give their time limit and threshold."""
    config: Config = msgspec.msgpack.decode(request["config"], type=Config)
    for _ in range(request["count"]):
        made.append(make_env(config, render=request["render"]))
    spec, kwargs = made[0].spec if game_system(config.env.id) else gymnasium.spec(config.env.id), config.env.kwargs
    assert spec
    return {
        "limit": kwargs.get("max_episode_steps") or spec.max_episode_steps,
        # Keyword arguments may make it another task.
        "threshold": None if spec.reward_threshold is None or kwargs else float(spec.reward_threshold),
    }


def _import_extra(env_id: str) -> None:
    if extra := needed_extra(env_id):
        try:
            importlib.import_module(extra.module)
        except ModuleNotFoundError:
            raise InputError(f"{env_id} needs the {extra.name} extra: {install_command(extra.name)}.") from None

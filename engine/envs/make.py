"""Making the tasks that come with gymdeck, in its own Python."""

import importlib
import warnings
from typing import Any

import gymnasium
import msgspec
from gymnasium.envs.registration import EnvSpec

from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import InputError
from gymdeck.engine.tasks.catalog import family_of
from gymdeck.engine.tasks.family import Family, Requirement, install_extra

Env = gymnasium.Env[Any, Any]


class _WithResetHook(gymnasium.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: Env, family: Family) -> None:
        super().__init__(env)
        self._family = family
        # Steps go straight to the environment, which saves a call on each.
        self.step = env.step  # type: ignore[method-assign]
        self.step_unseen = getattr(env, "step_unseen", env.step)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self._family.before_reset(self.unwrapped)
        return self.env.reset(seed=seed, options=options)


def make_env(config: Config, *, render: bool = False) -> Env:
    """The environment, without a time limit: callers count to env.max_episode_steps themselves.

    With `render`, render() gives RGB frames.
    """
    family = family_of(config.env.id)
    if family.requirement:
        _require(family.requirement, config.env.id)
    env: Env = family.make(config, render)
    if family.first_episode_differs:
        env.reset(seed=0)
    return env if type(family).before_reset is Family.before_reset else _WithResetHook(env, family)


def make_copies(request: dict[str, Any], made: list[Env]) -> dict[str, Any]:
    """For a host: add the copies that it was asked for to `made`, and give their time limit and threshold."""
    config: Config = msgspec.msgpack.decode(request["config"], type=Config)
    for _ in range(request["count"]):
        made.append(make_env(config, render=request["render"]))
    spec, kwargs = made[0].unwrapped.spec or EnvSpec(config.env.id), config.env.kwargs
    if spec.entry_point:  # Gymnasium made it, and left the time limit out of its spec.
        spec = gymnasium.spec(spec.id)
    return {
        "limit": kwargs.get("max_episode_steps") or spec.max_episode_steps,
        # Keyword arguments may make it another task.
        "threshold": None if spec.reward_threshold is None or kwargs else float(spec.reward_threshold),
    }


def _require(requirement: Requirement, env_id: str) -> None:
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            importlib.import_module(requirement.module)
    except ModuleNotFoundError:
        extra = requirement.extra
        raise InputError(f"{env_id} needs the {extra} extra: {install_extra(extra)}") from None

"""Making and listing the environments in Gymnasium's registry."""

import copy
import warnings
from typing import Any

import gymnasium

from gymdeck.engine.config.settings import Config
from gymdeck.engine.host.load import find_spec

# Placeholders that only raise an error.
_UNUSABLE = "GymV2"


def make_registered(config: Config, render: bool) -> gymnasium.Env[Any, Any]:
    kwargs = copy.deepcopy(config.env.kwargs)
    kwargs.pop("render_mode", None)
    kwargs.update(max_episode_steps=-1, disable_env_checker=True, **({"render_mode": "rgb_array"} if render else {}))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        return gymnasium.make(find_spec(config.env.id, gymnasium.registry), **kwargs)


def newest_ids(namespace: str | None = None) -> list[str]:
    """The newest version of each environment in the namespace, sorted by name."""
    specs = sorted(gymnasium.registry.values(), key=lambda spec: spec.version or 0)
    newest = {spec.name: spec.id for spec in specs if spec.namespace == namespace and not spec.id.startswith(_UNUSABLE)}
    return [newest[name] for name in sorted(newest)]

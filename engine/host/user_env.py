"""The user's environment as the rest of the host needs it: on Gymnasium's API, and repeatable from a seed."""

from __future__ import annotations

import sys
import warnings
from typing import Any, Collection

from gymdeck.engine.errors import InputError
from gymdeck.engine.host import wrappers
from gymdeck.engine.host.attributes import Attributes
from gymdeck.engine.host.parameters import parameters_of, takes
from gymdeck.engine.host.randomness import GENERATORS, GlobalStreams, fixed_entropy, has_no_seed, reseed
from gymdeck.engine.host.simulators import simulator_of
from gymdeck.engine.host.spaces import is_a


class UserEnv:
    """`modules` are the user's own, if this copy has them to itself. `large` is as for `Attributes.snapshot`."""

    def __init__(self, env: Any, streams: GlobalStreams, modules: Collection[str], large: Collection[str]) -> None:
        for name in ("observation_space", "action_space"):
            if not is_a(getattr(env, name, None), "Space"):
                raise InputError(f"The environment must set self.{name} to one of gymnasium.spaces in __init__.")
        self.env, self.streams, self.unwrapped, self._large = env, streams, env.unwrapped, large
        self.observation_space, self.action_space = env.observation_space, wrappers.action_space(env)
        self.metadata = env.metadata or {}
        self._old_api = not any(each.__module__ == "gymnasium.core" for each in type(env).__mro__)
        self._takes_seed = all(takes(layer.reset, "seed", among_keywords=True) for layer in wrappers.layers(env))
        if not (self._takes_seed or self._old_api):
            raise InputError("reset() takes no seed. Write: def reset(self, *, seed=None, options=None).")
        self.step = self._old_api_step if self._old_api else env.step
        self._simulator = simulator_of(self.unwrapped)
        if self._simulator.first_episode_differs:
            self._plain_reset(0)
        own = [layer for layer in wrappers.layers(env)[:-1] if not wrappers.from_library(layer)]
        roots = {"": self.unwrapped, **{f"wrapper {place}.": layer for place, layer in enumerate(own)}}
        self.attributes = Attributes({**roots, **module_roots(modules)})
        self._unseeded = {name: each for name, each in self.attributes.generators() if has_no_seed(each)}
        self.attributes.leave_out(self._unseeded)
        self._as_made = self.attributes.snapshot(large)

    def reset(self, *, seed: int) -> Any:
        """Also seeds every generator that has no seed of its own, even if the environment ignores `seed`."""
        self.streams.begin(seed)
        for place, generator in enumerate(self._unseeded.values()):
            reseed(generator, [seed, 2 + place])
        with fixed_entropy(1 + seed):
            if isinstance(generator := getattr(self.unwrapped, "np_random", None), GENERATORS):
                reseed(generator, seed)
            for space in (self.env.action_space, self.observation_space):
                space.seed(seed)
            self._simulator.before_reset(self.unwrapped)
            outcome = self._plain_reset(seed)
        self.streams.leave()
        return outcome

    def render(self) -> Any:
        if self._old_api and "mode" in parameters_of(self.unwrapped.render):
            return self.env.render(mode="rgb_array")
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    def carried(self) -> dict[str, Any]:
        """The attributes that differ from when it was made, such as a curriculum's level."""
        now, made = self.attributes.snapshot(self._large), self._as_made
        return {name: value for name, value in now.items() if made.get(name, ()) != value}

    def recall(self, carried: dict[str, Any]) -> None:
        self.attributes.recall({**self._as_made, **carried})

    def _plain_reset(self, seed: int) -> Any:
        return self._old_api_reset(seed) if self._old_api else self.env.reset(seed=seed)

    def _old_api_reset(self, seed: int) -> Any:
        if not self._takes_seed and hasattr(self.env, "seed"):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self.env.seed(seed)
        outcome = self.env.reset(seed=seed) if self._takes_seed else self.env.reset()
        parts = getattr(self.observation_space, "spaces", None)
        pair = isinstance(parts, tuple) and len(parts) == 2 and is_a(parts[1], "Dict")
        has_info = isinstance(outcome, tuple) and len(outcome) == 2 and isinstance(outcome[1], dict)
        return outcome if has_info and not (pair and set(outcome[1]) == set(parts[1].spaces)) else (outcome, {})  # type: ignore[index]

    def _old_api_step(self, action: Any) -> Any:
        outcome = self.env.step(action)
        if not isinstance(outcome, (tuple, list)) or len(outcome) != 4:
            return outcome
        observation, reward, done, info = outcome
        info = info if isinstance(info, dict) else {}
        truncated = bool(done and info.get("TimeLimit.truncated"))
        return observation, reward, bool(done) and not truncated, truncated, info


def module_roots(names: Collection[str]) -> dict[str, Any]:
    """The modules and their classes, for `Attributes`."""
    roots: dict[str, Any] = {}
    for name in filter(sys.modules.__contains__, names):
        module = sys.modules[name]
        # A file that is imported under a private name has another one in each process.
        prefix = f"module {'' if name.startswith('user_') else name}."
        roots[prefix] = module
        for label, value in vars(module).items():
            if isinstance(value, type) and value.__module__ == name and not is_a(value, "EnumMeta", "EnumType"):
                roots[f"{prefix}{label}."] = value
    return roots

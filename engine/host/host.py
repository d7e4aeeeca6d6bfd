"""What a host does for gymdeck. Each public method answers the request of that name, with plain values."""

from __future__ import annotations

import dataclasses
import importlib
import sys
import traceback
from typing import Any, Callable, Sequence

import numpy as np

from gymdeck.engine.errors import InputError
from gymdeck.engine.host import load, wrappers
from gymdeck.engine.host.attributes import changes
from gymdeck.engine.host.copies import Copies, Rules
from gymdeck.engine.host.frozen import FrozenFiles
from gymdeck.engine.host.goals import GoalRewards
from gymdeck.engine.host.randomness import GlobalStreams, one_world
from gymdeck.engine.host.rules import RuledEnv
from gymdeck.engine.host.spaces import is_a, read_actions, read_observations
from gymdeck.engine.host.study import Study
from gymdeck.engine.host.user_env import UserEnv

_DRAWS_NOTHING = 'The environment draws nothing. Let render() return an image if render_mode is "rgb_array".'


class Host:
    """`request` says what to make; `envs/hosts.py` writes it. A built-in task has no `files`."""

    def __init__(self, request: dict[str, Any], files: FrozenFiles | None, pulse: Callable[[], None] | None) -> None:
        self._request, self._files, self._pulse = request, files, pulse
        self.envs: list[Any] = []
        self._made: list[Any] = []
        self._after_reset: list[dict[str, Any]] = []
        if files:
            sys.path[:0] = request["first_paths"]
            sys.path += request["last_paths"]

    def open(self) -> dict[str, Any]:
        """Make the copies, and describe the environment."""
        request = self._request
        facts = self._make_own(self._files) if self._files else self._make_built_in()
        env = self.envs[0]
        observations = read_observations(env.observation_space, request["image_shrink"], request["grey"])
        actions = read_actions(env.action_space)
        self._copies = Copies(self.envs, observations, actions, self._pulse)
        self._copies.follow(Rules(1))
        self._goal_rewards = GoalRewards(env.env if isinstance(env, UserEnv) else env, observations)
        self._study = Study(self._copies, observations, self._goal_rewards, self._files) if request["trial"] else None
        fps = env.metadata.get("render_fps") or env.metadata.get("video.frames_per_second")
        return {
            "observations": dataclasses.asdict(observations),
            "actions": dataclasses.asdict(actions),
            "spaces": [str(env.observation_space), str(env.action_space)],
            "kind": type(env.unwrapped).__name__,
            "fps": float(fps or 30),
            "action_names": [str(name) for name in env.metadata.get("action_names") or ()],
            "python": sys.version.partition(" ")[0],
            **facts,
        }

    def renew(self) -> None:
        """Replace the copies with new ones, which spares a new process its imports."""
        self.close()
        self.envs = []
        self.open()

    def follow(self, rules: Sequence[Any]) -> None:
        self._copies.follow(Rules(*rules))

    def tick(self, actions: Any, seeds: Sequence[int | None]) -> tuple[Any, Any, Any]:
        """The outcomes, the observations, and any action masks."""
        outcomes, repeat = (self._study or self._copies).tick(actions, seeds), self._copies.repeat
        return outcomes, repeat.views, repeat.masks

    def ruled_action(self) -> Any:
        """What a baseline's function last chose in the first copy, in an agent's terms."""
        return self.envs[0].chosen

    def find_masks(self, apply: bool) -> tuple[str, Any]:
        assert self._study
        return self._study.find_masks(apply), self._copies.repeat.masks

    def goal_rewards(self, achieved: bytes, desired: bytes) -> bytes:
        """All three are float32."""
        return self._goal_rewards(*(np.frombuffer(goals, np.float32) for goals in (achieved, desired))).tobytes()

    def state(self) -> list[dict[str, Any]]:
        return self._copies.state()

    def restore(self, states: Sequence[dict[str, Any]]) -> tuple[list[bool], Any, Any]:
        return self._copies.restore(states), self._copies.repeat.views, self._copies.repeat.masks

    def abandon(self, which: Sequence[bool]) -> None:
        self._copies.abandon(which)

    def recall(self, carried: dict[str, Any]) -> None:
        self._copies.recall(carried)

    def remembers(self) -> bool:
        """Whether a reset now leaves any attribute other than it did at the first call."""
        self._copies.tick(self._copies.no_actions(), [0] * len(self.envs))
        self._copies.abandon([True] * len(self.envs))
        now = [env.attributes.snapshot(()) for env in self.envs]
        self._after_reset = self._after_reset or now
        return any(map(changes, self._after_reset, now))

    def findings(self) -> dict[str, Any]:
        assert self._study
        return self._study.findings()

    def files_used(self) -> dict[str, Any]:
        """Close the copies, since many write only then, and tell what they did with the user's files."""
        self.close()
        assert self._files
        used = {name: sorted(getattr(self._files, name)) for name in ("read", "written", "listed", "databases")}
        return {**used, "starts_programs": self._files.starts_programs}

    def render(self) -> tuple[tuple[int, ...], Any]:
        """The first copy's frame: its shape, [height, width, 3], and its bytes."""
        try:
            frame = np.asarray(self.envs[0].render())
        except NotImplementedError:
            raise InputError(_DRAWS_NOTHING) from None
        except Exception as error:
            modes = self.envs[0].metadata.get("render_modes") or self.envs[0].metadata.get("render.modes")
            if modes and "rgb_array" not in modes:
                raise InputError(_DRAWS_NOTHING) from error
            raise
        if frame.ndim not in (2, 3) or frame.dtype.kind not in "biuf" or not frame.size:
            raise InputError(_DRAWS_NOTHING)
        if frame.dtype.kind in "fb" and frame.max() <= 1:
            frame = frame * 255
        frame = np.atleast_3d(frame).astype(np.uint8, copy=False)
        frame = np.ascontiguousarray(frame[..., :1].repeat(3, 2) if frame.shape[2] < 3 else frame[..., :3])
        return frame.shape, frame

    def close(self) -> None:
        """One copy's failure does not keep the others open."""
        while self._made:
            try:
                self._made.pop().close()
            except Exception:
                traceback.print_exc()

    def _make_built_in(self) -> dict[str, Any]:
        built_in = importlib.import_module("gymdeck.engine.envs.make")
        self.envs = self._made
        return built_in.make_copies(self._request, self._made)

    def _make_own(self, files: FrozenFiles) -> dict[str, Any]:
        request = self._request
        removed: list[str] = []
        with one_world():
            maker = load.find_maker(request["id"], request["entry"], files)
            rule = request["rule"] and load.find_rule(request["rule"], files)
        alone = request["count"] == 1
        for _ in range(request["count"]):
            with one_world():
                self._made.append(env := load.make(maker, request["kwargs"], request["render"]))
            if not request["keeps_normalisers"]:
                env, removed = wrappers.without_normalisers(env)
            modules = list(files.modules) if request["owns_modules"] else ()
            options = (env, GlobalStreams(request["draws"], alone), modules, request["carried"])
            self.envs.append(RuledEnv(rule, *options) if rule else UserEnv(*options))
            if self._pulse:
                self._pulse()
        # A factory or keyword arguments may have made it another task than the one that the threshold is for.
        threshold = maker.reward_threshold if is_a(maker, "EnvSpec") and not request["kwargs"] else None
        limit = wrappers.time_limit(env) or getattr(getattr(env, "spec", None), "max_episode_steps", None)
        return {
            "limit": limit and int(limit),
            "threshold": None if threshold is None else float(threshold),
            "removed": removed,
            "packages": _versions(files),
        }


def _versions(files: FrozenFiles) -> dict[str, str]:
    """Of the installed packages that are loaded."""
    modules = {name: vars(module) for name, module in list(sys.modules.items()) if "." not in name and module}
    return {
        name: str(names["__version__"])
        for name, names in modules.items()
        if "__version__" in names and "-packages/" in (names.get("__file__") or "") and name not in files.modules
    }

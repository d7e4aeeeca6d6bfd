"""Playing a policy one step at a time, for those who watch: the live view, `watch` and `video`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import read_reward
from gymdeck.engine.envs.make import make_env
from gymdeck.engine.errors import InputError
from gymdeck.engine.policy.policy import Policy


class Moment(NamedTuple):
    step: int
    observation: Any
    # None at the episode's start.
    action: Any
    score: float
    over: bool


class Player:
    def __init__(self, config: Config, code: Path | None = None) -> None:
        self.env = make_env(config, code, render=True)
        # Steps per second at natural speed.
        self.fps = float(self.env.metadata.get("render_fps") or 30)

    def play(self, policy: Policy, seed: int) -> Iterator[Moment]:
        """One episode. Between moments, `frame()` shows the current one."""
        observation, _ = self.env.reset(seed=seed)
        policy.reset(seed)
        moment = Moment(0, observation, None, 0.0, False)
        yield moment
        while not moment.over:
            action = policy(moment.observation)
            observation, reward, terminated, truncated, _ = self.env.step(action)
            over = bool(terminated or truncated) or moment.step + 1 >= policy.spec.layout.max_episode_steps
            moment = Moment(moment.step + 1, observation, action, moment.score + read_reward(reward), over)
            yield moment

    def frame(self) -> np.ndarray:
        """[height, width, 3] bytes."""
        try:
            frame = np.asarray(self.env.render())
        except NotImplementedError:
            frame = np.zeros(0)
        if frame.ndim not in (2, 3):
            raise InputError(
                'The environment draws nothing. Let render() return an image if render_mode is "rgb_array".'
            )
        if frame.dtype.kind == "f" and frame.max() <= 1:
            frame = frame * 255
        frame = np.atleast_3d(frame).astype(np.uint8, copy=False)
        return frame.repeat(3, 2) if frame.shape[2] == 1 else frame[..., :3]

    def close(self) -> None:
        self.env.close()

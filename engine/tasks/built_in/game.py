"""What emulated games share: the protocol that turns frames into steps, and screens into small grey images."""

import math
from collections.abc import Collection
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec

from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import InputError, suggest
from gymdeck.engine.host.info import CUT

FRAMES_PER_STEP = 4
# Half an hour of play.
_MOST_STEPS = 27_000


class Shrinker:
    """Resizes a grey image so that each new pixel is the mean of the area that it covers."""

    def __init__(self, old: tuple[int, ...], new: tuple[int, ...]) -> None:
        self._new = new
        self._rows, self._columns = _shares(old[0], new[0]), _shares(old[1], new[1]).T.copy()

    def __call__(self, image: np.ndarray) -> np.ndarray:
        rows = self._rows @ image.astype(np.float32).reshape(-1, self._rows.shape[1], image.shape[1])
        means = rows.reshape(-1, len(self._columns)) @ self._columns
        return np.rint(means).astype(np.uint8).reshape(self._new)


def _shares(old: int, new: int) -> np.ndarray:
    """[new, old]: each old pixel's weight in each new one, over the shortest stretch after which they repeat."""
    repeats = math.gcd(old, new)
    old, new = old // repeats, new // repeats
    covered = np.clip(np.arange(new + 1)[:, None] * old / new - np.arange(old), 0, 1)
    return np.asarray(np.diff(covered, axis=0) * new / old, np.float32)


class Game(gymnasium.Env[np.ndarray, Any]):
    """Gives one frame a step, and the game's own score. An episode depends on its seed and actions alone.

    A subclass drives the emulator, through the methods at the end.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 60 // FRAMES_PER_STEP}

    def __init__(self, config: Config, screen: tuple[int, ...], actions: int, render: bool) -> None:
        self._settings = settings = config.atari
        top, bottom, left, right = settings.crop
        kept = (screen[0] - top - bottom, screen[1] - left - right)
        if min(kept) < 1:
            raise InputError(f"atari.crop leaves nothing of the {screen[0]}×{screen[1]} screen. Cut off less.")
        self._window = (slice(top, top + kept[0]), slice(left, left + kept[1]))
        self._shrink = Shrinker(kept, (settings.height, settings.width))
        self.observation_space = gymnasium.spaces.Box(0, 255, (settings.height, settings.width), np.uint8)
        self.action_space = gymnasium.spaces.Discrete(actions)
        self.spec = EnvSpec(config.env.id, max_episode_steps=_MOST_STEPS)
        self.render_mode = "rgb_array" if render else None
        self._picture: np.ndarray | None = None
        self._held = self._lives = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, Any]:
        super().reset(seed=seed)
        self._restart(int(self.np_random.integers(max(1, self._settings.noops))))
        self._held, self._lives = 0, self._count_lives()
        if self.render_mode:
            self._picture = self._colours()
        return self._shrink(self._grey()[self._window]), {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        reward, sticky = 0.0, self._settings.sticky
        for frame in range(FRAMES_PER_STEP):
            if frame == FRAMES_PER_STEP - 1:
                earlier, picture = self._grey(), self._colours() if self.render_mode else None
            if not sticky or self.np_random.random() >= sticky:
                self._held = action
            reward += self._advance(self._held)
        # Games draw some things only on every other frame, so the brighter of the last two counts.
        grey = np.maximum(earlier, self._grey())
        if picture is not None:
            self._picture = np.maximum(picture, self._colours())
        lives, self._lives = self._lives, self._count_lives()
        info = {CUT: True} if self._lives < lives and self._settings.life_ends_return else {}
        return self._shrink(grey[self._window]), reward, self._over(), False, info

    def render(self) -> Any:
        return self._picture

    def _restart(self, idle_frames: int) -> None:
        raise NotImplementedError

    def _advance(self, action: int) -> float:
        """Emulate one frame, and return its reward. Once the game is over, that is 0."""
        raise NotImplementedError

    def _over(self) -> bool:
        raise NotImplementedError

    def _count_lives(self) -> int:
        raise NotImplementedError

    def _grey(self) -> np.ndarray:
        raise NotImplementedError

    def _colours(self) -> np.ndarray:
        raise NotImplementedError


def check_kwargs(config: Config, known: Collection[str]) -> None:
    for name in config.env.kwargs:
        if name not in known:
            raise InputError(
                f"{config.env.id} takes no env.kwargs.{name}.{suggest(name, known)} It takes {' and '.join(known)}; "
                "sticky actions and the rest of the protocol are the atari.* settings."
            )

"""Console games on stable-retro. It allows one emulator in a process, so the games take turns on it."""

import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np
import stable_retro
from PIL import Image

from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import InputError, suggest
from gymdeck.engine.tasks.built_in.game import Game, check_kwargs

_DIRECTIONS = ("UP", "DOWN", "LEFT", "RIGHT")
# The process's one environment, under its game's name.
_loaded: dict[str, Any] = {}


class RetroGame(Game):
    """Holds its own state of the emulator, and puts it in place for each step."""

    def __init__(self, config: Config, render: bool) -> None:
        check_kwargs(config, ("actions", "state"))
        self._name = _game_name(config.env.id)
        console, kwargs = self._console(), config.env.kwargs
        states = stable_retro.data.list_states(self._name)
        start = kwargs.get("state", Path(console.statename or "").stem)
        if start not in states:
            raise InputError(f"env.kwargs.state must be one of {', '.join(states)} for {config.env.id}.")
        self._start = gzip.decompress(_file(self._name, f"{start}.state").read_bytes())
        self._state = self._start
        self._masks = _button_masks(console.buttons, kwargs.get("actions"))
        self._has_lives = "lives" in console.data.list_variables()
        self._ended = False
        super().__init__(config, console.observation_space.shape, len(self._masks), render)

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        self._load_state(self._state)
        outcome = super().step(action)
        self._state = self._console().em.get_state()
        return outcome

    def _console(self) -> Any:
        if self._name not in _loaded:
            while _loaded:
                _loaded.popitem()[1].close()
            _loaded[self._name] = stable_retro.make(self._name, render_mode=None)
        return _loaded[self._name]

    def _load_state(self, state: bytes) -> None:
        console = self._console()
        console.em.set_state(state)
        # Rewards are differences between two readings of the memory, and the first must be this game's.
        console.data.reset()
        console.data.update_ram()

    def _restart(self, idle_frames: int) -> None:
        self._load_state(self._start)
        console, self._ended = self._console(), False
        console.em.set_button_mask(np.zeros_like(self._masks[0]), 0)
        # A state holds no picture, so one frame is always drawn.
        for _ in range(1 + idle_frames):
            console.em.step()
        console.data.update_ram()
        self._state = console.em.get_state()

    def _advance(self, action: int) -> float:
        if self._ended:
            return 0.0
        console = self._console()
        console.em.set_button_mask(self._masks[action], 0)
        console.em.step()
        console.data.update_ram()
        self._ended = console.data.is_done()
        return float(console.data.current_reward())

    def _over(self) -> bool:
        return self._ended

    def _count_lives(self) -> int:
        return int(self._console().data.lookup_value("lives")) if self._has_lives else 0

    def _grey(self) -> np.ndarray:
        return np.asarray(Image.fromarray(self._colours()).convert("L"))

    def _colours(self) -> np.ndarray:
        console = self._console()
        screen, (height, width, _) = console.get_screen(apply_rotation=True), console.observation_space.shape
        # Some games change their resolution between scenes.
        if screen.shape[:2] != (height, width):
            screen = Image.fromarray(screen).resize((width, height))
        return np.asarray(screen)


def _file(game: str, name: str) -> Path:
    return Path(stable_retro.data.get_file_path(game, name))


def _game_name(env_id: str) -> str:
    name, games = env_id.removeprefix("retro/"), stable_retro.data.list_games()
    if name not in games:
        raise InputError(f"stable-retro has no game {name!r}.{suggest(env_id, (f'retro/{game}' for game in games))}")
    try:
        stable_retro.data.get_romfile_path(name)
    except FileNotFoundError:
        raise InputError(
            f"The ROM of {name} is not installed. Add your own copy: python -m stable_retro.import FOLDER"
        ) from None
    if json.loads(_file(name, "scenario.json").read_bytes()).get("scripts"):
        raise InputError(f"{name} is scored by a Lua script, whose state cannot be saved. Choose a game without one.")
    return name


def _button_masks(buttons: list[str | None], actions: Any) -> list[np.ndarray]:
    """By default: nothing, each direction, the console's first button, and that button with each direction."""
    if actions is None:
        moves = [[], *([direction] for direction in _DIRECTIONS if direction in buttons)]
        actions = [*moves, *([*move, buttons[0]] for move in moves)]
    known = [button for button in buttons if button]
    if not (
        isinstance(actions, list | tuple)
        and actions
        and all(isinstance(held, list | tuple) and all(button in known for button in held) for held in actions)
    ):
        raise InputError(
            'env.kwargs.actions must list the buttons that each action holds, as in [[], ["LEFT"], ["LEFT", "B"]]. '
            f"The buttons are {', '.join(known)}."
        )
    return [np.array([button in held for button in buttons], np.uint8) for held in actions]

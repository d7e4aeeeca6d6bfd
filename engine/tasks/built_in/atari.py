"""Atari 2600 games on ale-py's emulator, with the frames that its AtariVectorEnv gives."""

import re
from typing import Any

import numpy as np
from ale_py import Action, ALEInterface, LoggerMode, roms

from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import InputError, suggest
from gymdeck.engine.tasks.built_in.game import Game, check_kwargs

# The emulator ends the process if asked to load these for one player.
_TWO_PLAYERS_ONLY = ("combat", "joust", "maze_craze", "warlords")


class AtariGame(Game):
    """Action 0 does nothing."""

    def __init__(self, config: Config, render: bool) -> None:
        check_kwargs(config, ("mode", "difficulty"))
        rom = roms.get_rom_path(_rom_name(config.env.id))
        ALEInterface.setLoggerMode(LoggerMode.Error)
        self._ale = ale = ALEInterface()
        # The emulator's own sticky actions hold state that it cannot save.
        ale.setFloat("repeat_action_probability", 0.0)
        ale.loadROM(str(rom))
        for name, offered, choose in (
            ("mode", ale.getAvailableModes(), ale.setMode),
            ("difficulty", ale.getAvailableDifficulties(), ale.setDifficulty),
        ):
            if (value := config.env.kwargs.get(name)) is not None:
                if type(value) is not int or value not in offered:
                    raise InputError(f"env.kwargs.{name} must be one of {offered} for {config.env.id}.")
                choose(value)
        self._switched_on = ale.cloneState(include_rng=True)
        actions = ale.getLegalActionSet() if config.atari.all_actions else ale.getMinimalActionSet()
        self._codes = [action.value for action in actions]
        self.metadata = {**self.metadata, "action_names": [action.name for action in actions]}
        self._fires = ["FIRE" in action.name for action in actions]
        self._fire = actions.index(Action.FIRE) if Action.FIRE in actions else None
        # Steps since a lost life, until FIRE is pressed.
        self._waited: int | None = None
        super().__init__(config, ale.getScreenDims(), len(actions), render)

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        # Breakout and others wait for FIRE after a lost life, where a greedy policy could stand still for good.
        if self._waited is not None and self._fire is not None:
            self._waited += 1
            if 0 < self._settings.serve_after <= self._waited:
                action = self._fire
        lives = self._lives
        outcome = super().step(action)
        if self._lives < lives:
            self._waited = 0
        elif self._fires[self._held]:
            self._waited = None
        return outcome

    def _restart(self, idle_frames: int) -> None:
        ale, self._waited = self._ale, None
        # A reset alone would keep the last game's memory, and loading the ROM again takes twenty times as long.
        ale.restoreState(self._switched_on)
        ale.reset_game()
        if self._fire is not None:
            ale.act(Action.FIRE)
            idle_frames -= 1
        for _ in range(idle_frames):
            ale.act(Action.NOOP)
            if ale.game_over():
                ale.reset_game()

    def _advance(self, action: int) -> float:
        return self._ale.act(self._codes[action])

    def _over(self) -> bool:
        return self._ale.game_over()

    def _count_lives(self) -> int:
        return self._ale.lives()

    def _grey(self) -> np.ndarray:
        return self._ale.getScreenGrayscale()

    def _colours(self) -> np.ndarray:
        return self._ale.getScreenRGB()


def _rom_name(env_id: str) -> str:
    games = {rom.title().replace("_", ""): rom for rom in roms.get_all_rom_ids() if rom not in _TWO_PLAYERS_ONLY}
    name = re.sub(r"^ALE/|(NoFrameskip)?-v\d+$", "", env_id)
    if name not in games:
        hint = suggest(f"ALE/{name}-v5", (f"ALE/{game}-v5" for game in games))
        raise InputError(f"ale-py has no game {name!r}.{hint}")
    return games[name]

"""Atari 2600 games."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gymdeck.engine.tasks.family import Family

if TYPE_CHECKING:
    from gymdeck.engine.config.settings import Config


class Atari(Family):
    ids = r"ALE/\w+(-v\d+)?|\w+NoFrameskip-v4"
    built_in_only = True
    defaults = "atari"
    takes_stacks = True

    def make(self, config: Config, render: bool) -> Any:
        from gymdeck.engine.tasks.built_in.atari import AtariGame

        return AtariGame(config, render)

    def more_ids(self) -> list[str]:
        import ale_py
        import gymnasium

        from gymdeck.engine.tasks.built_in.registered import newest_ids

        gymnasium.register_envs(ale_py)
        return newest_ids("ALE")


FAMILY = Atari()

"""Console games on stable-retro."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gymdeck.engine.tasks.family import Family, Requirement

if TYPE_CHECKING:
    from gymdeck.engine.config.settings import Config


class Retro(Family):
    ids = r"retro/.*"
    requirement = Requirement("retro", package="stable-retro", module="stable_retro")
    built_in_only = True
    defaults = "retro"

    def make(self, config: Config, render: bool) -> Any:
        from gymdeck.engine.tasks.built_in.retro import RetroGame

        return RetroGame(config, render)


FAMILY = Retro()

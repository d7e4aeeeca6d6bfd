"""An environment's spaces and limits, which policies store and configs are checked against."""

from typing import Any

from msgspec import Struct

from gymdeck.engine.host.specs import ActionSpec, ObservationSpec

# The time limits of an environment that has none. The longer is for one whose episodes were seen to need it.
DEFAULT_LIMITS = (10_000, 1_000_000)


class EnvironmentSpec(Struct, frozen=True):
    observations: ObservationSpec
    actions: ActionSpec
    max_episode_steps: int
    # The registered return that counts as solved.
    threshold: float | None = None

    @property
    def shapes(self) -> tuple[Any, ...]:
        """Equal for two environments if one's networks fit the other."""
        seen = self.observations
        return seen.image, seen.numbers, seen.counts, self.actions.choices, self.actions.size

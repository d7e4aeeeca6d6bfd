"""Settings for Q-tables and for emulated games."""

from gymdeck.engine.config.sections.base import Section


class TableSettings(Section, frozen=True):
    """How observations map to the rows of a Q-table."""

    agents = ("q-learning",)


class AtariSettings(Section, frozen=True):
    """The protocol for Atari games."""

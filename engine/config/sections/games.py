"""Settings for Q-tables and for emulated games."""

from typing import Annotated

from msgspec import Meta

from gymdeck.engine.config.sections.base import Section, doc


class TableSettings(Section, frozen=True):
    """How observations map to the rows of a Q-table. A list has one entry for each Box value, or one for all."""

    agents = ("q-learning",)

    buckets: Annotated[
        tuple[Annotated[int, Meta(ge=1, le=10**6)], ...],
        doc("Equal parts that each Box value's range is cut into; empty for up to 10,000 rows in all."),
    ] = ()
    ranges: Annotated[
        tuple[tuple[float, float], ...],
        doc("[low, high] that each Box value is clipped to; empty for the space's own bounds."),
    ] = ()
    initial_value: Annotated[
        float, doc("What the table starts with. A high value draws the agent to untried actions.", ge=-1e9, le=1e9)
    ] = 0.0


class AtariSettings(Section, frozen=True):
    """The protocol for Atari games."""

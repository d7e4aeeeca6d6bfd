"""Settings for Q-tables and for emulated games."""

from typing import Annotated

from msgspec import Meta

from gymdeck.engine.config.agents import having
from gymdeck.engine.config.sections.base import Section, doc

_Margin = Annotated[int, Meta(ge=0, le=1000)]


class TableSettings(Section, frozen=True):
    """How observations map to the rows of a Q-table. A list has one entry for each Box value, or one for all."""

    role = "recipe"
    specific_to = ("env", "agent")
    agents = having("table")

    buckets: Annotated[
        tuple[Annotated[int, Meta(ge=1, le=10**6)], ...],
        doc("Equal bins for each Box value; empty for up to 10,000 rows in all."),
    ] = ()
    ranges: Annotated[
        tuple[tuple[float, float], ...],
        doc("[low, high] that each Box value is clipped to; empty for the space's own bounds."),
    ] = ()
    initial_value: Annotated[
        float, doc("Initial Q-value. An optimistic one encourages exploration.", ge=-1e9, le=1e9)
    ] = 0.0


class AtariSettings(Section, frozen=True):
    """The protocol for emulated games, Atari's and retro's. One step is four frames."""

    role = "task"
    in_trial = True

    sticky: Annotated[
        float, doc("Sticky actions: the probability that a frame repeats the previous action.", ge=0, le=1)
    ] = 0.0
    noops: Annotated[int, doc("A game starts with up to this many no-op frames.", ge=0, le=1000)] = 30
    all_actions: Annotated[bool, doc("Offer all 18 Atari actions, not only those that the game uses.")] = False
    life_ends_return: Annotated[
        bool, doc("Treat a lost life as terminal in training. Scores are still for whole games.")
    ] = True
    serve_after: Annotated[
        int, doc("Press FIRE if the agent has not, this many steps after a lost life; 0 for never.", ge=0, le=10**6)
    ] = 30
    crop: Annotated[
        tuple[_Margin, _Margin, _Margin, _Margin],
        doc("Pixels cut off the screen's top, bottom, left and right.", shapes_weights=True),
    ] = (0, 0, 0, 0)
    height: Annotated[int, doc("Height that the screen is shrunk to.", ge=16, le=256)] = 84
    width: Annotated[int, doc("Width that the screen is shrunk to.", ge=16, le=256)] = 84

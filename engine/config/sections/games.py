"""Settings for Q-tables and for emulated games."""

from typing import Annotated

from msgspec import Meta

from gymdeck.engine.config.sections.base import Section, doc

_Margin = Annotated[int, Meta(ge=0, le=1000)]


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
    """The protocol for emulated games, Atari's and retro's. One step is four frames."""

    sticky: Annotated[float, doc("Chance that a frame repeats the last frame's action.", ge=0, le=1)] = 0.0
    noops: Annotated[int, doc("A game starts after up to this many idle frames.", ge=0, le=1000)] = 30
    all_actions: Annotated[bool, doc("Offer all 18 Atari actions, not only those that the game uses.")] = False
    life_ends_return: Annotated[bool, doc("Train as if a lost life ended the game. Scores stay whole games'.")] = True
    serve_after: Annotated[
        int, doc("Press FIRE if the agent has not, this many steps after a lost life; 0 for never.", ge=0, le=10**6)
    ] = 30
    crop: Annotated[
        tuple[_Margin, _Margin, _Margin, _Margin], doc("Pixels cut off the screen's top, bottom, left and right.")
    ] = (0, 0, 0, 0)
    height: Annotated[int, doc("Height that the screen is shrunk to.", ge=16, le=256)] = 84
    width: Annotated[int, doc("Width that the screen is shrunk to.", ge=16, le=256)] = 84

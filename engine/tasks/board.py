"""A grid world's present state, as plain values for the live view to draw."""

from __future__ import annotations

from typing import NamedTuple


class Cell(NamedTuple):
    # The observation with the agent here, or None where it never chooses.
    state: int | None
    # The same label as a word and as one letter.
    label: tuple[str, str] = ("", "")
    # 0xRRGGBB. Without one, the cell is shaded by its value.
    colour: int | None = None
    hazard: bool = False
    # Whether there is a wall to its right.
    wall: bool = False


class Board(NamedTuple):
    cells: list[list[Cell]]
    # A character for each action.
    arrows: str

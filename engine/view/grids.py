"""Grid worlds as text, with the policy's choice and value on each cell where they fit."""

from typing import NamedTuple

import numpy as np

from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.tasks.board import Board, Cell
from gymdeck.engine.view.messages import Picture, View

_WIDEST, _HIGHEST = 11, 5
# Text on a coloured cell.
_INK = 0x151A28


class _Colours(NamedTuple):
    gap: int
    wall: int
    text: int
    # The floor of the least and the most valuable cell.
    cold: int
    warm: int
    hazard: int


_DARK = _Colours(0x11141C, 0xD5DAE6, 0xE4E8F2, 0x222A3D, 0x2F6F8F, 0x5A2433)
_LIGHT = _Colours(0xFAFAF7, 0x2A2F3A, 0x1D2230, 0xE4E9F2, 0x8CC5E3, 0xF0B4BC)


def draw_grid(board: Board, policy: Policy | None, view: View) -> Picture | None:
    """None if the board is too large for the view."""
    height = min(_HIGHEST, view.rows // len(board.cells))
    width = min(_WIDEST, view.columns // len(board.cells[0]), max(8, 2 * height + 1))
    height = min(height, max(3, width // 2))
    if height < 1 or width < 2:
        return None
    colours = _DARK if view.dark else _LIGHT
    states = [cell.state for row in board.cells for cell in row if cell.state is not None]
    choices = _choices(policy, states)
    values = [value for _, value in choices.values() if value is not None]
    low, high = min(values, default=0), max(values, default=0)
    picture: Picture = []
    for row in board.cells:
        lines: Picture = [[] for _ in range(height)]
        for cell in row:
            action, value = choices.get(cell.state, (None, None))
            floor = _blend(
                colours.cold, colours.warm, (value - low) / (high - low) if value is not None and high > low else 0
            )
            back = cell.colour or (colours.hazard if cell.hazard else floor)
            texts = _texts(cell, "" if action is None else board.arrows[action], value, width - 1, max(1, height - 1))
            for line, text in zip(lines, texts, strict=False):
                line.append((text, _INK if cell.colour else colours.text, back))
            if height > 1:
                lines[-1].append(("▀" * (width - 1), back, colours.gap))
            for line in lines:
                line.append(("┃" if cell.wall else " ", colours.wall, colours.gap))
        picture += lines
    return picture


def _texts(cell: Cell, arrow: str, value: float | None, width: int, height: int) -> list[str]:
    number = (
        ""
        if value is None
        else f"{value:.2f}"
        if abs(value) < 1
        else f"{value:.1f}"
        if abs(value) < 10
        else f"{value:.0f}"
    )
    word, letter = cell.label
    options = [
        [word, arrow, number],
        [f"{word} {arrow}", number],
        [f"{letter} {arrow}", number],
        [f"{word} {arrow} {number}"],
        [f"{letter}{arrow} {number}"],
        [f"{letter} {arrow}"],
        [letter + arrow],
        [letter or arrow],
    ]
    trimmed = ([text.strip() for text in option if text.strip()] for option in options)
    lines = next(lines for lines in trimmed if len(lines) <= height and all(len(text) <= width for text in lines))
    padded = [""] * ((height - len(lines) + 1) // 2) + lines + [""] * height
    return [text.center(width) for text in padded[:height]]


def _choices(policy: Policy | None, states: list[int]) -> dict[int | None, tuple[int, float | None]]:
    """The greedy action in each state, and its value if the policy knows values."""
    if policy is None or policy.spec.inputs.slots > 1 or policy.spec.network.head == "random":
        return {}
    outputs = np.asarray(policy.outputs(np.array(states, np.float32).reshape(-1, 1, 1)))
    valued = policy.spec.network.head == "values" and np.isfinite(outputs).all()
    return {
        state: (int(row.argmax()), float(row.max()) if valued else None)
        for state, row in zip(states, outputs, strict=True)
    }


def _blend(first: int, second: int, share: float) -> int:
    return sum(round((first >> bit & 255) * (1 - share) + (second >> bit & 255) * share) << bit for bit in (0, 8, 16))

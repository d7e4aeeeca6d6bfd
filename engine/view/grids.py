"""Grid worlds as text, with the policy's choice and value on each cell where they fit."""

from typing import Any, NamedTuple

import numpy as np

from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.view.messages import Picture, View

_WIDEST, _HIGHEST = 11, 5
_AGENT, _GOAL, _WAITING, _INK = 0xFFC857, 0x6FC276, 0x8FB4FF, 0x151A28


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


class _Cell(NamedTuple):
    # The observation with the agent here, or None where it never chooses.
    state: int | None
    # The same in a word and in one letter.
    label: tuple[str, str] = ("", "")
    colour: int | None = None
    hazard: bool = False
    wall: bool = False


class _Board(NamedTuple):
    cells: list[list[_Cell]]
    arrows: str


def draw_grid(env: Any, policy: Policy | None, view: View) -> Picture | None:
    """The unwrapped environment as it is now, or None if it is no grid world or too large for the view."""
    reader = {"FrozenLakeEnv": _lake, "CliffWalkingEnv": _cliff, "TaxiEnv": _taxi}.get(type(env).__name__)
    if reader is None:
        return None
    board = reader(env)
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


def _texts(cell: _Cell, arrow: str, value: float | None, width: int, height: int) -> list[str]:
    worth = (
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
        [word, arrow, worth],
        [f"{word} {arrow}", worth],
        [f"{letter} {arrow}", worth],
        [f"{word} {arrow} {worth}"],
        [f"{letter}{arrow} {worth}"],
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


def _walkable(env: Any, kinds: list[str], hazard: str, arrows: str) -> _Board:
    """A board from rows of letters: H for a hazard, G for the goal."""

    def cell(state: int, kind: str) -> _Cell:
        if state == env.s:
            return _Cell(None if kind in "HG" else state, ("●", "●"), _AGENT)
        if kind == "H":
            return _Cell(None, (hazard, "×"), hazard=True)
        return _Cell(None, ("goal", "G"), _GOAL) if kind == "G" else _Cell(state)

    return _Board([[cell(y * len(row) + x, kind) for x, kind in enumerate(row)] for y, row in enumerate(kinds)], arrows)


def _lake(env: Any) -> _Board:
    return _walkable(env, [b"".join(row).decode() for row in env.desc], "hole", "←↓→↑")


def _cliff(env: Any) -> _Board:
    rows, columns = env.shape
    return _walkable(env, ["F" * columns] * (rows - 1) + ["F" + "H" * (columns - 2) + "G"], "cliff", "↑→↓←")


def _taxi(env: Any) -> _Board:
    row, column, passenger, destination = env.decode(env.s)
    aboard = passenger == len(env.locs)

    def cell(y: int, x: int) -> _Cell:
        plain = _Cell(env.encode(y, x, passenger, destination), wall=x < 4 and env.desc[1 + y, 2 * x + 2] == b"|")
        if (y, x) == (row, column):
            return plain._replace(label=("taxi●" if aboard else "taxi", "T"), colour=_AGENT)
        if (y, x) == env.locs[destination]:
            return plain._replace(label=("goal", "G"), colour=_GOAL)
        if not aboard and (y, x) == env.locs[passenger]:
            return plain._replace(label=("rider", "●"), colour=_WAITING)
        return plain

    return _Board([[cell(y, x) for x in range(5)] for y in range(5)], "↓↑→←+−")

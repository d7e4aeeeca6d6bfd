"""Gymnasium's grid worlds."""

from __future__ import annotations

from typing import Any

from gymdeck.engine.tasks.board import Board, Cell
from gymdeck.engine.tasks.family import Family

_AGENT, _GOAL, _WAITING = 0xFFC857, 0x6FC276, 0x8FB4FF


class GridWorlds(Family):
    ids = r"(FrozenLake(8x8)?|CliffWalking(Slippery)?|Taxi)-v\d+"
    action_names = {
        "FrozenLakeEnv": ("left", "down", "right", "up"),
        "CliffWalkingEnv": ("up", "right", "down", "left"),
        "TaxiEnv": ("south", "north", "east", "west", "pick up", "drop off"),
    }

    def board(self, env: Any) -> Board:
        return {"FrozenLakeEnv": _lake, "CliffWalkingEnv": _cliff, "TaxiEnv": _taxi}[type(env).__name__](env)


FAMILY = GridWorlds()


def _walkable(env: Any, kinds: list[str], hazard: str, arrows: str) -> Board:
    """A board from rows of letters: H for a hazard, G for the goal."""

    def cell(state: int, kind: str) -> Cell:
        if state == env.s:
            return Cell(None if kind in "HG" else state, ("●", "●"), _AGENT)
        if kind == "H":
            return Cell(None, (hazard, "×"), hazard=True)
        return Cell(None, ("goal", "G"), _GOAL) if kind == "G" else Cell(state)

    return Board([[cell(y * len(row) + x, kind) for x, kind in enumerate(row)] for y, row in enumerate(kinds)], arrows)


def _lake(env: Any) -> Board:
    return _walkable(env, [b"".join(row).decode() for row in env.desc], "hole", "←↓→↑")


def _cliff(env: Any) -> Board:
    rows, columns = env.shape
    return _walkable(env, ["F" * columns] * (rows - 1) + ["F" + "H" * (columns - 2) + "G"], "cliff", "↑→↓←")


def _taxi(env: Any) -> Board:
    row, column, passenger, destination = env.decode(env.s)
    aboard = passenger == len(env.locs)

    def cell(y: int, x: int) -> Cell:
        plain = Cell(env.encode(y, x, passenger, destination), wall=x < 4 and env.desc[1 + y, 2 * x + 2] == b"|")
        if (y, x) == (row, column):
            return plain._replace(label=("taxi●" if aboard else "taxi", "T"), colour=_AGENT)
        if (y, x) == env.locs[destination]:
            return plain._replace(label=("goal", "G"), colour=_GOAL)
        if not aboard and (y, x) == env.locs[passenger]:
            return plain._replace(label=("rider", "●"), colour=_WAITING)
        return plain

    return Board([[cell(y, x) for x in range(5)] for y in range(5)], "↓↑→←+−")

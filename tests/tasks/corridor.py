"""A toy family. The test copies this file into engine/tasks."""

from gymdeck.engine.tasks.board import Board, Cell
from gymdeck.engine.tasks.family import Family


class Corridor(Family):
    ids = r"Corridor-\d+"
    built_in_only = True

    def make(self, config, render):
        from gymnasium.envs.toy_text import FrozenLakeEnv

        length = int(config.env.id.partition("-")[2])
        return FrozenLakeEnv(desc=["S" + "F" * (length - 2) + "G"], is_slippery=False)

    def more_ids(self):
        return ["Corridor-5"]

    def board(self, env):
        return Board([[Cell(x, ("me", "m") if x == env.s else ("", "")) for x in range(env.ncol)]], "<v>^")


FAMILY = Corridor()

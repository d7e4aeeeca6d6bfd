"""Public tasks for `problems.py`. gymdeck and the peers both make them here, in the peers' Python."""

import gymnasium
import numpy as np


def _without_velocities(env_id, kept):
    env = gymnasium.make(env_id)
    return gymnasium.wrappers.TransformObservation(env, lambda seen: seen * np.float32(kept), env.observation_space)


def cartpole():
    return _without_velocities("CartPole-v1", [1, 0, 1, 0])


def pendulum():
    return _without_velocities("Pendulum-v1", [1, 1, 0])


def reach():
    return gymnasium.make("panda_gym:PandaReach-v3")


def parking():
    return gymnasium.make("highway_env:parking-v0")


class _TaxiMasks(gymnasium.Wrapper):
    """sb3-contrib knows only this convention."""

    def action_masks(self):
        return self.unwrapped.action_mask(self.unwrapped.s).astype(bool)


def taxi():
    return _TaxiMasks(gymnasium.make("Taxi-v4"))


class _OneShot(gymnasium.ActionWrapper):
    """A cell is one choice, so that a mask can rule out those that were shot at."""

    def __init__(self, env):
        super().__init__(env)
        self.action_space = gymnasium.spaces.Discrete(env.board_size**2)

    def action(self, action):
        return divmod(int(action), self.env.board_size)

    def action_masks(self):
        return self.env.guesses.ravel() == 0


def battleship():
    """POPGym's, on a smaller board. The observation says only whether the last shot hit."""
    from popgym.envs.battleship import Battleship

    return _OneShot(Battleship(board_size=6, ship_sizes=[3, 3]))


def _minatar(game):
    from minatar.gym import BaseEnv

    return gymnasium.wrappers.TimeLimit(BaseEnv(game, use_minimal_action_set=True), 1000)


def breakout():
    return _minatar("breakout")


def invaders():
    return _minatar("space_invaders")


def door_key():
    return gymnasium.make("minigrid:MiniGrid-DoorKey-5x5-v0")

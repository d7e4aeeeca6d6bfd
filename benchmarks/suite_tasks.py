"""The tasks of `suite.py`, as factories, so that no preset applies. gymdeck and SBX both make them here."""

import gymnasium
from operations import Battery, Fares, Freight, Furnace, Inventory
from problem_tasks import breakout, invaders

__all__ = ["breakout", "invaders"]


def pendulum():
    return gymnasium.make("Pendulum-v1")


def mountain_car():
    return gymnasium.make("MountainCar-v0")


def mountain_car_continuous():
    return gymnasium.make("MountainCarContinuous-v0")


def acrobot():
    return gymnasium.make("Acrobot-v1")


def windy_lander():
    return gymnasium.make("LunarLander-v3", enable_wind=True)


def walker():
    return gymnasium.make("BipedalWalker-v3")


def swimmer():
    return gymnasium.make("Swimmer-v5")


def cheetah():
    return gymnasium.make("HalfCheetah-v5")


def hopper():
    return gymnasium.make("Hopper-v5")


def _minigrid(name):
    from minigrid.wrappers import ImgObsWrapper

    return ImgObsWrapper(gymnasium.make(f"MiniGrid-{name}-v0"))


def door_key():
    return _minigrid("DoorKey-6x6")


def unlock():
    return _minigrid("Unlock")


def inventory():
    return Inventory()


def freight():
    return Freight()


def battery():
    return Battery()


def fares():
    return Fares()


def furnace():
    return Furnace()

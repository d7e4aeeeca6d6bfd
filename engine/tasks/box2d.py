"""Gymnasium's Box2D tasks, apart from the walker."""

from gymdeck.engine.tasks.family import Family


class Box2D(Family):
    ids = r"(LunarLander(Continuous)?|CarRacing)-v\d+"
    action_names = {"LunarLander": ("idle", "left", "main", "right")}


FAMILY = Box2D()

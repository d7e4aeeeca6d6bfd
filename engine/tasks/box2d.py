"""Gymnasium's Box2D tasks, apart from the walker."""

from gymdeck.engine.tasks.family import Family, Requirement

BOX2D = Requirement(
    package="box2d",
    module="Box2D",
    title="box2d",
    fix="the walkers and landers need it; it has no wheel for Linux on ARM",
    explanation="Box2D, which has no wheel for Linux on ARM. Choose another task",
)


class Box2D(Family):
    ids = r"(LunarLander(Continuous)?|CarRacing)-v\d+"
    requirement = BOX2D
    action_names = {"LunarLander": ("idle", "left", "main", "right")}


FAMILY = Box2D()

"""PyBullet's robots."""

from gymdeck.engine.tasks.family import Family, Requirement


class Bullet(Family):
    ids = r"\w+BulletEnv-v\d+"
    modules = r"pybullet_envs.*"
    registered_by = "pybullet_envs_gymnasium"
    requirement = Requirement("bullet", package="pybullet-envs-gymnasium", module=registered_by)
    # Bullet counts the floor as a part of the body only from the second episode on.
    first_episode_differs = True


FAMILY = Bullet()

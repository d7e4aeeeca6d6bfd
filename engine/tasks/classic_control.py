"""Gymnasium's classic control tasks."""

from gymdeck.engine.tasks.family import Family, RenderCheck


class ClassicControl(Family):
    ids = r"(Acrobot|CartPole|MountainCar(Continuous)?|Pendulum)-v\d+"
    action_names = {
        "CartPoleEnv": ("left", "right"),
        "MountainCarEnv": ("left", "coast", "right"),
        "PendulumEnv": ("torque",),
    }
    render_check = RenderCheck("CartPole-v1")


FAMILY = ClassicControl()

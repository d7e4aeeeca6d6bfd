"""Gymnasium's MuJoCo tasks."""

from gymdeck.engine.tasks.family import Family, RenderCheck, Requirement

_BODIES = "Ant|HalfCheetah|Hopper|Humanoid(Standup)?|Inverted(Double)?Pendulum|Pusher|Reacher|Swimmer|Walker2d"
_INSTALL_EGL = "install EGL (on Debian and Ubuntu: sudo apt install libegl1). Training works without it"


class MuJoCo(Family):
    ids = rf"({_BODIES})-v\d+"
    requirement = Requirement("mujoco", package="mujoco", module="mujoco")
    render_check = RenderCheck("Walker2d-v5", "MuJoCo rendering", _INSTALL_EGL)


FAMILY = MuJoCo()

"""BipedalWalker with quicker steps."""

import math
from typing import Any

import gymnasium
import numpy as np
from Box2D import b2RayCastCallback
from gymnasium.envs.box2d import bipedal_walker as rules

_TOP_SPEEDS = (rules.SPEED_HIP, rules.SPEED_KNEE) * 2
_RAYS = [
    (math.sin(1.5 * ray / 10) * rules.LIDAR_RANGE, math.cos(1.5 * ray / 10) * rules.LIDAR_RANGE) for ray in range(10)
]
_FINISH = (rules.TERRAIN_LENGTH - rules.TERRAIN_GRASS) * rules.TERRAIN_STEP
_EFFORT_COST = np.float32(0.00035 * rules.MOTORS_TORQUE)


class _Ray(b2RayCastCallback):
    reach = 1.0

    def ReportFixture(self, fixture: Any, point: Any, normal: Any, fraction: float) -> float:
        if not fixture.filterData.categoryBits & 1:
            return -1  # The walker's own body.
        self.reach = fraction
        return fraction


class QuickWalker(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Drives Gymnasium's own world to the same observations and rewards, bit for bit, but draws nothing.

    Gymnasium's step spends most of its time in NumPy calls on single numbers, and on rays that a repeat never reads.
    """

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        super().__init__(env)
        self._walker: Any = env.unwrapped
        self._ray = _Ray()

    def step(self, action: np.ndarray) -> Any:
        observation, *outcome = self.step_unseen(action)
        return self._observe() if observation is None else observation, *outcome

    def step_unseen(self, action: np.ndarray) -> Any:
        """A step that gives an observation only if it ends the episode."""
        walker = self._walker
        efforts = np.minimum(np.abs(action), 1)
        for joint, top_speed, push, effort in zip(walker.joints, _TOP_SPEEDS, action.tolist(), efforts.tolist()):  # noqa: B905
            joint.motorSpeed = top_speed * ((push > 0) - (push < 0))
            joint.maxMotorTorque = rules.MOTORS_TORQUE * effort
        walker.world.Step(1 / rules.FPS, 180, 60)
        distance = walker.hull.position.x
        progress = 130 * distance / rules.SCALE - 5 * abs(walker.hull.angle)
        reward, walker.prev_shaping = progress - walker.prev_shaping, progress
        for cost in _EFFORT_COST * efforts:
            reward -= cost
        fell = walker.game_over or distance < 0
        over = fell or distance > _FINISH
        return self._observe() if over else None, -100.0 if fell else float(reward), over, False, {}

    def _observe(self) -> np.ndarray:
        walker, ray = self._walker, self._ray
        hull = walker.hull
        place, velocity = hull.position, hull.linearVelocity
        values = [
            hull.angle,
            2 * hull.angularVelocity / rules.FPS,
            0.3 * velocity.x * (rules.VIEWPORT_W / rules.SCALE) / rules.FPS,
            0.3 * velocity.y * (rules.VIEWPORT_H / rules.SCALE) / rules.FPS,
        ]
        for hip, knee, shin in zip(walker.joints[::2], walker.joints[1::2], walker.legs[1::2], strict=True):
            values += hip.angle, hip.speed / rules.SPEED_HIP, knee.angle + 1, knee.speed / rules.SPEED_KNEE
            values.append(shin.ground_contact)
        x, y, cast = place.x, place.y, walker.world.RayCast
        for ahead, down in _RAYS:
            ray.reach = 1.0
            cast(ray, place, (x + ahead, y - down))
            values.append(ray.reach)
        return np.array(values, np.float32)

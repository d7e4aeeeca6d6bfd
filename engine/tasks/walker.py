"""BipedalWalker and its hardcore course."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING, Any, Callable

from gymdeck.engine.tasks.family import Family, RenderCheck

if TYPE_CHECKING:
    import numpy as np

    from gymdeck.engine.config.settings import Config

# A walker is stuck if it gains less than this distance in this many steps.
_STUCK_METRES, _STUCK_STEPS = 0.3, 150


class Walker(Family):
    ids = r"BipedalWalker(Hardcore)?-v\d+"
    modules = r".*envs\.box2d\.bipedal_walker"
    action_names = {"BipedalWalker": ("hip", "knee", "hip", "knee")}
    render_check = RenderCheck("BipedalWalker-v3")

    def make(self, config: Config, render: bool) -> Any:
        env = super().make(config, render)
        from gymdeck.engine.tasks.built_in.walker import QuickWalker

        return env if render else QuickWalker(env)

    def before_reset(self, env: Any) -> None:
        """The walker keeps its Box2D world across resets, and the solver's leftovers change later episodes."""
        env._destroy()
        env.world = type(env.world)()

    def draw(self, env: Any, columns: int, rows: int, dark: bool) -> np.ndarray:
        from gymdeck.engine.tasks.built_in.walker_drawing import draw_walker

        return draw_walker(env, columns, rows, dark)

    def stuck_detector(self, env: Any) -> Callable[[], bool]:
        positions: deque[float] = deque(maxlen=_STUCK_STEPS)

        def is_stuck() -> bool:
            positions.append(env.hull.position.x)
            return len(positions) == _STUCK_STEPS and positions[-1] - positions[0] < _STUCK_METRES

        return is_stuck


FAMILY = Walker()

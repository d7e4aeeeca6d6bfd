"""BipedalWalker, drawn from its bodies at the terminal's own resolution, with a camera that follows it.

Gymnasium paints the whole course for each frame, and the walker is a small part of that picture.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

# The least that the camera shows, in metres. The walker is about three high.
_HEIGHT, _WIDTH = 4.9, 6.5
_STRIPE = 4
Point = tuple[float, float]


class _Colours(NamedTuple):
    sky: str
    hills: str
    grass: str
    soil: tuple[str, str]
    obstacle: str
    far_leg: str
    near_leg: str
    hull: str


_NIGHT = _Colours("#151a28", "#1e2639", "#6fc276", ("#2c4a39", "#264032"), "#a9b1c6", "#c9657f", "#ffb86b", "#8fb4ff")
_DAY = _Colours("#e3edfb", "#cfddf2", "#3f9a4f", ("#9cc78f", "#8ebb82"), "#6b7385", "#a8406a", "#e07b1a", "#3d5fc4")


def draw_walker(env: Any, columns: int, rows: int, dark: bool) -> np.ndarray:
    """Pixels that fill the view, for the unwrapped environment."""
    colours = _NIGHT if dark else _DAY
    # Columns in a metre. A pixel is half a column wide and one column high.
    scale = min(2 * rows / _HEIGHT, columns / _WIDTH)
    scale = min(scale, 4 + scale / 2)
    width, height = columns / scale, 2 * rows / scale
    xs, ys, here = np.array(env.terrain_x), np.array(env.terrain_y), env.hull.position.x
    level = np.interp(here + np.linspace(-2, 2, 17), xs, ys).mean()
    left, top = here - 0.42 * width, level + 0.5 * height + 1.6
    image = Image.new("RGB", (2 * columns, 2 * rows), colours.sky)
    pen = ImageDraw.Draw(image)

    def place(points: Iterable[Point]) -> list[Point]:
        return [((x - left) * 2 * scale, (top - y) * scale) for x, y in points]

    def fill_below(points: list[Point], colour: str) -> None:
        pen.polygon(place([*points, (points[-1][0], top - height), (points[0][0], top - height)]), colour)

    def fill_body(body: Any, colour: str) -> None:
        for fixture in body.fixtures:
            if len(corners := fixture.shape.vertices) > 2:
                pen.polygon(place(body.transform * corner for corner in corners), colour)

    across = np.linspace(left, left + width, 40).tolist()
    fill_below([(x, level + _hill(x - 0.75 * left)) for x in across], colours.hills)
    first, last = max(0, int(xs.searchsorted(left)) - 1), int(xs.searchsorted(left + width)) + 1
    ground = list(zip(xs.tolist(), ys.tolist(), strict=True))
    fill_below([(left, ground[first][1]), *ground[first:last], (left + width, ground[:last][-1][1])], colours.soil[0])
    for start in range(first - first % (2 * _STRIPE), min(last, len(ground)), 2 * _STRIPE):
        fill_below(ground[start : start + _STRIPE + 1], colours.soil[1])
    pen.line(place([(left, ground[first][1]), *ground[first:last]]), colours.grass)
    if env.hardcore:
        for body in env.terrain:
            fill_body(body, colours.obstacle)
    for body, colour in zip(env.legs, (colours.far_leg,) * 2 + (colours.near_leg,) * 2, strict=True):
        fill_body(body, colour)
    fill_body(env.hull, colours.hull)
    return np.asarray(image)


def _hill(x: float) -> float:
    return 1.5 + 0.7 * math.sin(0.55 * x) + 0.35 * math.sin(1.3 * x + 1)

"""Images as terminal cells. A cell is twice as high as wide, and shows 2 × 2 pixels in two colours."""

import numpy as np
from PIL import Image

from gymdeck.engine.view.messages import Picture

# By bits: 1 is the upper left quarter, 2 the upper right, 4 the lower left. The lower right is always behind.
GLYPHS = " ▘▝▀▖▌▞▛"
_IN_FRONT = np.array([[pattern >> bit & 1 for bit in range(4)] for pattern in range(8)], np.float32)
_SHARES = np.array([_IN_FRONT, 1 - _IN_FRONT])
_SIZES = np.maximum(_SHARES.sum(2), 1)
# An image with this share of one colour is a drawing on a background, rather than a shaded scene.
_FLAT_SHARE = 0.25


def fit(image: np.ndarray, columns: int, rows: int) -> np.ndarray:
    """The image's pixels for as many of these cells as its true proportions fill."""
    height, width = image.shape[:2]
    scale = min(columns / width, 2 * rows / height)
    size = 2 * max(1, round(height * scale / 2)), 2 * max(1, round(width * scale))
    colours, counts = np.unique(_pack(image[::8, ::8]), return_counts=True)
    if counts.max() < _FLAT_SHARE * counts.sum():
        # Fewer shades make longer spans, which a terminal draws faster.
        return np.asarray(Image.fromarray(image).resize(size[::-1], Image.Resampling.BOX)) & 0xF8
    return _keep_details(image, size, _unpack(colours[counts.argmax()]))


def to_cells(pixels: np.ndarray) -> Picture:
    """Split each cell's four pixels into the two groups whose mean colours are nearest to them."""
    rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
    quads = pixels.reshape(rows, 2, columns, 2, 3).transpose(0, 2, 1, 3, 4).reshape(-1, 4, 3)
    packed = _pack(quads)
    front, back, patterns = packed[:, 0].copy(), packed[:, 0].copy(), np.zeros(len(quads), int)
    mixed = np.flatnonzero((packed != packed[:, :1]).any(1))
    sums = _SHARES @ quads[mixed, None].astype(np.float32)
    best = ((sums**2).sum(3) / _SIZES).sum(1).argmax(1)
    means = np.rint(sums[np.arange(len(mixed)), :, best] / _SIZES[:, best].T[..., None])
    patterns[mixed], front[mixed], back[mixed] = best, _pack(means[:, 0]), _pack(means[:, 1])

    keys = patterns.astype(np.int64) << 48 | front.astype(np.int64) << 24 | back
    starts = np.flatnonzero((np.diff(keys, prepend=-1) != 0) | (np.arange(len(keys)) % columns == 0))
    lengths = np.diff(starts, append=len(keys))
    picture: Picture = [[] for _ in range(rows)]
    for start, length, key in zip(starts.tolist(), lengths.tolist(), keys[starts].tolist(), strict=True):
        picture[start // columns].append((GLYPHS[key >> 48] * length, key >> 24 & 0xFFFFFF, key & 0xFFFFFF))
    return picture


def _keep_details(image: np.ndarray, size: tuple[int, int], background: np.ndarray) -> np.ndarray:
    """Shrink each block to its pixel that is least like the background. A mean would lose a ball or a pole."""
    red, green, blue = (image[..., channel].astype(np.int32) for channel in range(3))
    contrast = abs(red - background[0]) + abs(green - background[1]) + abs(blue - background[2])
    ranked = (contrast + 7) >> 3 << 24 | red << 16 | green << 8 | blue
    for axis, count in enumerate(size):
        ranked = np.maximum.reduceat(ranked, np.arange(count) * ranked.shape[axis] // count, axis)
    return _unpack(ranked)


def _pack(colours: np.ndarray) -> np.ndarray:
    wide = colours.astype(np.int32)
    return wide[..., 0] << 16 | wide[..., 1] << 8 | wide[..., 2]


def _unpack(packed: np.ndarray) -> np.ndarray:
    return np.stack([packed >> shift & 255 for shift in (16, 8, 0)], -1).astype(np.uint8)

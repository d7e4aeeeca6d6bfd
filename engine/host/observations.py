"""Encoding an environment's observations as flat arrays."""

from __future__ import annotations

import zlib
from typing import Any, Callable

import numpy as np

from gymdeck.engine.errors import RunError
from gymdeck.engine.host.specs import Choice, Image, Leaf, ObservationSpec

_OVERSHOOT = 128


class Encoded:
    """An observation, or an action mask, that a host has encoded already."""

    def __init__(self, row: np.ndarray) -> None:
        self.row = row


class ObservationEncoder:
    def __init__(self, spec: ObservationSpec) -> None:
        self._spec, self._write = spec, _writer(spec)
        self._counts, self._only_pixels = np.array(spec.counts), spec.dtype == "uint8"

    def write(self, observation: Any, row: np.ndarray) -> None:
        try:
            self._write(observation, row)
        except (ValueError, TypeError, LookupError) as error:
            raise RunError(
                f"The observation does not fit observation_space ({type(error).__name__}: {error})"
            ) from None

    def check(self, rows: np.ndarray) -> None:
        """Refuse values that would poison training, naming the field."""
        if self._only_pixels:
            return
        if not np.isfinite(rows).all():
            where = tuple(np.argwhere(~np.isfinite(rows))[0])
            raise RunError(f"{self._field(where[-1])} is {rows[where]}")
        if len(self._counts):
            codes = rows[..., -len(self._counts) :]
            wrong = (codes < 0) | (codes >= self._counts)
            if wrong.any():
                column = self._spec.size - len(self._counts) + np.argwhere(wrong)[0, -1]
                raise RunError(f"{self._field(column)} is outside its discrete space")

    def _field(self, column: int) -> str:
        for leaf, columns in leaf_columns(self._spec):
            if column < columns.stop:
                element = np.unravel_index(column - columns.start, leaf.shape) if leaf.kind != "image" else ()
                return leaf.name + "".join(f"[{index}]" for index in element)
        raise IndexError(column)


def leaf_columns(spec: ObservationSpec) -> list[tuple[Leaf, slice]]:
    columns, start = [], 0
    for leaf in spec.leaves:
        stop = start + (spec.pixels if leaf.kind == "image" else leaf.size)
        columns.append((leaf, slice(start, stop)))
        start = stop
    return columns


def _writer(spec: ObservationSpec) -> Callable[[Any, np.ndarray], None]:
    columns = leaf_columns(spec)
    only = spec.leaves[0] if len(columns) == 1 and not spec.leaves[0].path else None

    def write_any(observation: Any, row: np.ndarray) -> None:
        if type(observation) is Encoded:
            row[:] = observation.row
            return
        for leaf, span in columns:
            value = follow(observation, leaf)
            row[span] = 0 if value is ABSENT else _encode(value, leaf, spec.image)

    # The two commonest spaces skip the general path, which would cost more than a simple environment's step.
    def write_vector(observation: Any, row: np.ndarray) -> None:
        if type(observation) is np.ndarray and observation.shape == row.shape:
            row[:] = observation
        else:
            write_any(observation, row)

    def write_number(observation: Any, row: np.ndarray) -> None:
        if type(observation) is int:
            row[0] = observation
        else:
            write_any(observation, row)

    if only and only.kind == "box":
        return write_vector
    return write_number if only and not only.shape and only.starts == (0,) else write_any


ABSENT = object()


def follow(observation: Any, leaf: Leaf) -> Any:
    for step in leaf.path:
        if isinstance(step, Choice):
            if observation[0] != step.index:
                return ABSENT
            step = 1
        observation = observation[step]
    return observation


def _encode(value: Any, leaf: Leaf, image: Image | None) -> np.ndarray:
    if leaf.characters:
        value = [leaf.characters.index(letter) for letter in value] + [len(leaf.characters)] * (leaf.size - len(value))
    if leaf.words:
        places = [zlib.crc32(f"{place} {word}".encode()) % leaf.size for place, word in enumerate(str(value).split())]
        value = np.bincount(np.array(places, int), minlength=leaf.size)
    array = np.asarray(value)
    if array.dtype.kind == "O" and all(isinstance(each, (int, float, np.number, np.bool_)) for each in array.flat):
        array = array.astype(float)  # As from a table's row whose columns have different types.
    if array.size != leaf.size or (
        leaf.kind == "image" and array.squeeze().shape != tuple(n for n in leaf.shape if n > 1)
    ):
        raise ValueError(f"{leaf.name} has shape {array.shape}, not {leaf.shape}")
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{leaf.name} is not made of numbers")
    if leaf.kind == "image":
        assert image
        return _pixels(array.reshape(leaf.shape), image, leaf).ravel()
    return array.ravel() - np.array(leaf.starts) if leaf.kind == "discrete" else array.ravel()


def _pixels(array: np.ndarray, image: Image, leaf: Leaf) -> np.ndarray:
    if array.dtype != np.uint8 or image.gain != 1:
        if not np.isfinite(array).all():
            raise RunError(f"{leaf.name} has a NaN or an infinity")
        levels = array * np.float32(image.gain)
        # Noise may carry a pixel somewhat past its bounds. Much further, and clipping would blank the picture.
        if levels.min() < -_OVERSHOOT or levels.max() > 255 + 2 * _OVERSHOOT:
            raise RunError(
                f"{leaf.name} has pixels from {array.min():g} to {array.max():g}, but its Box declares "
                f"0 to {255 // image.gain:g}. Make the two agree"
            )
        array = np.rint(np.clip(levels, 0, 255)).astype(np.uint8)
    array = array.transpose(1, 2, 0) if image.channels_first else np.atleast_3d(array)
    if image.shrink == 1 and not image.grey:
        return array
    # The mean of each block, rounded down. Whole-slice sums are many times faster than a reshaped mean.
    side, rows, columns = image.shrink, image.height * image.shrink, image.width * image.shrink
    total = np.zeros((image.height, columns, array.shape[2]), np.uint32)
    for offset in range(side):
        total += array[offset:rows:side, :columns]
    parts = [total[:, offset::side] for offset in range(side)]
    if image.grey:
        parts = [part[..., channel] for part in parts for channel in range(array.shape[2])]
    return np.asarray(sum(parts) // (len(parts) * side))

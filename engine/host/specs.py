"""An environment's spaces as plain data, which policies store and configs are checked against."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Choice:
    """A step into one alternative of a OneOf space."""

    index: int


@dataclass(frozen=True)
class Leaf:
    """One array or number within an observation."""

    path: tuple[str | int | Choice, ...]
    kind: Literal["image", "box", "discrete"]
    shape: tuple[int, ...]
    # For each element of a discrete leaf: how many values it takes, and the first of them.
    counts: tuple[int, ...] = ()
    starts: tuple[int, ...] = ()
    # A Text space is a discrete leaf over these characters, and one more value for "past the end".
    characters: str = ""
    # For each element of a box of up to 64: its bounds, None where it has none.
    low: tuple[float | None, ...] = ()
    high: tuple[float | None, ...] = ()
    # A sentence, such as MiniGrid's mission, is a box that counts its words by a hash of their place and spelling.
    words: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def name(self) -> str:
        return "observation" + "".join(f"[{1 if isinstance(step, Choice) else step!r}]" for step in self.path)


@dataclass(frozen=True)
class Image:
    """How the image leaf becomes height × width × channels bytes."""

    height: int
    width: int
    channels: int
    channels_first: bool
    # Multiplies the environment's values, so that they span 0 to 255.
    gain: float
    shrink: int
    grey: bool

    @property
    def size(self) -> int:
        return self.height * self.width * self.channels


@dataclass(frozen=True)
class ObservationSpec:
    """An encoded observation is one flat array: the image, then the boxes, then the discrete values from 0."""

    leaves: tuple[Leaf, ...]
    image: Image | None = None

    @property
    def pixels(self) -> int:
        return self.image.size if self.image else 0

    @property
    def numbers(self) -> int:
        return sum(leaf.size for leaf in self.leaves if leaf.kind == "box")

    @property
    def counts(self) -> tuple[int, ...]:
        return tuple(count for leaf in self.leaves for count in leaf.counts)

    @property
    def size(self) -> int:
        return self.pixels + self.numbers + len(self.counts)

    @property
    def dtype(self) -> str:
        return "uint8" if self.size == self.pixels else "float32"

    @property
    def states(self) -> int:
        """How many different observations there are, or 0 unless all leaves are discrete."""
        return 0 if self.pixels or self.numbers else math.prod(self.counts)


@dataclass(frozen=True)
class ActionSpec:
    """Agents choose among 0 … count − 1, or give `size` numbers between −1 and 1."""

    dtype: str
    count: int = 0
    start: int = 0
    shape: tuple[int, ...] = ()
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()

    @property
    def discrete(self) -> bool:
        return self.count > 0

    @property
    def size(self) -> int:
        return math.prod(self.shape)

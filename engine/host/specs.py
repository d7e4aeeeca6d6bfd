"""An environment's spaces as plain data, which policies store and configs are checked against."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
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
    # Whether a box holds whole numbers or booleans.
    whole: bool = False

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
class ActionPart:
    """One array or number within an action: discrete if it has `counts`, and otherwise continuous."""

    dtype: str
    shape: tuple[int, ...] = ()
    # For each element of a discrete part: how many values it takes, and the first of them.
    counts: tuple[int, ...] = ()
    starts: tuple[int, ...] = ()
    # For each element of a continuous part: its bounds.
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    # The keys that lead to it, and for each of them "d" if it is a dictionary's or "t" if a tuple's.
    path: tuple[str | int, ...] = ()
    containers: str = ""

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def name(self) -> str:
        return "action" + "".join(f"[{key!r}]" for key in self.path)


@dataclass(frozen=True)
class ActionSpec:
    """An agent's action is an index below `count` if the spec is `discrete`, and otherwise a vector.

    The vector holds an index for each of `counts`, and then `size` numbers between −1 and 1.
    """

    parts: tuple[ActionPart, ...]
    # Whether the agent picks all the discrete elements at once, by one index into their product.
    joint: bool = False
    # Whether each observation comes with an action mask.
    masked: bool = False

    @cached_property
    def counts(self) -> tuple[int, ...]:
        return tuple(count for part in self.parts for count in part.counts)

    @cached_property
    def size(self) -> int:
        return sum(len(part.low) for part in self.parts)

    @cached_property
    def discrete(self) -> bool:
        return not self.size and (self.joint or len(self.counts) == 1)

    @property
    def continuous(self) -> bool:
        return not self.counts

    @cached_property
    def count(self) -> int:
        return math.prod(self.counts) if self.discrete else 0

    @cached_property
    def choices(self) -> tuple[int, ...]:
        """The number of options in each of the agent's discrete choices. A mask has their flags end to end."""
        return (self.count,) if self.discrete else self.counts

    @property
    def shape(self) -> tuple[int, ...]:
        """Of one action of the agent's."""
        return () if self.discrete else (len(self.counts) + self.size,)

    @property
    def dtype(self) -> str:
        return "int32" if self.discrete else "float32"

    @property
    def width(self) -> int:
        """Of an action whose choices are one-hot."""
        return sum(self.choices) + self.size

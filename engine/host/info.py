"""Reading the numbers and flags in the `info` of an episode's last step."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from typing import Any, Iterator

import numpy as np

# An environment sets this in `info` to end bootstrapping but not the episode, as on a lost life.
CUT = "cuts_return"
SUCCESS = ("is_success", "success")
MOST_NUMBERS, LONGEST_NAME = 256, 60
# RecordEpisodeStatistics puts the return, the length and the time of day in this dictionary.
_RECORDED = "episode"


def read_info(info: Any) -> dict[str, float]:
    """By name, each finite number as a float and each flag as a bool. An inner dictionary's are `outer.inner`."""
    found: dict[str, float] = {}
    for key, value in _entries(info) if isinstance(info, Mapping) else ():
        if (number := _number(value)) is not None and key != CUT:
            found.setdefault(_name(key), bool(number) if key in SUCCESS and number in (0, 1) else number)
            if len(found) == MOST_NUMBERS:
                break
    return found


def _entries(info: Mapping[Any, Any]) -> Iterator[tuple[str, Any]]:
    """Success comes first, so that no limit leaves it out."""
    for key in SUCCESS:
        if key in info:
            yield key, info[key]
    for key, value in info.items():
        if type(value) is not dict:
            yield str(key), value
        elif key != _RECORDED:
            yield from ((f"{key}.{inner}", each) for inner, each in value.items())


def _number(value: Any) -> float | None:
    """An array of one number counts too. A whole number that is too large for 64 bits does not."""
    if type(value) not in (float, bool):
        array = np.asarray(value) if isinstance(value, (int, float, np.generic, np.ndarray)) else None
        if array is None or array.size != 1 or array.dtype.kind not in "biuf":
            return None
        value = bool(array) if array.dtype.kind == "b" else float(array.item())
    return value if math.isfinite(value) else None


@functools.lru_cache(maxsize=4 * MOST_NUMBERS)
def _name(key: str) -> str:
    """One printable line. A long name keeps both its ends, where names tend to differ."""
    name = "".join(letter if letter.isprintable() else "?" for letter in " ".join(key.split()))
    half = LONGEST_NAME // 2
    return name if len(name) <= LONGEST_NAME else f"{name[:half]}…{name[1 - half :]}"

"""The shape of the Q-table that a config asks for."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import InputError
from gymdeck.engine.host.specs import ObservationSpec

_MOST_VALUES = 10**7
_DEFAULT_ROWS, _MOST_DEFAULT_BUCKETS = 10_000, 20


class Axis(NamedTuple):
    """One value of an observation, cut into equal buckets."""

    low: float
    high: float
    buckets: int


def table_axes(config: Config, env_spec: EnvironmentSpec) -> list[Axis]:
    """An axis for each value that the agent sees. Raises InputError if they make no usable table."""
    seen, env = env_spec.observations, config.env
    if seen.image:
        raise InputError(f"{env.id} shows images, which no table can hold. Use --agent dqn.")
    slots = env.frame_stack * (env.action_repeat if env.history else 1)
    fitting = int(_DEFAULT_ROWS ** (1 / max(1, seen.numbers * slots)))
    buckets = config.table.buckets or (max(2, min(_MOST_DEFAULT_BUCKETS, fitting)),)
    buckets = _for_each(buckets, seen.numbers, "table.buckets")
    # In logarithms, because the number itself can have millions of digits.
    digits = slots * sum(map(math.log10, (*buckets, *seen.counts))) + math.log10(env_spec.actions.count)
    if digits > math.log10(_MOST_VALUES) + 1e-9:
        size = f"{10**digits:,.0f}" if digits < 12 else f"about 10^{digits:.0f}"
        fix = "Lower table.buckets, or use" if seen.numbers else "Use"
        raise InputError(f"The Q-table would hold {size} values, and the most is {_MOST_VALUES:,}. {fix} --agent dqn.")
    ranges = _for_each(config.table.ranges, seen.numbers, "table.ranges") if config.table.ranges else _bounds(seen)
    if not all(-1e30 < low < high < 1e30 for low, high in ranges):
        raise InputError("Each entry of table.ranges must be a finite [low, high], with low below high.")
    boxes = [Axis(low, high, count) for (low, high), count in zip(ranges, buckets, strict=True)]
    return [*boxes, *(Axis(0.0, float(count), count) for count in seen.counts)] * slots


def _for_each[Entry](entries: Sequence[Entry], numbers: int, key: str) -> tuple[Entry, ...]:
    if len(entries) not in (1, numbers):
        raise InputError(
            f"{key} has {len(entries)} entries, but the observation has {numbers} Box values. "
            "Give one entry for each, or one for all."
        )
    return tuple(entries) * (numbers if len(entries) == 1 else 1)


def _bounds(seen: ObservationSpec) -> tuple[tuple[float, float], ...]:
    bounds = []
    for leaf in seen.leaves:
        for index in range(leaf.size if leaf.kind == "box" else 0):
            low, high = (leaf.low[index], leaf.high[index]) if leaf.low else (None, None)
            if low is None or high is None:
                raise InputError(
                    f"{leaf.name}[{index}] has no bounds to cut into buckets. Set table.ranges to a [low, high] "
                    f"for each of the {seen.numbers} Box values, or to one for all, such as [[-3, 3]]."
                )
            bounds.append((low, high if high > low else low + max(1, abs(low))))
    return tuple(bounds)

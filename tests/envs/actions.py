"""Generated action spaces, and their masks in each of the forms that environments give."""

import math

import numpy as np
from gymnasium import spaces
from hypothesis import strategies as st

shapes = st.sampled_from([(1,), (2,), (3,), (2, 1), (1, 2)])


@st.composite
def multi_discretes(draw):
    shape = draw(shapes)
    counts, starts = (
        np.reshape(draw(st.lists(values, min_size=math.prod(shape), max_size=math.prod(shape))), shape)
        for values in (st.integers(1, 4), st.integers(-9, 9))
    )
    return spaces.MultiDiscrete(counts, draw(st.sampled_from([np.int64, np.int8])), start=starts)


choices = st.one_of(
    st.builds(spaces.Discrete, st.integers(1, 5), start=st.integers(-(10**9), 10**9)),
    multi_discretes(),
    st.builds(spaces.MultiBinary, shapes | st.integers(1, 3)),
)
boxes = st.builds(
    spaces.Box,
    st.integers(-7, -1),
    st.integers(1, 9),
    shapes | st.just(()),
    st.sampled_from(["float32", "float64", "int32"]),
)


def nested(leaves):
    def containers(parts):
        # Pairs keep their order, where a dictionary's keys would be sorted.
        pairs = st.dictionaries(st.sampled_from("zyx"), parts, min_size=1).map(lambda found: list(found.items()))
        return st.lists(parts, min_size=1, max_size=3).map(spaces.Tuple) | pairs.map(spaces.Dict)

    return st.recursive(leaves, containers, max_leaves=4)


def leaves_of(space, action=None):
    """Each space within, with its part of the action."""
    if not isinstance(space, spaces.Dict | spaces.Tuple):
        return [(space, action)]
    parts = space.spaces.items() if isinstance(space, spaces.Dict) else enumerate(space.spaces)
    return [leaf for key, part in parts for leaf in leaves_of(part, None if action is None else action[key])]


def counts_of(space):
    """The number of options in each choice."""
    counts = []
    for leaf, _ in leaves_of(space):
        if isinstance(leaf, spaces.MultiBinary):
            counts += [2] * math.prod(leaf.shape)
        elif not isinstance(leaf, spaces.Box):
            counts += np.ravel(leaf.nvec if leaf.shape else leaf.n).tolist()
    return counts


def options_of(space, action):
    """The option that an environment's action takes in each choice, counted from 0."""
    return tuple(
        int(option)
        for leaf, value in leaves_of(space, action)
        if not isinstance(leaf, spaces.Box)
        for option in np.ravel(np.int64(value) - getattr(leaf, "start", 0))
    )


def legal_options(space, random):
    """For each choice, flags of which at least one is set."""
    return [(random.random(count) < 0.4) | (np.arange(count) == random.integers(count)) for count in counts_of(space)]


def by_part(space, legal, *, flat):
    """The flags, nested as the space is. Those of one part are `flat`, or a tuple with an array for each choice."""
    remaining = iter(legal)

    def build(part):
        if isinstance(part, spaces.Dict):
            return dict(reversed([(key, build(each)) for key, each in part.spaces.items()]))
        if isinstance(part, spaces.Tuple):
            return tuple(map(build, part.spaces))
        own = tuple(np.int8(next(remaining)) for _ in counts_of(part))
        return None if not own else np.concatenate(own) if flat or not part.shape else own

    return build(space)


def mask_forms(space, legal):
    flat = np.concatenate(legal)
    forms = [flat, np.int8(flat), np.float32(flat), flat.tolist(), tuple(map(int, flat))]
    return [*forms, by_part(space, legal, flat=True), by_part(space, legal, flat=False)]

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from gymdeck.engine.errors import RunError
from gymdeck.engine.host.actions import ActionDecoder
from gymdeck.engine.host.observations import ObservationEncoder
from gymdeck.engine.host.spaces import read_actions, read_observations
from gymdeck.engine.policy.inputs import Inputs, Preprocessor
from gymdeck.engine.policy.ops import NUMPY

shapes = st.lists(st.integers(1, 3), max_size=3).map(tuple)
discretes = st.builds(spaces.Discrete, st.integers(1, 6), start=st.integers(-(10**9), 10**9))


@st.composite
def boxes(draw):
    dtype, shape = draw(st.sampled_from(["float16", "float32", "float64", "int32", "uint8"])), draw(shapes)
    random = np.random.default_rng(draw(st.integers(0, 99)))
    low = random.uniform(0 if dtype == "uint8" else -100, 100, shape)
    high = low + random.uniform(0, 100, shape) * (random.random(shape) > 0.1)
    return spaces.Box(np.asarray(low, dtype), np.asarray(high, dtype), dtype=dtype)


leaves = st.one_of(
    discretes,
    boxes(),
    st.builds(spaces.MultiBinary, st.sampled_from([1, 3, (2, 2)])),
    st.just(spaces.MultiDiscrete([[2, 3], [4, 1]], start=[[-1, 5], [0, 9]])),
    st.just(spaces.Box(0, 255, (16, 17, 3), np.uint8)),
)
nested = st.recursive(
    leaves,
    lambda parts: (
        st.lists(parts, min_size=1, max_size=3).map(spaces.Tuple)
        | st.dictionaries(st.sampled_from("zyx"), parts, min_size=1).map(spaces.Dict)
    ),
    max_leaves=5,
)


def network_input(space, observation, **settings):
    spec = read_observations(space, **settings)
    encoder, features = ObservationEncoder(spec), np.zeros((1, 1, spec.size), spec.dtype)
    encoder.write(observation, features[0, 0])
    encoder.check(features)
    return Preprocessor(Inputs(spec, 1, "plain"))(NUMPY, features, None)[0]


@given(nested, st.integers(0, 99))
def test_the_network_gets_the_values_that_gymnasium_flattens_to(space, seed):
    space.seed(seed)
    observation = space.sample()
    expected = spaces.flatten(space, observation).astype(np.float32)
    assert np.sort(network_input(space, observation)) == pytest.approx(np.sort(expected))


@given(discretes | boxes(), st.integers(0, 99))
def test_actions_lie_in_the_space_and_reach_its_bounds(space, seed):
    spec = read_actions(space)
    if spec.discrete:
        assert ActionDecoder(spec)(np.arange(space.n)) == list(range(space.start, space.start + space.n))
        return
    drawn = np.random.default_rng(seed).uniform(-1.5, 1.5, spec.size)
    lowest, highest, other = ActionDecoder(spec)(np.array([0 * drawn - 1, 0 * drawn + 1, drawn], np.float32))
    assert all(map(space.contains, (lowest, highest, other)))
    assert np.allclose(lowest, space.low) and np.allclose(highest, space.high)


def test_a_dict_is_read_by_key_not_by_order():
    space = spaces.Dict({"a": spaces.Box(0, 9, (1,)), "b": spaces.Box(0, 9, (1,))})
    assert network_input(space, {"b": [2], "a": 1.0}).tolist() == [1, 2]


def test_text_and_one_of():
    assert network_input(spaces.Text(2, charset="ab"), "b").tolist() == [0, 1, 0, 0, 0, 1]
    either = spaces.OneOf([spaces.Box(0, 9, (1,)), spaces.Box(0, 9, (2,))])
    assert network_input(either, (1, np.array([4, 5]))).tolist() == [0, 4, 5, 0, 1]


def test_images_are_shrunk_whatever_their_form():
    image = np.random.default_rng(0).integers(0, 256, (33, 40, 3), np.uint8)
    expected = image[:32].reshape(16, 2, 20, 2, 3).mean((1, 3, 4)).astype(np.uint8).ravel()
    forms = {
        "bytes": (spaces.Box(0, 255, image.shape, np.uint8), image),
        "fractions, channels first": (spaces.Box(0, 1, (3, 33, 40)), image.transpose(2, 0, 1) / 255),
    }
    for space, observation in forms.values():
        assert np.array_equal(network_input(space, observation, image_shrink=2, grey=True), expected)


@pytest.mark.parametrize(
    ("observation", "message"),
    [
        ({"arm": [0, np.nan], "mode": 1}, r"observation\['arm'\]\[1\] is nan"),
        ({"arm": [0, 0], "mode": 0}, r"observation\['mode'\] is outside"),
        ({"arm": 0.5, "mode": 1}, r"has shape \(\), not \(2,\)"),
        ({"arm": [0, 0]}, "KeyError: 'mode'"),
    ],
)
def test_a_bad_observation_is_named(observation, message):
    with pytest.raises(RunError, match=message):
        network_input(spaces.Dict({"arm": spaces.Box(-1, 1, (2,)), "mode": spaces.Discrete(2, start=1)}), observation)

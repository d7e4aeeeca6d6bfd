"""Compound actions and masks, for generated spaces."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st

from gymdeck.engine.config.sections.agent import ExploreSettings
from gymdeck.engine.envs.random_actions import random_actions
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.host.actions import ActionDecoder
from gymdeck.engine.host.masks import MaskEncoder, MaskError
from gymdeck.engine.host.spaces import read_actions
from gymdeck.engine.policy.inputs import Inputs, Scaling
from gymdeck.engine.policy.layers import Dense
from gymdeck.engine.policy.network import Network
from gymdeck.engine.policy.policy import Policy, PolicySpec
from gymdeck.engine.training.explorer import Explorer
from tests.agents.building import setting
from tests.envs.actions import boxes, choices, counts_of, legal_options, mask_forms, nested, options_of

any_spaces = nested(choices | boxes)
maskable = any_spaces.filter(counts_of)
small = nested(choices).filter(lambda space: len(counts_of(space)) > 1 and math.prod(counts_of(space)) <= 500)
randoms = st.integers(0, 99).map(np.random.default_rng)


def is_legal(space, legal, action):
    return all(flags[option] for flags, option in zip(legal, options_of(space, action), strict=True))


@given(any_spaces, randoms)
def test_decoded_actions_lie_in_the_space_and_keep_their_options(space, random):
    spec = read_actions(space)
    actions = random_actions(spec, random, 8)
    for action, decoded in zip(actions, ActionDecoder(spec)(actions), strict=True):
        assert space.contains(decoded)
        assert options_of(space, decoded) == tuple(np.ravel(action)[: len(spec.counts)])


@given(maskable, randoms)
def test_every_form_of_a_mask_means_the_same(space, random):
    legal, encode = legal_options(space, random), MaskEncoder(read_actions(space))
    for mask in mask_forms(space, legal):
        assert encode(mask).tolist() == np.concatenate(legal).tolist(), mask


@given(small, randoms)
def test_a_joint_mask_allows_the_combinations_of_what_the_parts_allow(space, random):
    apart, legal = read_actions(space), legal_options(space, random)
    joint, mask = replace(apart, joint=True), np.concatenate(legal)
    decoded = ActionDecoder(joint)(np.arange(joint.count))
    combinations = [options_of(space, action) for action in decoded]
    assert all(map(space.contains, decoded))
    assert sorted(combinations) == list(itertools.product(*map(range, counts_of(space))))
    expected = [is_legal(space, legal, action) for action in decoded]
    assert MaskEncoder(joint)(mask).tolist() == expected
    assert [MaskEncoder(apart).allows(mask, options) for options in combinations] == expected


@given(st.tuples(maskable, st.just(False)) | st.tuples(small, st.just(True)), randoms)
def test_random_explored_and_greedy_actions_are_legal(case, random):
    space, joint = case
    config, env_spec = setting({"agent.name": "dqn" if joint else "ppo", "env.count": 6, "env.normalize": False})
    spec = replace(read_actions(space), joint=joint, masked=True)
    env_spec = EnvironmentSpec(env_spec.observations, spec, 10)
    head = "values" if joint else "logits" if spec.discrete else "parts"
    # Scores far apart, so that an illegal option would often win.
    network = Network((Dense(2, spec.width + spec.size, gain=1000),), head, spec.choices if head == "parts" else ())
    described = PolicySpec(env_spec, Inputs.of(config, env_spec), network, 1, False, 1)
    policy = Policy(described, network.initial(random), Scaling(np.zeros(0), np.zeros(0)))
    legal, seen = [legal_options(space, random) for _ in range(6)], np.float32(random.normal(size=(6, 1, 2)))
    masks, explorer = (
        np.array([MaskEncoder(spec)(np.concatenate(each)) for each in legal]),
        Explorer(config, spec, random),
    )

    batches = [explorer.random(masks), policy.decide(seen, masks)[0]]
    batches += [explorer.act(policy, seen, masks, None, ExploreSettings(), epsilon)[0] for epsilon in (0, 0.5, 1)]
    called = [policy(each[0], mask=mask_forms(space, flags)[-1]) for each, flags in zip(seen, legal, strict=True)]
    for actions in (*map(ActionDecoder(spec), batches), called):
        for flags, action in zip(legal, actions, strict=True):
            assert space.contains(action) and is_legal(space, flags, action)


def test_random_actions_are_uniform_among_the_legal_ones():
    spec, masks = read_actions(spaces.MultiDiscrete([4, 2])), np.tile(np.bool_([1, 0, 1, 1, 0, 1]), (3000, 1))
    first, second = np.int64(random_actions(spec, np.random.default_rng(0), 3000, masks)).T
    assert np.bincount(first) == pytest.approx([1000, 0, 1000, 1000], rel=0.1)
    assert set(second) == {1}


ORDER = spaces.Dict({"dials": spaces.MultiDiscrete([2, 3]), "tool": spaces.Discrete(2)})


def test_a_part_without_a_mask_is_all_legal():
    for mask in ({"tool": [0, 1]}, {"tool": [0, 1], "dials": None}):
        assert MaskEncoder(read_actions(ORDER))(mask).tolist() == [1, 1, 1, 1, 1, 0, 1]


@pytest.mark.parametrize(
    ("mask", "message"),
    [
        (None, "is missing"),
        ([1] * 12, "has 12 values, but needs 7"),
        ([1, 1, 0, 0, 0, 1, 1], r"allows nothing for action\['dials'\]\[1\]"),
        ({"tool": [1, 1, 1]}, r"the mask of action\['tool'\] has 3 values, but needs 2"),
        ({"tools": [1, 1]}, "has the key 'tools'"),
        ({"tool": [0, -np.inf]}, "only True and False"),
    ],
)
def test_a_bad_mask_is_named(mask, message):
    with pytest.raises(MaskError, match=message):
        MaskEncoder(read_actions(ORDER))(mask)

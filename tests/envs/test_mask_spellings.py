"""Masks as people write them: near spellings are found, and a shape that could mean something else is refused."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from gymdeck.engine.host.masks import MaskEncoder, MaskError, MaskReader
from gymdeck.engine.host.spaces import read_actions

LEGAL = [True, False]


@pytest.mark.parametrize(
    ("members", "observation", "info", "source"),
    [
        ({"action_masks": LEGAL}, 0, {}, "self.action_masks"),
        ({"action_masks": property(lambda self: LEGAL)}, 0, {}, "self.action_masks"),
        ({"action_mask": lambda self: LEGAL}, 0, {}, "action_mask()"),
        ({}, 0, {"action_masks": LEGAL}, 'info["action_masks"]'),
        ({}, {"action_masks": LEGAL}, {}, 'observation["action_masks"]'),
        ({"action_mask": lambda self, state: LEGAL}, 0, {}, ""),
    ],
)
def test_other_spellings_are_found(members, observation, info, source):
    reader = MaskReader(gymnasium.Wrapper(type("Own", (gymnasium.Env,), members)()))
    assert (reader.read(observation, info), reader.source) == (LEGAL if source else None, source)


@pytest.mark.parametrize(
    ("space", "mask", "cause"),
    [
        (spaces.Dict({"verb": spaces.Discrete(2), "item": spaces.Discrete(2)}), [[1, 0], [1, 1]], "Give a dictionary"),
        (spaces.MultiDiscrete([3, 2]), [[1, 0], [1, 1, 0]], r"rows of \[2, 3\] flags"),
        (spaces.MultiBinary(3), np.ones((2, 3)), r"rows of \[3, 3\] flags"),
        (spaces.MultiDiscrete([3, 3]), np.ones((3, 2)), r"have \[3, 3\] options"),
        (spaces.Discrete(2), list, "is a function"),
    ],
)
def test_a_mask_of_another_shape_is_refused(space, mask, cause):
    with pytest.raises(MaskError, match=cause):
        MaskEncoder(read_actions(space))(mask)


def test_one_choice_takes_a_board_of_flags():
    board = np.arange(6).reshape(2, 3) % 2 == 0
    assert MaskEncoder(read_actions(spaces.Discrete(6)))(board).tolist() == LEGAL * 3

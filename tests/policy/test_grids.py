"""Small grids: which observations count as one, and that a convolution reads exactly its cells."""

import numpy as np
import pytest
from gymnasium import spaces

from gymdeck.engine.host.observations import ObservationEncoder
from gymdeck.engine.policy.encoders import convolutions
from gymdeck.engine.policy.grid import find_grid
from gymdeck.engine.policy.inputs import Inputs, Preprocessor
from gymdeck.engine.policy.ops import NUMPY
from gymdeck.engine.training.normalizer import Normalizer
from tests.agents.building import setting

GRID = {"agent.name": "dqn", "agent.grid_convolutions": ((1, 1, 1),)}
# Each with the way from a sample to [height, width, channels].
BOARDS = {
    "channels last": (spaces.Box(0, 1, (5, 6, 3), bool), lambda board: board),
    "channels first": (spaces.Box(0, 9, (2, 5, 6)), lambda board: board.transpose(1, 2, 0)),
    "whole numbers": (spaces.Box(-1, 1, (6, 7), np.int8), lambda board: board[..., None]),
    "categories": (spaces.MultiDiscrete(np.full((5, 5), 3)), lambda board: np.eye(3)[board]),
}


@pytest.mark.parametrize("name", BOARDS)
def test_a_convolution_reads_the_cells_and_passes_on_the_rest(name):
    board, as_image = BOARDS[name]
    space = spaces.Dict(
        {"a": spaces.Box(2, 3, (2,)), "b": spaces.Discrete(4), "board": board, "z": spaces.Box(2, 3, (1,))}, seed=0
    )
    config, env_spec = setting({**GRID, "env.normalize": False}, space)
    inputs, seen = Inputs.of(config, env_spec), space.sample()
    row = np.zeros(env_spec.observations.size, np.float32)
    ObservationEncoder(env_spec.observations).write(seen, row)
    image = np.float32(as_image(seen["board"]))
    kernel = np.arange(1.0, 1 + image.shape[2], dtype=np.float32)
    weights = [kernel.reshape(1, 1, -1, 1), np.float32([10])]
    outputs = convolutions(config, inputs)(NUMPY, Preprocessor(inputs)(NUMPY, row[None, None], None), weights)[0]
    np.testing.assert_allclose(
        outputs, [*(image @ kernel + 10).ravel(), *seen["a"], *seen["z"], *np.eye(4)[seen["b"]]], 1e-6
    )


@pytest.mark.parametrize(
    "space", [spaces.Box(0, 1, (30, 5)), spaces.MultiBinary((3, 3)), spaces.Box(0, 255, (16, 16, 3), np.uint8)]
)
def test_tables_of_floats_tiny_boards_and_images_are_no_grids(space):
    assert find_grid(setting(GRID, space)[1].observations) is None


def test_the_cells_of_a_channel_are_normalised_alike():
    config, env_spec = setting(GRID, spaces.Box(0, 9, (2, 5, 5)))
    normalizer, boards = Normalizer(config, Inputs.of(config, env_spec)), np.zeros((4, 2, 25), np.float32)
    boards[:, 0, 3], boards[0, 1] = 5, 8
    normalizer.update(boards.reshape(4, 50))
    np.testing.assert_allclose(normalizer.scaling.mean, np.repeat(boards.mean((0, 2)), 25), 1e-5)
    np.testing.assert_allclose(normalizer.scaling.scale, np.repeat(1 / boards.std((0, 2)), 25), 1e-5)

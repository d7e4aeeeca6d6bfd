"""The first layers that a config gives its networks: convolutions for an image or a grid, and the memory."""

import math

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.policy.grid import find_grid
from gymdeck.engine.policy.inputs import Inputs
from gymdeck.engine.policy.layers import Convolutions, Dense
from gymdeck.engine.policy.recurrent import Recurrent


def convolutions(config: Config, inputs: Inputs) -> Convolutions | None:
    agent, image = config.agent, inputs.observations.image
    if not image:
        grid = find_grid(inputs.observations) if agent.grid_convolutions else None
        return grid and Convolutions(
            inputs.slots,
            grid.shape,
            inputs.width - math.prod(grid.shape),
            agent.grid_convolutions,
            agent.activation,
            agent.initializer,
            pixels=False,
            offset=grid.offset,
            channels_first=grid.channels_first,
        )
    shape, extra = (image.height, image.width, image.channels), inputs.width - image.size
    return Convolutions(
        inputs.slots, shape, extra, agent.convolutions, agent.activation, agent.initializer, motion=agent.motion
    )


def recurrent_layer(config: Config, env_spec: EnvironmentSpec) -> Recurrent | None:
    agent, inputs = config.agent, Inputs.of(config, env_spec)
    if not agent.memory:
        return None
    if layer := convolutions(config, inputs):
        # The state holds the last inputs, and replay holds a state for each decision, so they have to be few.
        narrow = Dense(layer.units, agent.memory, "tanh", layer_norm=True, initializer=agent.initializer)
        return Recurrent((layer, narrow), narrow.units, env_spec.actions.width, agent.memory)
    return Recurrent((), inputs.size, env_spec.actions.width, agent.memory)

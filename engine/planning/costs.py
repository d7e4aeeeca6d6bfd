"""Estimates of what steps and updates cost on one laptop core.

Settings follow from these and not from timings, so that one command gives one config.
"""

import bisect
import hashlib
import math
from contextlib import suppress
from pathlib import Path

import msgspec

from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.frozen import Traits
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.files import write_whole
from gymdeck.engine.planning.memory import count_weights
from gymdeck.engine.policy.encoders import convolutions
from gymdeck.engine.policy.inputs import Inputs

# A step counts as the cost of its class. The bounds between the classes are far apart, and so seldom in doubt.
_CLASSES, _BOUNDS = (60e-6, 300e-6, 3e-3, 30e-3, 0.3), (170e-6, 1e-3, 10e-3, 0.1)
# An environment keeps the class that it had in a home, unless it is beyond one of its bounds by this factor.
_DOUBT = 2.0
# Choosing actions and exchanging a tick's messages.
TICK = 200e-6
# Seeding an environment's generators, and noting what it carries over.
RESET = 300e-6
_UPDATE, _PER_WEIGHT_AND_SAMPLE = 100e-6, 0.2e-9
# A convolution uses each weight at many places.
_CONVOLUTION = 3


def step_class(config: Config, traits: Traits, home: Path | None) -> float:
    """The seconds that a step counts as. The home remembers it, so that a measurement near a bound cannot flip it."""
    seconds = traits.step_seconds
    fitting = _CLASSES[bisect.bisect(_BOUNDS, seconds / _DOUBT) : 1 + bisect.bisect(_BOUNDS, seconds * _DOUBT)]
    chosen = _CLASSES[bisect.bisect(_BOUNDS, seconds)]
    if home:
        name = hashlib.sha256(msgspec.json.encode([config.env.id, config.env.kwargs], order="sorted")).hexdigest()
        file = home / ".costs" / name[:16]
        with suppress(OSError, ValueError):
            if (earlier := float(file.read_text())) in fitting:
                return earlier
        with suppress(OSError):
            # A request that only asks, or is refused, makes no home.
            file.parent.mkdir(exist_ok=True)
            write_whole(file, str(chosen).encode(), durable=False)
    return chosen


def update_seconds(config: Config, env_spec: EnvironmentSpec) -> float:
    if not agent_info(config.agent.name).neural:
        return 0.0
    factor = _CONVOLUTION if convolutions(config, Inputs.of(config, env_spec)) else 1
    return _UPDATE + _PER_WEIGHT_AND_SAMPLE * factor * count_weights(config, env_spec) * config.agent.batch_size


def training_seconds(config: Config, env_spec: EnvironmentSpec, step: float) -> float:
    """For one step of the environment, with its share of the updates."""
    updates = config.train.updates_per_decision
    if "ppo" in agent_info(config.agent.name).features:
        updates = config.ppo.epochs / config.agent.batch_size
    decision = TICK / config.env.count + updates * update_seconds(config, env_spec)
    return step + decision / config.env.action_repeat


def playing_seconds(config: Config, step: float, copies: int) -> float:
    """For one step of an evaluation."""
    return step + TICK / copies / (config.eval.action_repeat or config.env.action_repeat)


def rounded(value: float) -> float:
    """To 1, 1.5, 2, 3, 5 or 7 times a power of ten."""
    power = 10 ** math.floor(math.log10(value))
    return float(f"{min((1, 1.5, 2, 3, 5, 7, 10), key=lambda each: abs(math.log(each * power / value))) * power:.2g}")

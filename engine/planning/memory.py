"""Estimating what a run takes in memory, and refusing one that cannot fit."""

import itertools
import math
from collections.abc import Sequence

from gymdeck.engine.config.agents import WITH_Q_CRITICS, agent_info, agent_kind
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import InputError
from gymdeck.engine.planning.table import table_axes
from gymdeck.engine.policy.encoders import convolutions, recurrent_layer
from gymdeck.engine.policy.inputs import Inputs
from gymdeck.engine.processes import memory

_USABLE_MEMORY = 0.85
# A weight is a float32, as are its target, two Adam moments and a gradient. A checkpoint copies most of these.
_WEIGHT_BYTES = 36
# A table's value is a float64, which a checkpoint copies. Acting, evaluation and the best policy hold float32 copies.
_VALUE_BYTES = 40


def check_memory(config: Config, env_spec: EnvironmentSpec) -> None:
    needs, total = memory_needs(config, env_spec), memory()
    if sum(size for size, _ in needs.values()) > _USABLE_MEMORY * total:
        what, (size, key) = max(needs.items(), key=lambda need: need[1])
        raise InputError(
            f"{what} would take {size / 1e9:,.1f} GB, and this machine has {total / 1e9:,.1f} GB of memory. "
            f"Lower {key}."
        )


def fits_in_memory(together: Sequence[tuple[Config, EnvironmentSpec]]) -> bool:
    return sum(size for each in together for size, _ in memory_needs(*each).values()) <= _USABLE_MEMORY * memory()


def memory_needs(config: Config, env_spec: EnvironmentSpec) -> dict[str, tuple[int, str]]:
    """The bytes of each large part of a run, with the settings that make it smaller."""
    agent, info, inputs = config.agent, agent_info(config.agent.name), Inputs.of(config, env_spec)
    needs = {}
    if info.neural:
        needs["The networks"] = _WEIGHT_BYTES * count_weights(config, env_spec), "agent.layers"
    if "table" in info.features:
        values = math.prod(axis.buckets for axis in table_axes(config, env_spec)) * env_spec.actions.count
        needs["The Q-table"] = _VALUE_BYTES * values, "table.buckets"
    # A transition has two inputs, in which categories are one-hot, and each is copied on its way to the learner.
    transition = 6 * inputs.size * _number_bytes(env_spec) + 64 + 2 * env_spec.actions.width * env_spec.actions.masked
    if info.experience == "replay":
        capacity = config.replay.capacity
        needs[f"A replay of {capacity:,} decisions"] = capacity * step_bytes(config, env_spec), "replay.capacity"
        batches = transition * agent.batch_size * config.updates_per_round
        needs["One round's batches"] = batches, "train.collect_steps or agent.batch_size"
    else:
        rollout = transition * config.env.count * config.train.collect_steps
        needs["A rollout"] = rollout, "train.collect_steps or env.count"
    return needs


def step_bytes(config: Config, env_spec: EnvironmentSpec) -> int:
    """What one decision takes in replay."""
    shown = config.env.action_repeat if config.env.history else 1
    actions, memory = env_spec.actions, recurrent_layer(config, env_spec)
    extras = sum(actions.choices) * actions.masked + (4 * memory.state_size if memory else 0)
    return env_spec.observations.size * shown * _number_bytes(env_spec) + 4 * math.prod(actions.shape) + extras + 12


def count_weights(config: Config, env_spec: EnvironmentSpec) -> int:
    """About how many weights a neural agent learns, from its networks' inputs to their outputs."""
    agent, info, inputs = config.agent, agent_info(config.agent.name), Inputs.of(config, env_spec)
    actions = env_spec.actions.width
    seen, encoder = inputs.size, 0
    if layer := convolutions(config, inputs):
        seen, encoder = layer.units, sum(map(math.prod, layer.shapes()))
    shared = 0
    if memory := recurrent_layer(config, env_spec):
        seen, encoder, shared = memory.outputs, 0, sum(map(math.prod, memory.shapes()))
    # A Gaussian policy has a mean and a standard deviation for each action dimension.
    outputs = actions * (agent.atoms if "atoms" in info.features else 2 if "entropy" in info.features else 1)
    total = shared + encoder + _dense(seen, agent.layers, outputs)
    if info.critics:
        seeing, acting = (seen, *agent.critic_observation_layers), (actions, *agent.critic_action_layers)
        joint = seeing[-1] + (acting[-1] if agent_kind(agent.name) in WITH_Q_CRITICS else 0)
        critics, values = (agent.critics, agent.quantiles) if "quantiles" in info.features else (info.critics, 1)
        critic = _dense(joint, agent.critic_layers or agent.layers, values)
        total += critics * (encoder + _between(seeing) + _between(acting) + critic)
    if "naf" in info.features:
        naf, trunk = config.naf, (seen, *agent.layers)[-1]
        total += _dense(trunk, naf.value_layers, 1) + _dense(trunk, naf.matrix_layers, actions * (actions + 1) // 2)
        total += _dense(trunk if naf.policy_on_trunk else seen, naf.policy_layers, actions)
    if config.imagination.updates:
        total += _dense(inputs.size + actions, config.imagination.layers, inputs.size + 2)
    if config.safety.estimates_risk:
        total += _dense(inputs.size + actions, config.safety.layers, 1)
    return total


def _dense(inputs: int, widths: Sequence[int], outputs: int) -> int:
    return _between((inputs, *widths, outputs))


def _between(sizes: Sequence[int]) -> int:
    return sum((inputs + 1) * units for inputs, units in itertools.pairwise(sizes))


def _number_bytes(env_spec: EnvironmentSpec) -> int:
    return 1 if env_spec.observations.dtype == "uint8" else 4

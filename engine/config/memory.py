"""Estimating what a run takes in memory, and refusing one that cannot fit."""

import itertools
import math
from collections.abc import Sequence

from gymdeck.engine.config.agents import ACTOR_CRITIC, NEURAL, agent_info, agent_kind
from gymdeck.engine.config.settings import Config
from gymdeck.engine.config.table import table_axes
from gymdeck.engine.envs.layout import Layout
from gymdeck.engine.errors import InputError
from gymdeck.engine.policy.inputs import Inputs
from gymdeck.engine.policy.layers import Convolutions
from gymdeck.engine.processes import memory

_USABLE_MEMORY = 0.85
# A weight is a float32, as are its target, two Adam moments and a gradient. A checkpoint copies most of these.
_WEIGHT_BYTES = 36
# A table's value is a float64, which a checkpoint copies. Acting, evaluation and the best policy hold float32 copies.
_VALUE_BYTES = 40


def check_memory(config: Config, layout: Layout) -> None:
    needs, total = memory_needs(config, layout), memory()
    if sum(size for size, _ in needs.values()) > _USABLE_MEMORY * total:
        what, (size, key) = max(needs.items(), key=lambda need: need[1])
        raise InputError(
            f"{what} would take {size / 1e9:,.1f} GB, and this machine has {total / 1e9:,.1f} GB of memory. "
            f"Lower {key}."
        )


def memory_needs(config: Config, layout: Layout) -> dict[str, tuple[int, str]]:
    """The bytes of each large part of a run, with the settings that make it smaller."""
    agent, inputs = config.agent, Inputs.of(config, layout)
    needs = {}
    if agent_kind(agent.name) in NEURAL:
        needs["The networks"] = _WEIGHT_BYTES * count_weights(config, layout), "agent.layers"
    if agent.name == "q-learning":
        values = math.prod(axis.buckets for axis in table_axes(config, layout)) * layout.actions.count
        needs["The Q-table"] = _VALUE_BYTES * values, "table.buckets"
    # A transition has two inputs, in which categories are one-hot, and each is copied on its way to the learner.
    transition = 6 * inputs.size * _number_bytes(layout) + 64
    if agent_info(agent.name).experience == "replay":
        capacity = config.replay.capacity
        needs[f"A replay of {capacity:,} decisions"] = capacity * step_bytes(config, layout), "replay.capacity"
        batches = transition * agent.batch_size * config.updates_per_round
        needs["One round's batches"] = batches, "train.collect_steps or agent.batch_size"
    else:
        rollout = transition * config.env.count * config.train.collect_steps
        needs["A rollout"] = rollout, "train.collect_steps or env.count"
    return needs


def step_bytes(config: Config, layout: Layout) -> int:
    """What one decision takes in replay."""
    shown = config.env.action_repeat if config.env.history else 1
    return layout.observations.size * shown * _number_bytes(layout) + 4 * layout.actions.size + 12


def count_weights(config: Config, layout: Layout) -> int:
    """About how many weights a neural agent learns, from its networks' inputs to their outputs."""
    agent, inputs = config.agent, Inputs.of(config, layout)
    actions = layout.actions.count or layout.actions.size
    seen, encoder = inputs.size, 0
    if image := layout.observations.image:
        shape = (image.height, image.width, image.channels)
        layer = Convolutions(inputs.slots, shape, inputs.width - image.size, agent.convolutions)
        seen, encoder = layer.units, sum(map(math.prod, layer.shapes()))
    outputs = actions * (agent.atoms if agent.name == "c51" else 2 if agent.name in ("sac", "tqc") else 1)
    total = encoder + _dense(seen, agent.layers, outputs)
    if agent.name in (*ACTOR_CRITIC, "ppo"):
        seeing, acting = (seen, *agent.critic_observation_layers), (actions, *agent.critic_action_layers)
        joint = seeing[-1] + (0 if agent.name == "ppo" else acting[-1])
        critic = _dense(joint, agent.critic_layers or agent.layers, agent.quantiles if agent.name == "tqc" else 1)
        critics = {"tqc": agent.critics, "sac": 2, "td3": 2}.get(agent.name, 1)
        total += critics * (encoder + _between(seeing) + _between(acting) + critic)
    if agent.name == "naf":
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


def _number_bytes(layout: Layout) -> int:
    return 1 if layout.observations.dtype == "uint8" else 4

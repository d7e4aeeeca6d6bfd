"""Choosing how many processes step an environment's copies, from what its trial measured."""

import math
from typing import NamedTuple

from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.schema import SETTINGS, with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.frozen import Traits

# Each process needs this much work in a tick, to be worth the messages to it.
_LEAST_SECONDS = 250e-6
# A quicker decision costs hardly more than sending it to another process.
_QUICK_DECISION = 50e-6
# A decision that takes this long outweighs the updates that follow from it.
_SLOW_DECISION = 1e-3
# A step that computes for less than this share of its time is waiting, and more copies can wait side by side.
_WAITING, WAITING_COPIES = 0.1, 16


class Spread(NamedTuple):
    processes: int
    # The cores that those keep busy.
    cores: int


def waits(traits: Traits) -> bool:
    """Whether its steps are slow but hardly use the processor, and its copies can wait side by side."""
    idle = traits.step_seconds >= _SLOW_DECISION and traits.busy_seconds < _WAITING * traits.step_seconds
    return idle and traits.exclusive == "nothing"


def with_waiting_copies(config: Config, traits: Traits) -> Config:
    """More copies of a simulator that hardly uses the processor, with as many decisions in a round as before."""
    env, ticks = config.env, config.train.collect_steps
    if not waits(traits) or env.count >= WAITING_COPIES:
        return config
    values = {"env.count": WAITING_COPIES, "train.collect_steps": max(1, ticks * env.count // WAITING_COPIES)}
    return with_values(
        config, {key: value for key, value in values.items() if SETTINGS[key].applies_to(config.agent.name)}
    )


def spread(config: Config, traits: Traits, cores: int, images: bool) -> Spread:
    env = config.env
    decision = traits.step_seconds * env.action_repeat
    # On a busy machine even a step that only computes seems to wait a little.
    busy = traits.busy_seconds / traits.step_seconds if decision >= _SLOW_DECISION else 1.0
    if agent_info(config.agent.name).experience == "replay" and decision < _SLOW_DECISION:
        cores -= 2 if images else 1  # The learner needs these throughout.
    worthwhile = min(env.count, int(env.count * decision / _LEAST_SECONDS), round(cores / max(busy, 1e-3)))
    if decision < _QUICK_DECISION:
        worthwhile = 1
    # The fewest processes that need no more copies in each.
    chosen = math.ceil(env.count / math.ceil(env.count / max(1, worthwhile)))
    processes = env.count if traits.exclusive != "nothing" else min(env.processes, env.count) or chosen
    return Spread(processes, math.ceil(min(processes, max(1, worthwhile)) * busy))

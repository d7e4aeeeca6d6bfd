"""Reward shaping: every way in which the rewards that an agent trains on differ from the environment's.

Rewards are shaped as they are read from replay, so a schedule reaches old steps too.
"""

from typing import NamedTuple, Self

import numpy as np

from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.batch import Tick
from gymdeck.engine.policy.ops import Array, Ops
from gymdeck.engine.replay.buffer import Replay
from gymdeck.engine.tasks.falls import FELL

# The figures that replay has to keep for shaping.
FLAGS = (FELL,)


class Shaping(NamedTuple):
    """The shaping in force at some point of a run."""

    gamma: float
    scale: float = 1.0
    clip: bool = False
    # Added for a fall, or None to leave falls as they were paid.
    fall_reward: float | None = None
    # Taken for each unit of a continuous action's L1 norm.
    effort_cost: float = 0.0
    # The share that counts of a negative reward which ends an episode.
    penalty_share: float = 1.0
    # Taken from the value of every state, before scaling.
    baseline: float = 0.0

    @classmethod
    def at(cls, config: Config, decisions: int) -> Self:
        env = config.env
        fall = env.fall_reward
        if fall is not None and env.fall_reward_end is not None:
            fall += (env.fall_reward_end - fall) * min(1, decisions / env.fall_reward_horizon)
        effort = env.effort_cost * min(1, decisions / env.effort_cost_horizon)
        penalty = min(1, decisions / env.penalty_horizon) if env.penalty_horizon else 1.0
        return cls(config.agent.gamma, env.reward_scale, env.clip_rewards, fall, effort, penalty)

    def apply(self, rewards: np.ndarray, replay: Replay, cells: np.ndarray) -> np.ndarray:
        """The shaped rewards of the steps that led to `cells`."""
        if self.penalty_share < 1:
            penalties = np.minimum(rewards, 0) * replay.take("terminal", cells)
            rewards = rewards - np.float32(1 - self.penalty_share) * penalties
        if self.fall_reward is not None:
            rewards = rewards + replay.take(FELL, cells) * np.float32(self.fall_reward)
        if self.effort_cost:
            # A rollout holds actions as they were drawn, before they were clipped.
            rewards = rewards - np.minimum(np.abs(replay.take("action", cells)), 1).sum(-1) * np.float32(
                self.effort_cost
            )
        if self.clip:
            rewards = np.clip(rewards, -1, 1)
        if self.baseline:
            step, ending = np.float32((1 - self.gamma) * self.baseline), np.float32(self.baseline)
            rewards = rewards - np.where(replay.take("terminal", cells), ending, step)
        return rewards * np.float32(self.scale)


def remove_replaced_rewards(config: Config, tick: Tick) -> None:
    """Before a tick is stored, take out the rewards that env.fall_reward stands in for."""
    if config.env.fall_reward is not None:
        for each in tick.finished:
            if each.episode.figures[FELL]:
                tick.rewards[each.copy] -= each.last_reward


def charge_squared_actions(ops: Ops, config: Config, rewards: Array, actions: Array, updates: Array) -> Array:
    """Take naf.action_cost from shaped rewards. Its schedule counts updates, so it is applied within each one."""
    share = ops.clip(ops.floats(updates) / config.naf.action_cost_horizon, np.float32(0), np.float32(1))
    return rewards - share * config.naf.action_cost * ops.sum(actions**2)

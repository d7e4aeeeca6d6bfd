"""Choosing an agent and features that fit an environment, and refusing those that do not."""

import math
from collections.abc import Mapping
from typing import Any

from gymdeck.engine.config.agents import AGENTS, CUSTOM, agent_info, agent_kind
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.frozen import Traits
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import InputError
from gymdeck.engine.host.specs import ActionSpec

_LARGEST_DEFAULT_TABLE = 10_000
# Combinations of several choices: how many a value-based agent is chosen for, and how many it takes at most.
_FEW_COMBINATIONS, MOST_COMBINATIONS = 64, 4096


def fitting_agent(values: Mapping[str, Any], env_spec: EnvironmentSpec, traits: Traits) -> str:
    actions = env_spec.actions
    if actions.continuous:
        return "tqc"
    goals = traits.goals and not traits.goal_problem
    most = MOST_COMBINATIONS if goals else _FEW_COMBINATIONS
    if actions.size or (len(actions.counts) > 1 and math.prod(actions.counts) > most):
        return "ppo"
    if goals:
        return "dqn"
    # Even if it is 0, so that a sweep over it compares one agent.
    if "agent.memory" in values:
        return "ppo"
    return "q-learning" if 0 < env_spec.observations.states <= _LARGEST_DEFAULT_TABLE else "dqn"


def finds_features(values: Mapping[str, Any]) -> bool:
    """A config of format 1 is from a run that had no masks, hindsight or grid convolutions, and has to repeat it."""
    return values.get("format") != 1


def found_features(task: Config, agent: str, traits: Traits, values: Mapping[str, Any]) -> dict[str, bool]:
    """What is on unless `values` say otherwise. Raises InputError if they ask for what the environment lacks."""
    new = finds_features(values)
    if task.env.masks and traits.mask_problem:
        raise InputError(f"{traits.mask_problem} To train without its masks, use --set env.masks=false.")
    if values.get("env.masks") and not traits.masks:
        raise InputError(
            f'env.masks is set, but {task.env.id} has no action_masks(), nor "action_mask" in its info or observation.'
        )
    if values.get("replay.hindsight") and (traits.goal_problem or not traits.goals):
        cause = traits.goal_problem or "it needs compute_reward(), and achieved_goal and desired_goal in observations"
        raise InputError(f"{task.env.id} cannot have hindsight replay: {cause}.")
    plain = not task.imagination.updates
    return {
        "env.masks": new and plain and bool(traits.masks) and agent_kind(agent) != CUSTOM,
        "replay.hindsight": new and plain and traits.goals and not traits.goal_problem and task.env.action_repeat == 1,
    }


def check_actions(config: Config, actions: ActionSpec) -> None:
    agent, env = config.agent.name, config.env.id
    if not takes(agent, actions):
        fitting = ", ".join(name for name in AGENTS if takes(name, actions))
        needed = agent_info(agent).actions
        if not actions.size and needed != "continuous":
            cause = f"{agent} takes up to {MOST_COMBINATIONS:,} combinations of choices, and {env} has more"
        else:
            offered = "continuous" if actions.continuous else "mixed" if actions.size else "discrete"
            cause = f"{agent} needs {needed.replace('either', 'unmixed')} actions, but {env} has {offered} ones"
        raise InputError(f"{cause}. Use --agent {fitting}.")
    explore = config.explore
    if not actions.continuous and (explore.gaussian or explore.uniform or explore.ou_deviation):
        raise InputError(f"Action noise needs continuous actions. For {env}, use explore.epsilon.")
    if not actions.continuous and config.env.effort_cost:
        raise InputError(f"env.effort_cost needs continuous actions, but {env} has discrete ones.")
    if actions.masked and agent_kind(agent) == CUSTOM:
        raise InputError("Your own agent cannot use action masks. Use a built-in one, or --set env.masks=false.")


def takes(agent: str, actions: ActionSpec) -> bool:
    discrete = not actions.size and (len(actions.counts) == 1 or math.prod(actions.counts) <= MOST_COMBINATIONS)
    taken = {"continuous": actions.continuous, "discrete": discrete, "either": actions.continuous or discrete}
    return taken.get(agent_info(agent).actions, True)

"""The recipes that a run races when the user names neither a preset nor an agent."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from gymdeck.engine.config.agents import agent_info
from gymdeck.engine.config.schema import SETTINGS
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.planning.derived import Measured
from gymdeck.engine.planning.fitting import takes

# Actions are worth repeating where observations change little in a step, and random play lasts long enough.
_SMOOTH, _LEAST_LENGTH, _LEAST_HORIZON = 0.7, 50, 200
# Where random play lasts this long, repeating them is the best guess.
_LONG = 500
# Up to this horizon, the repeats are as given below. Beyond it they grow, by at most the second number.
_USUAL_HORIZON, _MOST_STRETCH = 2000, 5
# With one of these, the user has decided on the kind of recipe.
_DECIDING = ("agent.memory", "run.start_from")


class Recipe(NamedTuple):
    name: str
    values: dict[str, Any]


def recipes(agent: str, given: Mapping[str, Any], env_spec: EnvironmentSpec, measured: Measured) -> list[Recipe]:
    """The best guess first. `agent` is the one that fits the spaces. Each recipe takes all the `given` settings."""
    plain, survey = Recipe(agent, {"agent.name": agent}), measured.survey
    seen, traits = env_spec.observations, measured.traits
    if seen.image or traits.goals or given.keys() & set(_DECIDING):
        return [plain]
    # A table is exact and needs no TensorFlow, so it has rivals only if states have parts to generalise over.
    if not agent_info(agent).neural and len(seen.counts) == 1:
        return [plain]
    found = [plain, *(Recipe(name, {"agent.name": name}) for name in ("dqn", "ppo") if takes(name, env_spec.actions))]
    length, horizon = survey.length or _LONG, survey.horizon or _USUAL_HORIZON
    smooth = survey.smoothness >= _SMOOTH and length >= _LEAST_LENGTH and horizon >= _LEAST_HORIZON
    stretch = min(max(1, round(horizon / _USUAL_HORIZON)), _MOST_STRETCH)
    left_open = not any(key.endswith(("action_repeat", "other_repeats", "history")) for key in given)
    if smooth and left_open and not traits.masks and measured.can_repeat(given, 3 * stretch):
        repeating = [_repeating(agent, 3 * stretch)] * (agent != "ppo") + [_repeating("ppo", 4 * stretch)]
        found = [repeating[0], plain, *repeating[1:]] if length >= _LONG else [plain, *repeating]
    fitting = {
        recipe.name: recipe
        for recipe in found
        if all(SETTINGS[key].applies_to(recipe.values["agent.name"]) for key in given.keys() & SETTINGS.keys())
    }
    return list(fitting.values()) or [plain]


def _repeating(agent: str, repeat: int) -> Recipe:
    values: dict[str, Any] = {"agent.name": agent, "env.action_repeat": repeat}
    if agent_info(agent).actions == "continuous":
        # A crash costs nothing at first, so that the agent dares to move. Deciding more often steadies it.
        values |= {"env.penalty_horizon": 60_000, "eval.action_repeat": 2 * repeat // 3}
        # The repeats already carry it far ahead, and already explore.
        values |= {"agent.gamma": 0.98, "agent.n_step": 2, "explore.epsilon": 0.0}
    return Recipe(f"{agent}-repeat-{repeat}", values)

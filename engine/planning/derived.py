"""The settings of a run without a preset, derived from what was measured of its environment."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from gymdeck.engine.config.agents import CUSTOM, agent_info, agent_kind
from gymdeck.engine.config.presets import default_values
from gymdeck.engine.config.request import BUDGETS
from gymdeck.engine.config.schema import SETTINGS
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.frozen import Traits
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.envs.survey import Survey
from gymdeck.engine.planning import costs
from gymdeck.engine.planning.spreading import WAITING_COPIES, waits
from gymdeck.engine.policy.scoring import MOST_HOSTED

# A user who sets one of these has the rewards' own size in mind, so the rewards are left as they are.
_IN_REWARD_UNITS = (
    *("env.reward_scale", "agent.huber_limit", "agent.min_value", "agent.max_value"),
    *("agent.temperature_rate_factor", "naf.action_cost"),
)
# Where the user gives the first of a pair, a default for the second would change what it means.
_GOES_WITH = {
    "agent.layers": "agent.critic_layers",
    "agent.dropped_quantiles": "agent.quantiles",
    "agent.learning_rate": "agent.learning_rate_schedule",
    "explore.epsilon": "explore.epsilon_schedule",
}
# With no more steps than this to spend, each has to teach as much as it can.
_FEW_STEPS, _UPDATES_FOR_FEW_STEPS = 100_000, {"continuous": 1.0, "discrete": 0.5}
# Small enough for any unit in use, and far above the rounding errors of a simulator.
_NORMALIZE_FLOOR = 1e-13
# With few steps: the longest warm-up in decisions, and that of a recipe whose repeats are there to find a reward.
_SHORT_WARMUPS = (1000, 2500)
_MOST_UPDATES, _LONGEST_HOLD, _SLOW_STEP = 8.0, 50, 1e-3
# The least and the most seconds in a heat of a race, which is also the time between evaluations.
_HEAT_SECONDS, _HEATS_IN_BUDGET = (2.0, 4.0), 30
# Evaluation's share of a heat, and of the whole run. On busy cores it takes up to three times its estimate.
_HEAT_SHARE, _RUN_SHARE, _EPISODES = 1 / 20, 1 / 40, (2, 1000)
# A small budget still has to give a learning curve. An evaluation then plays this share of it, or a few episodes,
# and evaluations may come up to three times as often.
_STEPS_SHARE, _FEW_EPISODES, _CURVE_POINTS, _MOST_CROWDING = 1 / 120, 5, 10, 3
# With a history, evaluation has a single copy, which waits for a busy core at every step.
_ALONE = 2
_PATIENCE_SECONDS, _FEWEST_DECISIONS = 45.0, 10_000


class Measured(NamedTuple):
    survey: Survey
    traits: Traits
    # As `costs.step_class` gives it.
    step: float

    @property
    def shared_step(self) -> float:
        return self.step_among(WAITING_COPIES)

    @property
    def typical_length(self) -> float:
        """Episodes often grow as the agent learns, so this lies between the length of random play and the limit."""
        longest = self.survey.horizon or 10 * (self.survey.length or 1000)
        return math.sqrt(longest * min(longest, self.survey.length or longest))

    def step_among(self, copies: int) -> float:
        """What a step costs, with its share of a reset. Copies that wait do so side by side."""
        return self.step / (copies if waits(self.traits) else 1) + costs.RESET / self.typical_length

    def budget_steps(self, values: Mapping[str, Any]) -> float:
        """About how many steps the budgets of steps and episodes allow."""
        by_episodes = values.get("run.episodes", 0) * (self.survey.length or self.survey.horizon or 1000)
        return min(filter(None, (values.get("run.steps"), by_episodes)), default=math.inf)

    def can_repeat(self, values: Mapping[str, Any], repeat: int) -> bool:
        """Whether the budget leaves enough decisions to learn from, if each lasts that many steps."""
        return self.budget_steps(values) >= _FEWEST_DECISIONS * repeat


def learning_defaults(
    values: Mapping[str, Any], kinds: list[str], measured: Measured, continuous: bool
) -> dict[str, Any]:
    """What makes an agent learn at any scale. `values` are the user's and the recipe's."""
    agent = values["agent.name"]
    info, horizon = agent_info(agent), measured.survey.horizon
    defaults: dict[str, Any] = {"eval.episodes": evaluation_episodes(measured, values)}
    # Hindsight finds sparse rewards by itself, and trains on ones that the run may never have seen.
    if agent_kind(agent) == CUSTOM or "goals" in kinds:
        return defaults
    if SETTINGS["explore.until_reward"].applies_to(agent):
        defaults |= {"explore.hold": _LONGEST_HOLD, "explore.until_reward": True}
    if not info.neural:
        return defaults
    defaults["env.normalize_floor"] = _NORMALIZE_FLOOR
    if values.get("env.normalize_rewards", not values.keys() & set(_IN_REWARD_UNITS)):
        defaults |= default_values("auto")
    if horizon:
        defaults["agent.gamma"] = _gamma(horizon / values.get("env.action_repeat", 1), measured.survey.times_out)
    # Memory and images have recipes of their own.
    if not set(kinds) - {"grids"}:
        defaults |= default_values(f"auto-{info.family}")
        defaults |= {} if continuous else default_values(f"auto-choices-{info.family}")
    displaced = {second for first, second in _GOES_WITH.items() if first in values}
    return {key: value for key, value in defaults.items() if key not in displaced}


def _gamma(decisions: float, times_out: bool) -> float:
    """Look a hundred decisions ahead, or a tenth of a very long episode.

    Values are bootstrapped past a time limit, so there it is of no use to look much further than an episode lasts.
    """
    ahead = min(max(100, decisions / 10), 500, max(20, decisions) if times_out else math.inf)
    return round(1 - 1 / ahead, 3)


def paced(config: Config, env_spec: EnvironmentSpec, measured: Measured, values: Mapping[str, Any]) -> dict[str, Any]:
    """More updates where steps are slow or few, with everything that is counted in decisions shortened to match."""
    info, agent = agent_info(config.agent.name), config.agent
    if info.experience != "replay" or agent_kind(agent.name) == CUSTOM:
        return {}
    usual, repeat = config.train.updates_per_decision, config.env.action_repeat
    # Updates take about as long as the steps that they overlap with. A Q-network's are cheap, and so many of
    # them would keep a slow simulator from its second core.
    share = 0.35 if measured.step > _SLOW_STEP and not env_spec.actions.continuous else 0.8
    updates = min(share * repeat * measured.shared_step / costs.update_seconds(config, env_spec), _MOST_UPDATES)
    warmup = max(250, round(config.replay.warmup / _doublings(updates / usual)))
    if measured.budget_steps(values) <= _FEW_STEPS and not env_spec.observations.image:
        warmup = min(warmup, _SHORT_WARMUPS[repeat > 1 and measured.can_repeat(values, repeat)])
        updates = max(updates, _UPDATES_FOR_FEW_STEPS["continuous" if env_spec.actions.continuous else "discrete"])
    if (factor := _doublings(updates / usual)) == 1:
        return {}
    return {
        "train.updates_per_decision": usual * factor,
        "env.count": max(4, config.env.count // 4) if factor > 2 else config.env.count,
        "train.collect_steps": max(1, config.train.collect_steps // max(1, factor // 4)),
        "replay.warmup": warmup,
        "agent.learning_rate_horizon": agent.learning_rate_horizon // factor,
        "explore.epsilon_horizon": max(2000, config.explore.epsilon_horizon // factor),
    }


def _doublings(factor: float) -> int:
    """The nearest power of two, and at least 1."""
    return int(2 ** max(0, round(math.log2(factor))))


def heat_seconds(config: Config) -> float:
    seconds = 60 * config.run.minutes or math.inf
    return min(max(seconds / _HEATS_IN_BUDGET, _HEAT_SECONDS[0]), _HEAT_SECONDS[1])


def evaluation_episodes(measured: Measured, values: Mapping[str, Any]) -> int:
    """As many as an evaluation's share of a heat pays for. Every recipe gets the same, so that they can be ranked."""
    # With a history, one copy plays them all, and each of its steps takes a tick.
    step = measured.step_among(1) + costs.TICK if measured.traits.history else measured.step_among(MOST_HOSTED)
    affordable = _HEAT_SHARE * _HEAT_SECONDS[1] / (measured.typical_length * step)
    affordable = min(
        affordable, max(_FEW_EPISODES, _STEPS_SHARE * measured.budget_steps(values) / measured.typical_length)
    )
    return int(costs.rounded(min(max(affordable, _EPISODES[0]), _EPISODES[1])))


def schedule(
    config: Config, env_spec: EnvironmentSpec, measured: Measured, values: Mapping[str, Any]
) -> dict[str, Any]:
    """When to evaluate, write rows and give up."""
    training = costs.training_seconds(config, env_spec, measured.shared_step)
    copies = 1 if measured.traits.history else min(MOST_HOSTED, config.env.count, config.eval.episodes)
    playing = costs.playing_seconds(config, measured.step_among(copies), copies)
    if measured.traits.history:
        playing *= _ALONE
    budget, heat = measured.budget_steps(values), heat_seconds(config) / training
    decisions = _FEWEST_DECISIONS * (20 if env_spec.observations.image else 1)
    derived: dict[str, Any] = {
        "eval.every": _count(min(heat, max(budget / _HEATS_IN_BUDGET, _FEW_STEPS / 50))),
        "log.every": _count(min(heat / 8, max(budget / 100, 1000))),
    }
    if not values.keys() & set(BUDGETS) and values.get("eval.every", True):
        patience = _count(max(_PATIENCE_SECONDS / training, decisions * config.env.action_repeat))
        derived |= {"run.steps": 0, "run.patience": patience}
    if "eval.every" not in values:
        spacing = playing / training / _RUN_SHARE
        for_a_curve = budget / (_CURVE_POINTS * config.eval.episodes * measured.typical_length)
        spacing = max(min(spacing, for_a_curve), spacing / _MOST_CROWDING)
        derived |= {"eval.spacing": costs.rounded(spacing), "eval.lag": 0.5}
    return derived


def _count(value: float) -> int:
    return max(10, round(costs.rounded(value)))

"""What a search may try: each agent's default space, and spaces that users type."""

from typing import Any, NamedTuple

import optuna

from gymdeck.engine.config.agents import CUSTOM, agent_info, agent_kind
from gymdeck.engine.config.grid import parse_grid
from gymdeck.engine.config.schema import SETTINGS, flatten, format_value, parse_value
from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import InputError

# The parts of the default spaces, in the syntax of --search.
_NETWORK = {
    "agent.learning_rate": "1e-4..5e-3",
    "agent.gamma": "0.95,0.98,0.99,0.995",
    "agent.layers": "[64,64],[128,128],[256,256]",
    "agent.batch_size": "64,128,256",
    "agent.tau": "0.002..0.05",
    "agent.n_step": "1,3,5",
    "agent.temperature": "0.01..1",
    "ppo.epochs": "4,10,20",
    "ppo.clip": "0.1..0.3",
    "ppo.gae_lambda": "0.8,0.9,0.95",
}
# For off-policy agents that have no entropy bonus, by their kind of actions.
_EXPLORATION = {
    "continuous": {"explore.gaussian": "0.05..0.4"},
    "discrete": {"explore.epsilon_horizon": "2000..100000", "explore.epsilon_floor": "0.01..0.1"},
}
_TABULAR = {
    "agent.learning_rate": "0.02..1",
    "agent.gamma": "0.9,0.95,0.99,0.999",
    "explore.epsilon_floor": "0.01..0.3",
}
_LONGEST_PERIOD = 10**7


class Range(NamedTuple):
    """Drawn on a log scale if it is positive and spans a factor of ten."""

    low: float
    high: float


Space = dict[str, Range | list[Any]]


def default_space(start: Config) -> Space:
    """The agent's usual space, stretched to hold the starting settings, which may be far from it, as on Atari."""
    texts = _usual_ranges(start.agent.name)
    # With periodic target updates, a small tau would almost freeze the target networks, so search the period.
    if "agent.tau" in texts and (period := start.agent.target_period) > 1:
        del texts["agent.tau"]
        texts["agent.target_period"] = f"{max(1, period // 4)}..{min(4 * period, _LONGEST_PERIOD)}"
    space, values = parse_space([f"{key}={text}" for key, text in texts.items()]), flatten(start)
    return {key: _holding(options, values[key]) for key, options in space.items()}


def _usual_ranges(agent: str) -> dict[str, str]:
    info = agent_info(agent)
    if info.experience == "none":
        return {}
    if agent_kind(agent) == CUSTOM:
        # A user's agent may ignore the other settings.
        return {key: _NETWORK[key] for key in ("agent.learning_rate", "agent.gamma", "agent.batch_size")}
    ranges = _NETWORK if info.neural else _TABULAR
    if info.neural and info.experience == "replay" and "entropy" not in info.features:
        ranges = ranges | _EXPLORATION.get(info.actions, {})
    return {key: text for key, text in ranges.items() if SETTINGS[key].applies_to(agent)}


def _holding(options: Range | list[Any], value: Any) -> Range | list[Any]:
    if isinstance(options, Range):
        return Range(min(options.low, value), max(options.high, value))
    return options if value in options else [*options, value]


def parse_space(assignments: list[str]) -> Space:
    """From `section.key=low..high` and `section.key=a,b` texts."""
    space: Space = {}
    for assignment in assignments:
        key, _, text = (part.strip() for part in assignment.partition("="))
        if ".." not in text or (key in SETTINGS and SETTINGS[key].type is str):
            space |= parse_grid([assignment])
            continue
        low, high = (parse_value(key, end) for end in text.split("..", 1))
        if not (type(low) in (int, float) and type(high) in (int, float) and low < high):
            raise InputError(f"In {assignment!r}, a range goes from a number up to a larger one.")
        space[key] = Range(low, high)
    return space


def suggest_values(trial: optuna.Trial, space: Space) -> dict[str, Any]:
    """A trial's settings. Asking again gives the same."""
    values = {}
    for key, options in space.items():
        if not isinstance(options, Range):
            # Optuna stores only plain values, and a choice may be a list.
            by_text = {format_value(option): option for option in options}
            values[key] = by_text[str(trial.suggest_categorical(key, list(by_text)))]
            continue
        low, high = options
        log = low > 0 and high >= 10 * low
        if isinstance(low, int) and isinstance(high, int):
            values[key] = trial.suggest_int(key, low, high, log=log)
        else:
            values[key] = min(high, max(low, float(f"{trial.suggest_float(key, low, high, log=log):.3g}")))
    return values

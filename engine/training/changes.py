"""Turning a wish for a live setting into recorded changes that bring it about."""

from gymdeck.engine.config.schema import flatten, with_values
from gymdeck.engine.config.settings import Change, Config
from gymdeck.engine.envs.spec import EnvironmentSpec
from gymdeck.engine.errors import InputError
from gymdeck.engine.planning.checks import check_change

_SCHEDULED = ("agent.learning_rate", "explore.epsilon")


def with_change(config: Config, env_spec: EnvironmentSpec, change: Change) -> tuple[Change, ...]:
    """The config's changes, and after them those that make `change` hold.

    A schedule runs from its start to its floor, so a new value for the setting itself moves both.
    """
    key, value, start = change.key, change.value, change.key.removesuffix("_floor")
    check_change(config, key, value)
    # Changes that lie ahead, in a run that repeats a config or fell back, would undo this one.
    changes = [each for each in config.changes if each.step <= change.step or not each.key.startswith(start)]
    past = sorted((each for each in changes if each.step <= change.step), key=lambda each: each.step)
    now = flatten(with_values(config, {each.key: each.value for each in past}))
    values = {key: value}
    if start not in _SCHEDULED:
        if not env_spec.actions.continuous:
            raise InputError(f"{key} needs continuous actions. Change explore.epsilon instead.")
    elif now[f"{start}_schedule"] == "constant":
        if key != start:
            raise InputError(f"{key} has no effect, because {start}_schedule is constant. Change {start} instead.")
    elif key == start and now[f"{start}_floor"] < value:
        values[f"{start}_floor"] = value
    elif key != start and now[start] < value:
        values[start] = value
    return (*changes, *(Change(change.step, *each) for each in values.items()))

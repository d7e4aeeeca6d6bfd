"""What a user asks for when starting a run."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec import Struct

from gymdeck.engine.config.schema import check_value, format_value, parse_assignment
from gymdeck.engine.config.toml_file import anchor_references
from gymdeck.engine.errors import InputError

# Settings that have a flag of their own.
FLAGS = {
    "env.id": "--env",
    "agent.name": "--agent",
    "run.seed": "--seed",
    "run.start_from": "--from",
    "run.steps": "--steps",
    "run.episodes": "--episodes",
    "run.minutes": "--minutes",
    "env.python": "--python",
}
BUDGETS = ("run.steps", "run.episodes", "run.minutes")


class Request(Struct, frozen=True):
    """A preset or TOML file, if any, and settings by dotted key that override it."""

    source: str | None = None
    values: dict[str, Any] = {}

    def checked_values(self) -> dict[str, Any]:
        return anchor_references({key: check_value(key, value) for key, value in self.values.items()}, Path.cwd())

    def with_defaults(self, values: Mapping[str, Any]) -> Request:
        """With `values`, such as a recipe's, wherever this one gives none."""
        return Request(self.source, {**values, **self.values})

    def arguments(self) -> list[str]:
        """The arguments of `gymdeck train` that ask for the same."""
        words = [self.source] if self.source else []
        for key, value in self.values.items():
            words += (
                [FLAGS[key], str(value)]
                if key in FLAGS and (value or key not in BUDGETS)
                else ["--set", f"{key}={format_value(value)}"]
            )
        return words


def with_new_budget(values: dict[str, Any]) -> dict[str, Any]:
    """If `values` give any budget, they replace all three, and the run no longer ends on a plateau."""
    return {**dict.fromkeys((*BUDGETS, "run.patience"), 0), **values} if values.keys() & set(BUDGETS) else values


def build_request(
    source: str | None,
    settings: Mapping[str, Any] | list[str],
    env: str | None = None,
    agent: str | None = None,
    seed: int | str | None = None,
    start_from: str | None = None,
    steps: int | str | None = None,
    episodes: int | str | None = None,
    minutes: float | str | None = None,
    python: str | None = None,
) -> Request:
    """A request from the arguments of `train`. `settings` are values by key, or `key=value` texts."""
    flags = dict(zip(FLAGS, (env, agent, seed, start_from, steps, episodes, minutes, python), strict=True))
    given = {key: check_value(key, value) for key, value in flags.items() if value is not None}
    for key in given.keys() & set(BUDGETS):
        if given[key] == 0:
            raise InputError(f"{FLAGS[key]} must be above 0.")
    values = settings if isinstance(settings, Mapping) else dict(map(parse_assignment, settings))
    return Request(source, {**values, **given})

"""How much of its budget a run has spent, and giving it a new one."""

from collections.abc import Mapping

from gymdeck.engine.config.request import Request, with_new_budget
from gymdeck.engine.config.schema import with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.errors import InputError
from gymdeck.engine.runs.status import Status


def budget_shares(config: Config, steps: int, episodes: int, seconds: float) -> list[float]:
    run = config.run
    pairs = (steps, run.steps), (episodes, run.episodes), (seconds / 60, run.minutes)
    return [spent / total if total else 0.0 for spent, total in pairs]


def with_budget(config: Config, status: Status, budget: Mapping[str, float]) -> Config:
    """`config` with new totals for run.steps and so on, which the run must not have spent already."""
    values = with_new_budget(Request(values=dict(budget)).checked_values())
    spent = {"run.steps": status.env_steps, "run.episodes": status.episodes, "run.minutes": status.seconds / 60}
    for key, total in budget.items():
        unit = key.removeprefix("run.")
        if total <= spent[key] and total != getattr(config.run, unit):
            raise InputError(f"A budget is the run's new total, and {status.name} has used {spent[key]:,.10g} {unit}.")
    if status.solved:
        values["run.stop_when_solved"] = False
    return with_values(config, values)

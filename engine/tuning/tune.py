"""Tuning from start to end: search, check the winner on new seeds, and save it as a preset."""

import itertools
import statistics
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from gymdeck.engine.analysis.compare import Comparison, compare_runs
from gymdeck.engine.archive import DamagedError
from gymdeck.engine.config.presets import default_values, preset_files, save_preset
from gymdeck.engine.config.request import BUDGETS, Request
from gymdeck.engine.config.schema import SETTINGS, check_value, flatten
from gymdeck.engine.config.settings import Config
from gymdeck.engine.config.toml_file import dump_values
from gymdeck.engine.envs.probe import holding_code
from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.files import locked
from gymdeck.engine.planning.resolve import open_recipes
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.home import Home
from gymdeck.engine.runs.identity import identity
from gymdeck.engine.runs.pool import Pool, stop_all
from gymdeck.engine.runs.status import Status
from gymdeck.engine.runs.sweep import check_sweep_name, default_name, resolve_for_sweep, store_runs, with_seed
from gymdeck.engine.tuning.objective import Objective, budget, running_scores, trial_config
from gymdeck.engine.tuning.search import Outcome, Plan, Search
from gymdeck.engine.tuning.space import Space, default_space


class Tuned(NamedTuple):
    name: str
    trials: list[Outcome]
    winner: Outcome
    preset: Path
    # The winner and the starting settings on new seeds: the trials' score for each, and their comparison.
    winner_score: float | None
    baseline_score: float | None
    check: Comparison


@holding_code()
def tune(
    pool: Pool,
    request: Request,
    space: Space | None,
    *,
    trials: int,
    seeds: int,
    name: str | None,
    objective: Objective,
    on_trial: Callable[[Outcome], None],
    on_check: Callable[[list[Status]], None],
) -> Tuned:
    """Do what is left of the tuning with this name. With no `space`, search what the request leaves open."""
    home = pool.home
    if resolve_for_sweep(home, request, {}).run.patience and "run.patience" not in request.values:
        # Trials are compared over one budget.
        request = request.with_defaults({"run.steps": default_values("any")["run.steps"]})
    plan = plan_for(home, request, space)
    base, space = trial_config(resolve_for_sweep(home, request, plan.recipes[0])), plan.spaces[0]
    budget(base)
    new_seeds = [check_value("run.seed", base.run.seed + 1 + offset) for offset in range(seeds)]
    name = name or default_name(
        request, base, [space, identity(base), *(objective if objective != Objective() else ())], "tuned"
    )
    check_sweep_name(home, name)

    folder = home.path / ".tuning"
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(folder / f"{name}.lock", patience=0))
        except BlockingIOError:
            raise InputError(f"Another `gymdeck tune` is working on {name}.") from None
        search = Search(pool, folder / f"{name}.jsonl", request, plan, base, objective)
        try:
            search.run(trials, on_trial)
        finally:
            outcomes = search.outcomes()
            if outcomes and search.unscored == len(outcomes):
                # The metric is mistyped. The right one starts a new study, which finds these trials' runs.
                (folder / f"{name}.jsonl").unlink()
                raise InputError(outcomes[-1].error)
    if not (complete := [outcome for outcome in outcomes if outcome.state == "complete"]):
        raise RunError(f"No trial completed. {outcomes[-1].error or 'Ask for more with --trials.'}")
    winner = max(complete, key=lambda outcome: objective.merit(outcome.score))

    # The winner was picked for being lucky as well as good. Only new seeds tell the two apart.
    rivals = {"winner": trial_config(resolve_for_sweep(home, request, winner.values)), "baseline": base}
    wanted = {label: [(label, with_seed(config, seed)) for seed in new_seeds] for label, config in rivals.items()}
    checks = [store_runs(home, f"{name}-check", runs, request.source) for runs in wanted.values()]
    runs = list({run.name: run for check in checks for run in check.runs}.values())
    try:
        pool.submit(list({run.name: run for check in checks for run in check.missing()}.values()))
        finished = {status.name for status in pool.wait(runs, on_check) if status.state == "finished"}
    except KeyboardInterrupt:
        stop_all(runs)
        raise
    winner_score, baseline_score = (
        _mean_score(check.runs, base, finished, objective.metric, search.flags) for check in checks
    )
    preset = _save(home, name, request, winner)
    comparison = compare_runs(run for run in runs if run.path.exists())
    return Tuned(name, outcomes, winner, preset, winner_score, baseline_score, comparison)


def plan_for(home: Home, request: Request, space: Space | None) -> Plan:
    searched = {key: options[0] for key, options in (space or {}).items()}
    recipes = [each.values for each in open_recipes(Request(request.source, request.values | searched), home.path)]
    plan = Plan([{key: recipe[key] for key in recipe if key not in request.values} for recipe in recipes] or [{}], [])
    for recipe in plan.recipes:
        start = resolve_for_sweep(home, request, recipe)
        own = space or {key: each for key, each in default_space(start).items() if key not in request.values}
        _check_space(own, request, start.agent.name)
        for key, options in own.items():
            resolve_for_sweep(home, request, recipe | {key: options[0]})
        plan.spaces.append(own)
    return plan


def _mean_score(runs: list[Run], config: Config, finished: set[str], metric: str, flags: set[str]) -> float | None:
    """None unless every run has finished, and has evaluations that can be read."""
    try:
        curves = [running_scores(run, config, True, metric, flags) if run.name in finished else [] for run in runs]
    except DamagedError, InputError:
        return None
    return statistics.fmean(curve[-1] for curve in curves) if all(curves) else None


def _check_space(space: Space, request: Request, agent: str) -> None:
    if not space:
        raise InputError(f"There is nothing to tune for {agent}. Name settings with --search.")
    for key in space:
        if key in request.values:
            raise InputError(f"{key} is both set and searched. Keep one of the two.")
        if key in (*BUDGETS, "run.seed", "env.id"):
            raise InputError(f"{key} cannot be searched: trials must share their task, budget and seed.")


def _save(home: Home, name: str, request: Request, winner: Outcome) -> Path:
    """Write every setting, so that the preset stays what was checked. An earlier winner's file is kept."""
    asked = {*request.values, *winner.values}
    values: dict[str, Any] = {
        "about.family": "yours",
        "about.description": f"The best trial of {name}, number {winner.number}.",
    }
    for key, value in flatten(resolve_for_sweep(home, request, winner.values)).items():
        automatic = SETTINGS[key].per_machine and key not in asked
        if not (key.startswith("about.") or key == "run.seed" or automatic):
            values[key] = value
    existing = preset_files(home.presets)
    for candidate in itertools.chain([name], (f"{name}-{copy}" for copy in itertools.count(2))):
        if candidate not in existing:
            break
        if existing[candidate].read_text() == dump_values(values):
            return existing[candidate]
    return save_preset(candidate, values, home.presets)

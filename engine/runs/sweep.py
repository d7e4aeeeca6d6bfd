"""Sweeps: a grid of settings times seeds. A sweep is nothing but the runs that carry its name."""

import hashlib
import itertools
import math
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from gymdeck.engine.config.grid import stored_grid
from gymdeck.engine.config.request import BUDGETS, Request
from gymdeck.engine.config.schema import SETTINGS, check_value, flatten, keys_where, with_values
from gymdeck.engine.config.settings import Config
from gymdeck.engine.envs.probe import holding_code, probe
from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.files import locked
from gymdeck.engine.planning.resolve import open_recipes, remember_cost, resolve, resolve_with_spec
from gymdeck.engine.runs.choosing import Choice, choose
from gymdeck.engine.runs.control import check_resumable
from gymdeck.engine.runs.create import name_stem, store_run
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.footprint import footprint
from gymdeck.engine.runs.home import MAX_NAME_BYTES, Home, check_name
from gymdeck.engine.runs.identity import identity, plain_value
from gymdeck.engine.runs.queue import enqueue
from gymdeck.engine.runs.race import Race
from gymdeck.engine.runs.resuming import check_unedited
from gymdeck.engine.runs.status import Status

MAX_RUNS = 1000
# These may be derived from the length of an environment's episodes.
_SCORING = ("eval.episodes", "eval.every", "eval.spacing", "run.patience")
_LONGEST_NAME = MAX_NAME_BYTES - 30


class Sweep(NamedTuple):
    name: str
    # One run for each setting and seed.
    runs: list[Run]
    # Those that this call made.
    created: list[Run]
    # Earlier runs of this name whose settings, seeds or code were not asked for this time.
    others: list[Run]
    # What is wrong with each run that had to be left out, by name.
    left_out: dict[str, str]

    def missing(self) -> list[Run]:
        """The runs that have neither finished nor a worker. Any that cannot go on are added to `left_out`."""
        found = []
        for run in self.runs:
            try:
                if (status := run.status()).state in ("queued", "stopped", "failed"):
                    check_resumable(run, status)
                    found.append(run)
            except (InputError, RunError, OSError) as error:
                self.left_out[run.name] = str(error)
        return found


def start_sweep(
    home: Home,
    request: Request,
    grid: Mapping[str, Sequence[Any]],
    seeds: int | None = None,
    name: str | None = None,
) -> Sweep:
    """Queue every run of the sweep that is still missing, and return at once."""
    sweep = store_sweep(home, request, grid, seeds, name)
    enqueue(home, sweep.missing())
    return sweep


@holding_code()
def store_sweep(
    home: Home,
    request: Request,
    grid: Mapping[str, Sequence[Any]],
    seeds: int | None = None,
    name: str | None = None,
    on_race: Callable[[Status], None] | None = None,
) -> Sweep:
    """Check every combination, then make the runs that do not exist yet, without starting them.

    `grid` and `seeds` override the [sweep] table of the request's source. Seeds count up from run.seed.
    With no preset and no agent, a race first chooses the recipe for each environment, and reports to `on_race`.
    """
    if both := grid.keys() & request.values.keys():
        raise InputError(f"{min(both)} is given both one value and several. Keep one of the two.")
    stored, stored_seeds = stored_grid(request.source, home.presets)
    axes = {**{key: values for key, values in stored.items() if key not in request.values}, **grid}
    seeds = stored_seeds if seeds is None else seeds
    if (total := seeds * math.prod(map(len, axes.values()))) > MAX_RUNS or total < 1:
        raise InputError(f"A sweep has 1 to {MAX_RUNS:,} runs, and this one would have {max(0, total):,}.")
    if name is not None:
        check_sweep_name(home, name)
    points = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    tasks = [_task(home, request, point) if "agent.name" in axes else {} for point in points]
    configs = [resolve_for_sweep(home, request, task | point) for task, point in zip(tasks, points, strict=True)]
    name = name or default_name(request, configs[0], axes)
    choices: dict[str, Choice] = {}
    for place, (task, point) in enumerate(zip(tasks, points, strict=True)):
        if (env := configs[place].env.id) not in choices:
            choices[env] = choose(home, Request(request.source, {**request.values, **task, **point}), on_race)
        if choices[env].values:
            configs[place] = resolve_for_sweep(home, request.with_defaults(choices[env].values), point)
    configs = _scored_alike(points, configs)
    varying = [key for key, values in axes.items() if len(values) > 1 and key != "run.seed"]
    # Seeds are the outer loop, so that a sweep that is cut short has tried every setting.
    wanted = [
        (_label({key: point[key] for key in varying}), with_seed(config, config.run.seed + offset))
        for offset in range(seeds)
        for point, config in zip(points, configs, strict=True)
    ]
    sweep = store_runs(home, name, wanted, request.source, {env: each.race for env, each in choices.items()})
    for point in points:
        remember_cost(Request(request.source, {**request.values, **point}), home.path)
    return sweep


@holding_code()
def store_runs(
    home: Home,
    sweep: str,
    wanted: Sequence[tuple[str, Config]],
    preset: str | None,
    races: Mapping[str, Race | None] | None = None,
) -> Sweep:
    """Give the sweep a run for each label and config, unless it has one with that config. `races` are by env.id."""
    home.path.mkdir(parents=True, exist_ok=True)
    with locked(home.path / ".sweep.lock", patience=600):
        earlier = sweep_runs(home, sweep)
        known, left_out = {}, {}
        for run in earlier:
            try:
                check_unedited(run)
                known[_key(run.config(), run.code)] = run
            except (InputError, RunError, OSError) as error:
                left_out[run.name] = str(error)
        created = []
        for label, config in wanted:
            if (key := _key(config)) not in known:
                run_name = _free_name(home, f"{sweep}-{label}".rstrip("-"), config.run.seed)
                memory = footprint(config, probe(config))
                known[key] = store_run(
                    home,
                    config,
                    run_name,
                    preset=preset,
                    sweep=sweep,
                    memory=memory,
                    like=known.values(),
                    race=(races or {}).get(config.env.id),
                )
                created.append(known[key])
    runs = {run.name: run for run in (known[_key(config)] for _, config in wanted)}
    others = [run for run in earlier if run.name not in runs and run.name not in left_out]
    return Sweep(sweep, list(runs.values()), created, others, left_out)


def sweep_runs(home: Home, name: str) -> list[Run]:
    return [Run(home.path / status.name) for status in home.statuses() if status.sweep == name]


def resolve_for_sweep(home: Home, request: Request, values: Mapping[str, Any]) -> Config:
    """The request's config with `values` on top. It takes one core, unless the user said otherwise."""
    return resolve(Request(request.source, {"run.threads": 1, **request.values, **values}), home.path)


def with_seed(config: Config, seed: int) -> Config:
    return with_values(config, {"run.seed": check_value("run.seed", seed), "race": None})


def check_sweep_name(home: Home, name: str) -> None:
    if len(check_name(name).encode()) > _LONGEST_NAME:
        raise InputError(f"A sweep's name can have at most {_LONGEST_NAME} letters.")
    if (home.path / name).exists():
        raise InputError(f"The name {name} belongs to a run. Choose another.")


def default_name(request: Request, config: Config, plan: object, kind: str = "sweep") -> str:
    """The same for the same request and plan, so that a command that is repeated finds its runs."""
    digest = hashlib.sha256(msgspec.json.encode([request, plan], order="sorted")).hexdigest()[:4]
    return f"{name_stem(request.source or config.env.id)}-{kind}-{digest}"


def _task(home: Home, request: Request, point: Mapping[str, Any]) -> dict[str, Any]:
    """What all the agents of a sweep share: the task as it is when no agent is named.

    Otherwise each would take its time limit, repeat, budget and scoring from a preset or defaults of its own.
    """
    given = {**request.values, **point}
    general = {
        key: value
        for key, value in given.items()
        if key != "agent.name" and not (key in SETTINGS and SETTINGS[key].agents)
    }
    # Every agent has to suit the task, so it takes no action repeat that is just one recipe's.
    if open_recipes(Request(request.source, general), home.path):
        general = {"env.action_repeat": 1, **general}
    config, _ = resolve_with_spec(Request(request.source, general), home.path)
    shared = keys_where(lambda setting: setting.role == "task" or setting.shared)
    task = {key: value for key, value in flatten(config).items() if key in shared}
    if config.eval.spacing:  # Each agent's evaluations keep to their share of its own time.
        task = {key: value for key, value in task.items() if key not in ("eval.every", "eval.lag")}
    if config.run.patience:
        task = {key: value for key, value in task.items() if key not in (*BUDGETS, "run.patience")}
    # Naming the keyword arguments, even as none, would turn the environment's presets off.
    if not task["env.kwargs"]:
        del task["env.kwargs"]
    return task


def _scored_alike(points: Sequence[Mapping[str, Any]], configs: Sequence[Config]) -> list[Config]:
    """Points that differ only in the environment's arguments take the first one's evaluations, not their own."""
    firsts: dict[str, dict[str, Any]] = {}
    alike = []
    for point, config in zip(points, configs, strict=True):
        others = repr({key: value for key, value in point.items() if not key.startswith("env.kwargs")})
        first = firsts.setdefault(others, flatten(config))
        alike.append(with_values(config, {key: first[key] for key in _SCORING}))
    return alike


def _key(config: Config, code: Path | None = None) -> tuple[int, frozenset[tuple[str, str]]]:
    return config.run.seed, frozenset(identity(config, code).items())


def _label(point: Mapping[str, Any]) -> str:
    parts = []
    for key, value in point.items():
        if key in ("env.id", "agent.name"):
            parts.append(name_stem(value))
        else:
            parts.append(f"{key.rpartition('.')[2]}={plain_value(value).replace(',', 'x')}")
    return re.sub(r"[^\w.,=+-]", "", ",".join(parts), flags=re.ASCII)


def _free_name(home: Home, stem: str, seed: int) -> str:
    stem = stem.encode()[:_LONGEST_NAME].decode(errors="ignore")
    names = (f"{stem}-seed{seed}{f'-{copy}' if copy > 1 else ''}" for copy in itertools.count(1))
    return next(name for name in names if not (home.path / name).exists())

"""The Python interface.

Each function does what the command of its name does, and returns what that prints with --json. It raises InputError for
a request that cannot work, and RunError if the work fails.
"""

import functools
import json
import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, get_origin

import msgspec

from gymdeck import display, jobs
from gymdeck.display import Report, Reports
from gymdeck.engine.analysis.compare import compare_runs
from gymdeck.engine.analysis.history import Returns, axis_of
from gymdeck.engine.analysis.wording import Wording
from gymdeck.engine.config.grid import Grid, parse_grid, split_grid
from gymdeck.engine.config.request import build_request
from gymdeck.engine.config.schema import SETTINGS, check_value
from gymdeck.engine.envs.notebook import reference_to
from gymdeck.engine.errors import InputError, RunError
from gymdeck.engine.export.comparison import check_outputs, write_outputs
from gymdeck.engine.policy.policy import Policy
from gymdeck.engine.processes import spawn
from gymdeck.engine.runs import control, policies
from gymdeck.engine.runs.create import create_run
from gymdeck.engine.runs.folder import Run
from gymdeck.engine.runs.foreground import supervise
from gymdeck.engine.runs.home import Home
from gymdeck.progress import Progress
from gymdeck.reports import score_rows, status_rows

Place = str | os.PathLike[str]
# An environment's id or reference, its class, or a function that makes one.
Env = str | Callable[..., Any]
# The name of a run or a sweep, a run's folder, or what one of these functions returned for it.
Named = Place | Mapping[str, Any]


def train(
    preset: Place | None = None,
    *,
    env: Env | None = None,
    python: Place | None = None,
    agent: str | None = None,
    seed: int | None = None,
    name: str | None = None,
    start_from: str | None = None,
    steps: int | None = None,
    episodes: int | None = None,
    minutes: float | None = None,
    set: jobs.Settings | None = None,
    home: Place | None = None,
    quiet: bool = False,
) -> Report:
    """Train a new run to its end. An interrupt saves and stops it."""
    where = Home(home)
    env, program = _environment(env, python, where)
    request = build_request(_text(preset), set or {}, env, agent, seed, start_from, steps, episodes, minutes, program)
    return _train(create_run(where, request, name), {}, quiet)


def resume(
    run: Named,
    *,
    steps: int | None = None,
    episodes: int | None = None,
    minutes: float | None = None,
    latest_code: bool = False,
    home: Place | None = None,
    quiet: bool = False,
) -> Report:
    """Train a paused, stopped, failed or finished run to its end. A budget counts from the run's start."""
    found, budget = _run(run, home), build_request(None, {}, steps=steps, episodes=episodes, minutes=minutes).values
    if (status := control.await_exit(found)).state == "finished" and not (budget or status.baseline):
        raise InputError(f"{found.name} has finished. To train on, give it more steps, episodes or minutes.")
    if latest_code:
        control.take_latest_code(found, budget)
    elif status.state == "paused":
        control.stop(found)
    return _train(found, budget, quiet)


def sweep(
    preset: Place | None = None,
    *,
    set: jobs.Settings | None = None,
    seeds: int | None = None,
    name: str | None = None,
    wait: bool = True,
    cluster: str | None = None,
    env: Env | None = None,
    python: Place | None = None,
    agent: str | None = None,
    seed: int | None = None,
    start_from: str | None = None,
    steps: int | None = None,
    episodes: int | None = None,
    minutes: float | None = None,
    home: Place | None = None,
    quiet: bool = False,
) -> Report:
    """Train a grid of settings times seeds. A list in `set` holds the values to try."""
    where = Home(home)
    fixed, grid = split_grid(_grid(set) if isinstance(set, Mapping) else parse_grid(set or []))
    env, program = _environment(env, python, where)
    request = build_request(_text(preset), fixed, env, agent, seed, start_from, steps, episodes, minutes, program)
    found = jobs.run_sweep(where, request, grid, seeds, name, wait=wait, cluster=cluster, quiet=quiet)
    if not wait:
        rows = [("NAME", "STATE"), *((status.name, status.state) for status in found["runs"])]
        return Report(msgspec.to_builtins(found), lambda: display.table(rows), where.path)
    jobs.check_no_failures(found)
    names = [status.name for status in found["runs"]]
    return Report(msgspec.to_builtins(found), lambda: compare(names, home=where.path)._repr_html_(), where.path)


def baseline(
    rule: str | Callable[..., Any],
    *,
    env: Env,
    name: str | None = None,
    python: Place | None = None,
    set: jobs.Settings | None = None,
    episodes: int | None = None,
    seed: int = 0,
    home: Place | None = None,
    quiet: bool = False,
) -> Report:
    """Score a function from an observation to an action, or "random", and keep it as a run."""
    where = Home(home)
    reference, program = _environment(env, python or (None if isinstance(rule, str) else sys.executable), where)
    options: dict[str, Any] = {"episodes": episodes, "seed": seed, "quiet": quiet}
    found = jobs.add_baseline(where, reference_to(rule, where.path), reference, program, set or {}, name, **options)
    return Report(found, lambda: display.table(score_rows([found])), where.path)


def evaluate(
    *runs: Named | Sequence[Named],
    episodes: int | None = None,
    seed: int = 0,
    checkpoint: str | int = "best",
    env: Env | None = None,
    python: Place | None = None,
    set: jobs.Settings | None = None,
    save: str | None = None,
    latest_code: bool = False,
    home: Place | None = None,
    quiet: bool = False,
) -> Any:
    """Score runs, sweeps and baselines on the same new episodes. One run gives a dictionary, and more give a list."""
    where, names = _select(runs, home)
    options: dict[str, Any] = {"episodes": episodes, "seed": seed, "checkpoint": str(checkpoint), "save": save}
    options |= {"latest_code": latest_code, "quiet": quiet}
    found = jobs.evaluate_runs(where, names, *_environment(env, python, where), set or {}, **options)
    if isinstance(found, dict):
        return Report(found, lambda: display.table(score_rows([found])), where.path)
    return Reports(found, lambda: display.table(score_rows(found)), where.path)


def compare(
    *runs: Named | Sequence[Named],
    on: str | None = None,
    metric: str | Sequence[str] = (),
    against: str | None = None,
    output: Place | Sequence[Place] = (),
    x: Literal["steps", "episodes", "seconds"] = "steps",
    returns: Returns | None = None,
    target: float | None = None,
    unfinished: bool = False,
    labels: Mapping[str, str] | None = None,
    title: str = "",
    xlabel: str = "",
    ylabel: str | Sequence[str] = (),
    home: Place | None = None,
) -> Reports:
    """Compare settings over seeds, and with baselines. `output` names any files to write."""
    where, names = _select(runs, home)
    paths, axis = [Path(each).expanduser() for each in _several(output)], axis_of(x)
    if returns not in (None, "evaluation", "training"):
        raise InputError(f'returns must be "evaluation" or "training", not {returns!r}.')
    check_outputs(paths)
    options: dict[str, Any] = {"unfinished": unfinished, "returns": returns, "target": target, "on": on}
    comparison = compare_runs(
        where.select(names), metrics=_several(metric), against=against, labels=labels or {}, **options
    )
    write_outputs(comparison, paths, axis, wording := Wording(title, xlabel, _several(ylabel)))
    show = functools.partial(display.comparison_with_figure, comparison, axis, wording)
    return Reports(msgspec.to_builtins(comparison.summaries), show)


def video(
    run: Named,
    output: Place | None = None,
    *,
    episodes: int = 1,
    seed: int = 0,
    checkpoint: str | int = "best",
    set: jobs.Settings | None = None,
    latest_code: bool = False,
    home: Place | None = None,
) -> Report:
    """Record a run's policy, as RUN.mp4 unless `output` names another .mp4 or .gif."""
    found = _run(run, home)
    path = Path(output or f"{found.name}.mp4").expanduser().absolute()
    values = {"output": path, "episodes": episodes, "seed": seed, "checkpoint": checkpoint, "home": found.path.parent}
    words = [
        found.name,
        "--json",
        *(f"--{key}={value}" for key, value in values.items()),
        *["--latest-code"] * latest_code,
    ]
    words += build_request(None, set or {}).arguments()
    # In a process of its own, because drawing takes over SDL or OpenGL, which the caller may be using.
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": False}
    with spawn("gymdeck", "video", *words, **pipes) as process:
        printed, errors = process.communicate()
    if process.returncode:
        cause = errors.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("gymdeck: ")
        raise (InputError if process.returncode == 2 else RunError)(
            cause or f"It ended with status {process.returncode}."
        )
    return Report(json.loads(printed), lambda: display.video(path))


def load_policy(run_folder: Named, checkpoint: str | int = "best", *, home: Place | None = None) -> Policy:
    """The "best" or "last" policy, or that of a numbered checkpoint, of a run that is given by its folder or name."""
    folder = None if isinstance(run_folder, Mapping) else Run(Path(run_folder).expanduser())
    run = folder if folder and folder.config_file.exists() and not home else _run(run_folder, home)
    if rule := run.baseline_file.exists() and run.config().agent.rule:
        raise InputError(f"{run.name} is a baseline, whose policy is your own function: {Path(rule).name}.")
    return policies.load_policy(run, checkpoint)


def _train(run: Run, budget: control.Budget, quiet: bool) -> Report:
    with Progress(quiet) as progress:
        supervise(run, progress.show_run, budget)
    if (status := run.status()).state == "failed":
        raise RunError(f"{run.name} failed: {status.error}")
    return Report(msgspec.to_builtins(status), lambda: display.table(status_rows(status), has_header=False))


def _text(path: Place | None) -> str | None:
    return None if path is None else os.fspath(path)


def _environment(env: Env | None, python: Place | None, home: Home) -> tuple[str | None, str | None]:
    """As `--env` and `--python`. What this Python holds runs in this Python."""
    reference = None if env is None else reference_to(env, home.path)
    return reference, _text(python) or (None if reference == env else sys.executable)


def _several(values: Any) -> list[Any]:
    return [values] if isinstance(values, str | os.PathLike | Mapping) else list(values)


def _select(runs: Sequence[Named | Sequence[Named]], home: Place | None) -> tuple[Home, list[str]]:
    """Without a `home`, an earlier result or a run's folder tells where that is."""
    given = [each for part in runs for each in _several(part)]
    if not given:
        raise InputError("Name at least one run or sweep.")
    names = [each.get("folder") or each["name"] if isinstance(each, Mapping) else os.fspath(each) for each in given]
    homes = [each.home for each in (*runs, *given) if isinstance(each, Report | Reports)]
    homes += [folder.parent for name in names if "/" in name and Run(folder := Path(name).expanduser()).exists()]
    return Home(home or next(filter(None, homes), None)), names


def _run(run: Named, home: Place | None) -> Run:
    where, names = _select([run], home)
    return where.run(names[0])


def _grid(settings: Mapping[str, Any]) -> Grid:
    """A flat list for a setting that takes one, such as agent.layers, is a single value."""
    grid = {}
    for key, value in settings.items():
        several = isinstance(value, list | tuple | range)
        if several and key in SETTINGS and get_origin(SETTINGS[key].type) is tuple:
            try:
                value = [check_value(key, value)]
            except InputError:
                value = list(value)
        if several and not value:
            raise InputError(f"{key} has no values to try.")
        grid[key] = [check_value(key, each) for each in (value if several else [value])]
    return grid
